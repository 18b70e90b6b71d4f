//! A card, through the NVIDIA driver, which is loaded when it is first needed.
#![expect(unsafe_code, reason = "the driver is a C library, and a kernel's accesses cannot be checked")]

mod api;

use std::collections::HashMap;
use std::ffi::CStr;
use std::ptr;

use self::api::*;
use crate::card::ReplicaId;
use crate::device::Device;
use crate::error::{CardError, Version};
use crate::job::{Address, KERNELS, Kernel};
use crate::launcher::MAX_JOBS;

/// The driver compiles this for the card, and keeps the result in its own cache.
const PTX: &str = concat!(include_str!("../kernels/kernels.ptx"), "\0");

/// The toolkit and the target that `compile-kernels` uses.
const LEAST_DRIVER: Version = Version(12, 0);
const LEAST_CARD: Version = Version(7, 5);

/// This much is left to the driver, whose pool of memory grows in large steps.
const RESERVED_BYTES: u64 = 256 << 20;

/// A card is given this many trials for each multiprocessor. The end of a launch, when some multiprocessors have run out
/// of tiles, is then a small part of it.
const TRIALS_PER_MULTIPROCESSOR: usize = 2;

/// The visible cards in CUDA's order, of which there is at least one. It takes none of their memory.
pub fn devices() -> Result<Vec<Device>, CardError> {
    let (mut version, mut count) = (0, 0);
    // SAFETY: These calls only write to the integers.
    unsafe {
        cuInit(0)?;
        cuDriverGetVersion(&mut version)?;
        cuDeviceGetCount(&mut count)?;
    }
    let driver = Version(version / 1000, version % 1000 / 10);
    if count == 0 {
        Err(CardError::NoDriver)
    } else {
        (0..count).map(|index| describe(index, driver)).collect()
    }
}

fn describe(index: i32, driver: Version) -> Result<Device, CardError> {
    let (mut device, mut name, mut memory_bytes) = (0, [0; 256], 0);
    // SAFETY: The driver writes no more of the name than there is room for.
    unsafe {
        cuDeviceGet(&mut device, index)?;
        cuDeviceGetName(name.as_mut_ptr(), name.len() as i32, device)?;
        cuDeviceTotalMem_v2(&mut memory_bytes, device)?;
    }
    let found = Version(
        attribute(device, DeviceAttribute::MajorCapability)?,
        attribute(device, DeviceAttribute::MinorCapability)?,
    );
    let old_driver =
        (driver < LEAST_DRIVER).then_some(CardError::OldDriver { found: driver, least: LEAST_DRIVER });
    let multiprocessors = attribute(device, DeviceAttribute::Multiprocessors)? as usize;
    Ok(Device {
        index: index as u32,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        memory_bytes: memory_bytes as u64,
        trials: MAX_JOBS.min(TRIALS_PER_MULTIPROCESSOR * multiprocessors),
        too_old: old_driver
            .or((found < LEAST_CARD).then_some(CardError::OldCard { found, least: LEAST_CARD })),
    })
}

fn attribute(device: i32, attribute: DeviceAttribute) -> Result<i32, CardError> {
    let mut value = 0;
    // SAFETY: This only writes to the integer.
    unsafe { cuDeviceGetAttribute(&mut value, attribute, device) }.map(|()| value)
}

/// An open card, which does what it is asked in the order of the calls.
pub(crate) struct Driver {
    device: i32,
    context: Handle,
    /// In the order of [`KERNELS`].
    functions: Vec<Handle>,
    /// A pool allocates without waiting for the card. Some virtual cards have none.
    has_pool: bool,
    /// Each buffer's size in bytes, and the replica that it is for, if any.
    pub(crate) buffers: HashMap<Address, (usize, Option<ReplicaId>)>,
    /// The memory that replicas may use together.
    pub(crate) room: u64,
    is_unwanted: Box<dyn Fn() -> bool>,
}

impl Driver {
    pub(crate) fn open(index: u32, is_unwanted: Box<dyn Fn() -> bool>) -> Result<Self, CardError> {
        let (mut device, mut context) = (0, Handle::default());
        // SAFETY: This only writes to the integer.
        unsafe { cuDeviceGet(&mut device, index as i32) }?;
        let has_pool = attribute(device, DeviceAttribute::HasMemoryPools)? != 0;
        // SAFETY: The driver has just given `device`, and dropping the result releases the context.
        unsafe {
            // Without the flag, the card still works.
            cuDevicePrimaryCtxSetFlags_v2(device, BLOCKING_SYNC).ok();
            cuDevicePrimaryCtxRetain(&mut context, device)?;
        }
        let (functions, buffers) = Default::default();
        let mut driver = Self { device, context, functions, has_pool, buffers, room: 0, is_unwanted };
        driver.load_kernels()?;
        Ok(driver)
    }

