//! A real card, through the NVIDIA driver, which is loaded when it is first needed.
#![expect(unsafe_code, reason = "the driver is a C library, and a kernel's accesses cannot be checked")]

use std::collections::HashMap;
use std::sync::Arc;

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use cudarc::driver::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
};
use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, DriverError, LaunchConfig, PushKernelArg,
    result,
};
use cudarc::nvrtc::Ptx;

use crate::backend::{Backend, Launch};
use crate::error::{CardError, Version};
use crate::job::{Address, Kernel};

/// The driver compiles this for the card, and keeps the result in its own cache.
const PTX: &str = include_str!("kernels/kernels.ptx");

/// The toolkit and the target that `compile-kernels` uses.
const LEAST_DRIVER: Version = Version(12, 0);
const LEAST_CARD: Version = Version(7, 5);

/// Left to the driver, whose pool of memory grows in large steps.
const RESERVED_BYTES: u64 = 256 << 20;

pub(crate) struct Properties {
    pub(crate) name: String,
    pub(crate) memory_bytes: u64,
    pub(crate) multiprocessors: usize,
    capability: Version,
}

/// Every visible card, in CUDA's order.
pub(crate) fn cards() -> Result<Vec<Properties>, CardError> {
    start()?;
    match result::device::get_count()? {
        0 => Err(CardError::NoDriver),
        count => (0..count).map(properties).collect(),
    }
}

/// cudarc panics if the library or a function of it is missing, so both are ruled out first.
fn start() -> Result<(), CardError> {
    // SAFETY: This loads the system's own driver library, whose initialisers ask nothing of us.
    if !unsafe { sys::is_culib_present() } {
        return Err(CardError::NoDriver);
    }
    let mut version = 0;
    // SAFETY: The pointer is to a live integer, and the call is allowed before `cuInit`.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    result::init()?;
    let found = Version(version / 1000, version % 1000 / 10);
    if found < LEAST_DRIVER { Err(CardError::OldDriver { found, least: LEAST_DRIVER }) } else { Ok(()) }
}

fn properties(index: i32) -> Result<Properties, CardError> {
    let device = result::device::get(index)?;
    // SAFETY: The driver has just given this handle.
    let attribute = |attribute| unsafe { result::device::get_attribute(device, attribute) };
    Ok(Properties {
        name: result::device::get_name(device)?,
        // SAFETY: As above.
        memory_bytes: unsafe { result::device::total_mem(device) }? as u64,
        multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
        capability: Version(
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
    })
}

pub(crate) struct Driver {
    stream: Arc<CudaStream>,
    /// In the order of [`Kernel::ALL`].
    functions: Vec<CudaFunction>,
    buffers: HashMap<Address, CudaSlice<u8>>,
    room: u64,
}

impl Driver {
    pub(crate) fn open(index: u32) -> Result<Self, CardError> {
        start()?;
        let found = properties(index as i32)?.capability;
        if found < LEAST_CARD {
            return Err(CardError::OldCard { found, least: LEAST_CARD });
        }
        let context = CudaContext::new(index as usize)?;
        // SAFETY: All work goes to one stream, so no event is needed to order it.
        unsafe { context.disable_event_tracking() };
        let module = context.load_module(Ptx::from_src(PTX))?;
        let mut functions = Vec::new();
        for kernel in Kernel::ALL {
            let function = module.load_function(kernel.name())?;
            function.set_attribute(
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                kernel.shared_bytes() as i32,
            )?;
            // With one split between cache and shared memory, the card need not change it between launches.
            function.set_attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 100)?;
            functions.push(function);
        }
        let (free, _) = result::mem_get_info()?;
        let room = (free as u64).saturating_sub(RESERVED_BYTES);
        Ok(Self { stream: context.default_stream(), functions, buffers: HashMap::new(), room })
    }
}

impl Backend for Driver {
    fn room(&self) -> u64 {
        self.room
    }

    fn allocate(&mut self, bytes: usize) -> Result<Address, CardError> {
        let buffer = self.stream.alloc_zeros::<u8>(bytes)?;
        let address = buffer.device_ptr(&self.stream).0;
        self.buffers.insert(address, buffer);
        Ok(address)
    }

    fn free(&mut self, buffer: Address) {
        // Unlike its other calls, cudarc's freeing does not make the card this thread's current one.
        let context = self.stream.context();
        context.record_err(context.bind_to_thread());
        self.buffers.remove(&buffer);
    }

    fn write(&mut self, buffer: Address, bytes: &[u8]) -> Result<(), CardError> {
        self.stream.memcpy_htod(bytes, self.buffers.get_mut(&buffer).expect("the buffer was allocated"))?;
        Ok(self.stream.synchronize()?)
    }

    fn read(&mut self, buffer: Address, bytes: &mut [u8]) -> Result<(), CardError> {
        self.stream.memcpy_dtoh(&self.buffers[&buffer].slice(..bytes.len()), bytes)?;
        Ok(self.stream.synchronize()?)
    }

    fn launch(
        &mut self,
        Launch { kernel, grid: [x, y], jobs, tiles, round }: Launch,
    ) -> Result<(), CardError> {
        let config = LaunchConfig {
            grid_dim: (x, y, 1),
            block_dim: (kernel.threads(), 1, 1),
            shared_mem_bytes: kernel.shared_bytes(),
        };
        let mut builder = self.stream.launch_builder(&self.functions[kernel as usize]);
        // SAFETY: Every kernel takes these three arguments. It touches only the buffers that its jobs name,
        // which `Layout` has sized for them, and which are freed in the stream's order.
        unsafe { builder.arg(&jobs).arg(&tiles).arg(&round).launch(config) }?;
        Ok(())
    }
}

impl From<DriverError> for CardError {
    fn from(error: DriverError) -> Self {
        match error.0 {
            CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY => Self::NoDriver,
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::Full,
            code => Self::Failed(match error.error_string() {
                Ok(text) => text.to_string_lossy().into_owned(),
                Err(_) => format!("code {}", code as u32),
            }),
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
        assert!(Kernel::ALL.iter().all(|kernel| PTX.contains(&format!(".entry {}(", kernel.name()))));
    }

    /// The driver may fuse a product and a sum that name no rounding, and the emulator would not show it.
    #[test]
    fn all_arithmetic_in_the_ptx_is_rounded_as_ieee_754_says() {
        let arithmetic = ["add", "sub", "mul", "mad", "fma", "div", "rcp", "sqrt"];
        let instructions = PTX.split_whitespace().map(|word| word.split('.').collect::<Vec<_>>());
        let on_floats: Vec<_> =
            instructions.filter(|parts| matches!(parts[..], [.., "f32" | "f64"])).collect();
        assert!(on_floats.contains(&vec!["fma", "rn", "f32"]));
        for parts in on_floats {
            assert!(!parts.iter().any(|part| ["ftz", "approx", "full"].contains(part)), "{parts:?}");
            assert!(!arithmetic.contains(&parts[0]) || parts[1] == "rn", "{parts:?}");
        }
    }
}
