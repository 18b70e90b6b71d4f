//! The driver's functions. Each does its work before it returns, and gives the driver's code for an error.
//!
//! `CUDA_VISIBLE_DEVICES` chooses among the [`CARDS`] by name. `STAND_IN_VERSION` and `STAND_IN_INIT` set what
//! `cuDriverGetVersion` and `cuInit` give. A caller's misuse is a panic, which aborts the test.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex, Once};
use std::time::Duration;
use std::{env, fs, slice, thread};

use crate::machine::{LINES_RUN, Launch, Machine};
use crate::ptx::{self, Kernel};

const CARDS: [&str; 8] = [
    "sound",
    // It has room for only 60 MiB of trials.
    "small",
    // Another program has filled it.
    "full",
    // Its compute capability is 6.0.
    "old",
    // One bit is wrong in whatever is read from it.
    "wrong",
    // It fails a few turns after it is given a network of over 256 KiB, as none in the known-answer test is.
    "lost",
    // It takes one context at a time, on the whole machine. The file `STAND_IN_LOCK` exists while it has one.
    "exclusive",
    // It takes a while to release a context.
    "lingering",
];

type Status = u32;
const SUCCESS: Status = 0;
const BUSY: Status = 46;
const NO_DEVICE: Status = 100;
const LAUNCH_FAILED: Status = 719;

const BLOCKING_SYNC: u32 = 4;
const DEFAULT_SHARED_BYTES: usize = 48 << 10;

static VISIBLE: LazyLock<Vec<&str>> = LazyLock::new(|| match env::var("CUDA_VISIBLE_DEVICES") {
    Ok(names) => names.split(',').map_while(|name| CARDS.into_iter().find(|&card| card == name)).collect(),
    Err(_) => CARDS.into(),
});

static OPEN_CONTEXTS: AtomicUsize = AtomicUsize::new(0);

/// Each opening of a card gets its own, so that tests can run side by side.
struct Context {
    card: &'static str,
    machine: Machine,
    /// Each with the shared memory that it may ask for.
    kernels: Vec<(Kernel, usize)>,
    status: Status,
    /// Until the card is lost.
    reads_left: Option<u32>,
}

/// It holds `None` once the context is released.
type Handle = &'static Mutex<Option<Context>>;

thread_local! {
    static CURRENT: Cell<Option<Handle>> = const { Cell::new(None) };
    static FLAGS: Cell<u32> = const { Cell::new(0) };
}

/// After a launch has failed, so does every later call.
fn in_context(work: impl FnOnce(&mut Context)) -> Status {
    let mut guard = CURRENT.get().expect("the thread has a context").lock().expect("no call has panicked");
    let context = guard.as_mut().expect("the context has not been released");
    if context.status == SUCCESS {
        work(context);
    }
    context.status
}

fn give<T>(place: &mut T, value: T) -> Status {
    *place = value;
    SUCCESS
}

fn setting(name: &str) -> Option<u32> {
    env::var(name).ok()?.parse().ok()
}