    fn load_kernels(&mut self) -> Result<(), CardError> {
        let (mut module, mut function, mut free, mut total) = Default::default();
        self.bind()?;
        // SAFETY: Both strings end in a zero. The module lasts as long as the context.
        unsafe {
            cuModuleLoadData(&mut module, PTX.as_ptr().cast())?;
            for (name, _, shared_bytes) in KERNELS {
                cuModuleGetFunction(&mut function, module, name.as_ptr())?;
                cuFuncSetAttribute(function, FunctionAttribute::MostSharedBytes, shared_bytes)?;
                // With one split between cache and shared memory, the card need not change it between launches.
                cuFuncSetAttribute(function, FunctionAttribute::SharedPercentOfCache, 100)?;
                self.functions.push(function);
            }
            cuMemGetInfo_v2(&mut free, &mut total)?;
        }
        self.room = (free as u64).saturating_sub(RESERVED_BYTES);
        Ok(())
    }

    /// Makes this the card that the thread's calls go to.
    fn bind(&self) -> Result<(), CardError> {
        // SAFETY: The context lasts as long as `self`.
        unsafe { cuCtxSetCurrent(self.context) }
    }

    /// A buffer of arbitrary bytes, aligned for any of the kernels' types. An empty one has the address 0.
    pub(crate) fn allocate(&mut self, bytes: usize, owner: Option<ReplicaId>) -> Result<Address, CardError> {
        if bytes == 0 {
            return Ok(0);
        }
        let mut buffer = 0;
        self.bind()?;
        // SAFETY: These only write to the address.
        unsafe {
            match self.has_pool {
                true => cuMemAllocAsync(&mut buffer, bytes, DEFAULT_STREAM),
                false => cuMemAlloc_v2(&mut buffer, bytes),
            }?;
        }
        self.buffers.insert(buffer, (bytes, owner));
        Ok(buffer)
    }

    /// Frees the buffers whose owner `is_gone`. If that fails, the card is lost, and the next call says so.
    pub(crate) fn free(&mut self, is_gone: impl Fn(Option<ReplicaId>) -> bool) {
        if self.bind().is_err() {
            return;
        }
        for (buffer, _) in self.buffers.extract_if(|_, (_, owner)| is_gone(*owner)) {
            // SAFETY: The buffer is ours, and both calls let the launches that use it end first.
            unsafe {
                if self.has_pool { cuMemFreeAsync(buffer, DEFAULT_STREAM) } else { cuMemFree_v2(buffer) }
            }
            .ok();
        }
    }

    /// Fills the start of a buffer.
    pub(crate) fn write(&mut self, buffer: Address, bytes: &[u8]) -> Result<(), CardError> {
        assert!(bytes.len() <= self.buffers[&buffer].0);
        self.bind()?;
        // SAFETY: Both sides have that many bytes. The driver copies pageable memory before it returns.
        unsafe { cuMemcpyHtoDAsync_v2(buffer, bytes.as_ptr(), bytes.len(), DEFAULT_STREAM) }
    }

    /// Waits for all launches, and reads the start of a buffer.
    pub(crate) fn read(&mut self, buffer: Address, bytes: &mut [u8]) -> Result<(), CardError> {
        assert!(bytes.len() <= self.buffers[&buffer].0);
        self.bind()?;
        // SAFETY: Both sides have that many bytes. A copy to pageable memory is complete when it returns.
        unsafe {
            // The copy would wait too, but only this call is documented to sleep.
            cuStreamSynchronize(DEFAULT_STREAM)?;
            cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr(), buffer, bytes.len(), DEFAULT_STREAM)
        }
    }

    /// Starts a kernel on a grid of `x` by `y` blocks, and does not wait for it.
    pub(crate) fn launch(
        &mut self,
        kernel: Kernel,
        [x, y]: [u32; 2],
        [jobs, tiles]: [Address; 2],
        round: u32,
    ) -> Result<(), CardError> {
        if (self.is_unwanted)() {
            return Err(CardError::Unwanted);
        }
        let arguments = [(&raw const jobs).cast(), (&raw const tiles).cast(), (&raw const round).cast()];
        let (function, (_, threads, shared)) = (self.functions[kernel as usize], KERNELS[kernel as usize]);
        self.bind()?;
        // SAFETY: Every kernel takes these three arguments. It touches only the buffers that its jobs name,
        // which `Layout` has sized for them, and which are freed in the stream's order.
        unsafe {
            cuLaunchKernel(
                function,
                x,
                y,
                1,
                threads,
                1,
                1,
                shared,
                DEFAULT_STREAM,
                arguments.as_ptr(),
                ptr::null(),
            )
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // The pool belongs to the card and outlives the context. It gives memory back when the stream is awaited.
        self.free(|_| true);
        // SAFETY: `open` retained the context, and nothing uses it after this.
        unsafe {
            cuStreamSynchronize(DEFAULT_STREAM).ok();
            cuDevicePrimaryCtxRelease_v2(self.device).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ptx_suits_the_oldest_driver_and_card() {
        let Version(major, minor) = LEAST_CARD;
        assert!(PTX.contains(&format!("release {LEAST_DRIVER},")));
        assert!(PTX.contains(&format!("\n.target sm_{major}{minor}\n")));
    }
}
