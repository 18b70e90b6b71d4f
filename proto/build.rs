//! Generates the protocol's code with protox, so that the build needs no protoc.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=latentsweep");
    let descriptors = protox::compile(
        ["campaigns", "datasets", "work"].map(|service| format!("latentsweep/v1/{service}.proto")),
        ["."],
    )?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    tonic_prost_build::configure().build_transport(false).compile_fds(descriptors)?;
    Ok(())
}