fn lock_file() -> String {
    env::var("STAND_IN_LOCK").expect("an exclusive card has a lock file")
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: u32) -> Status {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> i32;
    }
    extern "C" fn report() {
        if OPEN_CONTEXTS.load(SeqCst) > 0 {
            eprintln!("stand-in: the process exits with a context open");
        }
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| assert_eq!(atexit(report), 0));
    setting("STAND_IN_INIT").unwrap_or(if VISIBLE.is_empty() { NO_DEVICE } else { SUCCESS })
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut u32) -> Status {
    give(version, setting("STAND_IN_VERSION").unwrap_or(12_000))
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(status: Status, text: &mut *const c_char) -> Status {
    give(
        text,
        if status == LAUNCH_FAILED { c"unspecified launch failure" } else { c"unknown error" }.as_ptr(),
    )
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut u32) -> Status {
    give(count, VISIBLE.len() as u32)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut u32, index: u32) -> Status {
    give(device, index)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetName(name: &mut [u8; 32], _room: u32, device: u32) -> Status {
    let text = format!("{} card\0", VISIBLE[device as usize]);
    name[..text.len()].copy_from_slice(text.as_bytes());
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: &mut usize, _device: u32) -> Status {
    give(bytes, 2 << 30)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut u32, attribute: u32, device: u32) -> Status {
    let [multiprocessors, major, minor, has_memory_pools] = [16, 75, 76, 115];
    let capability = if VISIBLE[device as usize] == "old" { 6 } else { 9 };
    let known = [(multiprocessors, 20), (major, capability), (minor, 0), (has_memory_pools, 1)];
    give(value, known.into_iter().find(|&(code, _)| code == attribute).expect("the attribute is known").1)
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxSetFlags_v2(_device: u32, flags: u32) -> Status {
    FLAGS.set(flags);
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(handle: &mut Option<Handle>, device: u32) -> Status {
    assert_eq!(FLAGS.take(), BLOCKING_SYNC, "a thread that waits for this context would spin");
    let card = VISIBLE[device as usize];
    if card == "exclusive" && fs::File::create_new(lock_file()).is_err() {
        return BUSY;
    }
    OPEN_CONTEXTS.fetch_add(1, SeqCst);
    let context =
        Context { card, machine: Machine::new(), kernels: Vec::new(), status: SUCCESS, reads_left: None };
    give(handle, Some(Box::leak(Box::new(Mutex::new(Some(context))))))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: u32) -> Status {
    CURRENT.take().expect("the thread has a context").lock().expect("no call has panicked").take();
    match VISIBLE[device as usize] {
        "exclusive" => fs::remove_file(lock_file()).expect("the card was locked"),
        "lingering" => thread::sleep(Duration::from_millis(300)),
        _ => {}
    }
    OPEN_CONTEXTS.fetch_sub(1, SeqCst);
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(handle: Option<Handle>) -> Status {
    CURRENT.set(handle);
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadData(_module: *mut c_void, text: *const c_char) -> Status {
    // SAFETY: The caller gives a string that ends in a zero.
    let kernels = ptx::read(&unsafe { CStr::from_ptr(text) }.to_string_lossy());
    in_context(|context| {
        context.kernels.extend(kernels.into_iter().map(|kernel| (kernel, DEFAULT_SHARED_BYTES)))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: &mut usize,
    _module: usize,
    name: *const c_char,
) -> Status {
    // SAFETY: The caller gives a string that ends in a zero.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    in_context(|context| {
        *function =
            context.kernels.iter().position(|(kernel, _)| kernel.name == name).expect("the PTX has it");
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetAttribute(function: usize, attribute: u32, value: u32) -> Status {
    const MOST_SHARED_BYTES: u32 = 8;
    in_context(|context| {
        if attribute == MOST_SHARED_BYTES {
            assert!(value <= 64 << 10, "the oldest card that we support has less shared memory");
            context.kernels[function].1 = value as usize;
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: &mut usize, _total: &mut usize) -> Status {
    in_context(|context| {
        *free = match context.card {
            "full" => 0,
            "small" => (256 + 60) << 20,
            _ => 2 << 30,
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocAsync(address: &mut u64, bytes: usize, _stream: usize) -> Status {
    in_context(|context| *address = context.machine.allocate(bytes))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeAsync(address: u64, _stream: usize) -> Status {
    in_context(|context| context.machine.free(address))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, count: usize, _stream: usize) -> Status {
    // SAFETY: The caller gives that many bytes.
    let from = unsafe { slice::from_raw_parts(from, count) };
    in_context(|context| {
        context.machine.bytes(to, count).expect("the copy is in bounds").copy_from_slice(from);
        if context.card == "lost" && count > 256 << 10 {
            context.reads_left.get_or_insert(3);
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, count: usize, _stream: usize) -> Status {
    // SAFETY: The caller gives that many bytes.
    let to = unsafe { slice::from_raw_parts_mut(to, count) };
    in_context(|context| {
        to.copy_from_slice(context.machine.bytes(from, count).expect("the copy is in bounds"));
        to[0] ^= u8::from(context.card == "wrong");
        context.reads_left = context.reads_left.map(|left| left - 1);
        if context.reads_left == Some(0) {
            context.status = LAUNCH_FAILED;
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(_stream: usize) -> Status {
    in_context(|_| {})
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: usize,
    columns: u32,
    rows: u32,
    layers: u32,
    threads: u32,
    thread_rows: u32,
    thread_layers: u32,
    shared_bytes: u32,
    _stream: usize,
    arguments: *const *const u8,
    _extra: usize,
) -> Status {
    assert!(columns > 0 && (1..=0xffff).contains(&rows), "a card would refuse this grid");
    assert_eq!([layers, thread_rows, thread_layers], [1; 3]);
    in_context(|Context { machine, kernels, status, .. }| {
        let (kernel, most_shared_bytes) = &kernels[function];
        let arguments = kernel.parameters.iter().enumerate().map(|(index, &(_, count))| {
            // SAFETY: The caller gives a pointer to a value for each of the kernel's parameters.
            let bytes = unsafe { slice::from_raw_parts(*arguments.add(index), count) };
            bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        });
        let (threads, shared_bytes) = (threads as usize, shared_bytes as usize);
        assert!(shared_bytes <= *most_shared_bytes, "the kernel has not been allowed so much shared memory");
        let launch = Launch { grid: [columns, rows], threads, shared_bytes, arguments: arguments.collect() };
        if let Err(fault) = machine.run(kernel, &launch) {
            eprintln!("stand-in: in `{}`, {fault}", kernel.name);
            *status = LAUNCH_FAILED;
        }
    })
}

/// Whether this thread has run `line` since it last asked.
#[unsafe(no_mangle)]
extern "C" fn stand_in_take_line(line: usize) -> bool {
    LINES_RUN.with_borrow_mut(|lines| std::mem::take(&mut lines[line]))
}
