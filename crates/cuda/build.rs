//! Compiles the kernels for the CPU, if the emulator is wanted. The card's own code is committed as PTX.

fn main() {
    println!("cargo::rerun-if-changed=src/kernels");
    println!("cargo::rerun-if-changed=src/emulator");
    #[cfg(feature = "emulator")]
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .file("src/emulator/entry.cpp")
        .opt_level(2)
        .flags(["-ffp-contract=off", "-fno-strict-aliasing", "-Wno-unknown-pragmas"])
        .flag_if_supported("-mfma")
        .compile("emulated_kernels");
}
