//! The functions of the driver's library that we call. Each is looked up when it is first needed, so an old
//! driver can still list its cards.
#![expect(non_snake_case, reason = "the names are NVIDIA's")]

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::error::CardError;
use crate::job::Address;

/// The name without the `.1` is for linkers, and often leads to a toolkit's stub.
const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: This loads the system's own driver, whose initialisers ask nothing of us.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(NAME) }.ok());

/// A context, a module, a function or a stream.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(super) struct Handle(usize);

pub(super) const DEFAULT_STREAM: Handle = Handle(0);

/// A thread that waits for the card sleeps. By default it would spin, and take a core from the CPU's trials.
pub(super) const BLOCKING_SYNC: u32 = 4;

#[repr(i32)]
pub(super) enum DeviceAttribute {
    Multiprocessors = 16,
    MajorCapability = 75,
    MinorCapability = 76,
    HasMemoryPools = 115,
}

#[repr(i32)]
pub(super) enum FunctionAttribute {
    MostSharedBytes = 8,
    SharedPercentOfCache = 9,
}

macro_rules! functions {
    ($($(#[$attribute:meta])* fn $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        $(#[$attribute])*
        pub(super) unsafe fn $name($($argument: $type),*) -> Result<(), CardError> {
            type Function = unsafe extern "C" fn($($type),*) -> u32;
            static FOUND: LazyLock<Option<Function>> = LazyLock::new(|| {
                // SAFETY: The type is that of `cuda.h`, and the library is never unloaded.
                unsafe { LIBRARY.as_ref()?.get(stringify!($name)) }.ok().map(|symbol| *symbol)
            });
            // SAFETY: The caller keeps the function's rules.
            checked(unsafe { FOUND.ok_or(CardError::NoDriver)?($($argument),*) })
        }
    )*};
}

functions! {
    fn cuInit(flags: u32);
    fn cuDriverGetVersion(version: &mut i32);
    fn cuDeviceGetCount(count: &mut i32);
    fn cuDeviceGet(device: &mut i32, index: i32);
    fn cuDeviceGetName(name: *mut u8, room: i32, device: i32);
    fn cuDeviceTotalMem_v2(bytes: &mut usize, device: i32);
    fn cuDeviceGetAttribute(value: &mut i32, attribute: DeviceAttribute, device: i32);
    fn cuDevicePrimaryCtxSetFlags_v2(device: i32, flags: u32);
    fn cuDevicePrimaryCtxRetain(context: &mut Handle, device: i32);
    fn cuDevicePrimaryCtxRelease_v2(device: i32);
    fn cuCtxSetCurrent(context: Handle);
    fn cuModuleLoadData(module: &mut Handle, text: *const c_char);
    fn cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    fn cuFuncSetAttribute(function: Handle, attribute: FunctionAttribute, value: u32);
    fn cuMemGetInfo_v2(free: &mut usize, total: &mut usize);
    fn cuMemAlloc_v2(address: &mut Address, bytes: usize);
    fn cuMemFree_v2(address: Address);
    fn cuMemAllocAsync(address: &mut Address, bytes: usize, stream: Handle);
    fn cuMemFreeAsync(address: Address, stream: Handle);
    fn cuMemcpyHtoDAsync_v2(to: Address, from: *const u8, bytes: usize, stream: Handle);
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: Address, bytes: usize, stream: Handle);
    fn cuStreamSynchronize(stream: Handle);
    #[expect(clippy::too_many_arguments)]
    fn cuLaunchKernel(
        function: Handle, columns: u32, rows: u32, layers: u32, threads: u32, thread_rows: u32, thread_layers: u32,
        shared_bytes: u32, stream: Handle, arguments: *const *const c_void, extra: *const c_void
    );
}

/// The codes are those of `CUresult`.
fn checked(status: u32) -> Result<(), CardError> {
    match status {
        0 => Ok(()),
        2 => Err(CardError::Full),
        34 => Err(CardError::Stub),
        46 => Err(CardError::Busy),
        100 => Err(CardError::NoDriver),
        209 | 218 | 221..=223 => Err(CardError::NotCompiled(words_for(status))),
        _ => Err(CardError::Failed(words_for(status))),
    }
}

fn words_for(status: u32) -> String {
    type Function = unsafe extern "C" fn(u32, &mut *const c_char) -> u32;
    let mut text = std::ptr::null();
    // SAFETY: The type is that of `cuda.h`. On success, `text` is a string of the driver's that ends in a zero.
    let words = LIBRARY.as_ref().and_then(|library| unsafe {
        (library.get::<Function>("cuGetErrorString").ok()?(status, &mut text) == 0)
            .then(|| CStr::from_ptr(text))
    });
    words.map_or_else(|| format!("code {status}"), |words| words.to_string_lossy().into_owned())
}
