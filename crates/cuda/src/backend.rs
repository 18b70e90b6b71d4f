//! All that the rest of the crate asks of a device. The NVIDIA driver provides it, and so does the emulator.

use crate::error::CardError;
use crate::job::{Address, Kernel};

/// One device, which does what it is asked in the order of the calls.
pub(crate) trait Backend: Send {
    /// The memory that replicas may use together.
    fn room(&self) -> u64;

    /// A buffer of at least one byte, aligned for any of the kernels' types. What it holds is arbitrary.
    fn allocate(&mut self, bytes: usize) -> Result<Address, CardError>;

    fn free(&mut self, buffer: Address);

    /// Fills the start of a buffer.
    fn write(&mut self, buffer: Address, bytes: &[u8]) -> Result<(), CardError>;

    /// Waits for all launches, and reads the start of a buffer.
    fn read(&mut self, buffer: Address, bytes: &mut [u8]) -> Result<(), CardError>;

    /// Starts a kernel, and need not wait for it.
    fn launch(&mut self, launch: Launch) -> Result<(), CardError>;
}

/// A kernel, its grid of blocks, and the arguments that all three kernels take.
#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub(crate) kernel: Kernel,
    pub(crate) grid: [u32; 2],
    pub(crate) jobs: Address,
    pub(crate) tiles: Address,
    pub(crate) round: u32,
}
