//! A stand-in for `libcuda.so.1`, through which tests run the binary that users get.
//!
//! `api.rs` has the driver's functions, and cards with each kind of fault. `ptx.rs` reads the kernels,
//! `arithmetic.rs` says what each instruction computes, and `machine.rs` runs them.
#![expect(unsafe_code, reason = "it is a C library")]

mod api;
mod arithmetic;
mod machine;
mod ptx;

use std::path::PathBuf;
use std::sync::LazyLock;

use libloading::Library;

static LOADED: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: The library is this crate, which has no initialisers.
    unsafe { Library::new(library()) }.expect("cargo has built the stand-in")
});

/// Where cargo leaves the library: beside the test that asks.
pub fn library() -> PathBuf {
    let name = libloading::library_filename(env!("CARGO_CRATE_NAME"));
    std::env::current_exe().expect("a test has a path").with_file_name(name)
}

/// Makes the stand-in this process's driver.
pub fn load() {
    LazyLock::force(&LOADED);
}

/// The lines of the PTX whose instructions this thread has run since it last asked.
pub fn lines_run() -> Vec<usize> {
    // SAFETY: `api.rs` defines the function with this type.
    let take = unsafe { LOADED.get::<extern "C" fn(usize) -> bool>("stand_in_take_line") };
    let take = take.expect("the stand-in has the function");
    (0..machine::MOST_LINES).filter(|&line| take(line)).collect()
}
