//! What a user is told of an unusable driver or card, through cudarc and a stand-in for the driver's library.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::process::Command;

use latentsweep_cuda::devices;

/// Only the functions that finding a card needs, so any further call would panic.
const STAND_IN: &str = r#"
#include <string.h>
int cuDriverGetVersion(int* version) { *version = VERSION; return 0; }
int cuInit(unsigned flags) { return STATUS; }
int cuGetErrorString(int status, const char** text) { *text = "the kernel module is too new"; return 0; }
int cuDeviceGetCount(int* count) { *count = CARDS; return 0; }
int cuDeviceGet(int* device, int index) { *device = index; return 0; }
int cuDeviceGetName(char* name, int room, int device) { strncpy(name, "Tesla P100", room); return 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
    enum { MULTIPROCESSORS = 16, MAJOR = 75 };
    *value = attribute == MULTIPROCESSORS ? 56 : attribute == MAJOR ? 6 : 0;
    return 0;
}
"#;

/// The driver's version, what `cuInit` returns, the count of cards, and the message.
const CASES: [(u32, u32, u32, &str); 6] = [
    (11_080, 0, 1, "the NVIDIA driver supports CUDA 11.8, and 12.0 or later is needed; update the driver"),
    (11_080, 100, 0, "there is no NVIDIA driver, or it sees no card"),
    (12_040, 0, 0, "there is no NVIDIA driver, or it sees no card"),
    (12_040, 34, 1, "there is no NVIDIA driver, or it sees no card"),
    (12_040, 803, 1, "the NVIDIA driver reports an error: the kernel module is too new"),
    (13_000, 0, 1, "the card has compute capability 6.0, and 7.5 or later is needed"),
];

/// A process loads its driver once, so the test runs itself again for each case, with this set to the message.
const EXPECTED: &str = "LATENTSWEEP_TEST_EXPECTED";

#[test]
fn an_unusable_driver_or_card_gives_a_message_and_no_panic() {
    if let Ok(expected) = std::env::var(EXPECTED) {
        let error = devices().and_then(|devices| devices[0].open()).err().unwrap();
        return assert_eq!(error.to_string(), expected);
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("driver.c"), STAND_IN).unwrap();
    for (version, status, cards, expected) in CASES {
        let compiled = Command::new("cc")
            .args(["-shared", "-fPIC", "driver.c", "-o", "libcuda.so"])
            .args([format!("-DVERSION={version}"), format!("-DSTATUS={status}"), format!("-DCARDS={cards}")])
            .current_dir(&folder)
            .status();
        assert!(compiled.unwrap().success());
        let mut rerun = Command::new(std::env::current_exe().unwrap());
        let output = rerun.env("LD_LIBRARY_PATH", folder.path()).env(EXPECTED, expected).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}
