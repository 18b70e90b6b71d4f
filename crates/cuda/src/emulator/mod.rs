//! A card for tests, which runs the kernels' own source on the CPU.
//!
//! It runs one block at a time, and each of its threads as a coroutine, from one barrier to the next.
//! Two threads that race give different bits in different [`Order`]s.
#![expect(unsafe_code, reason = "the kernels are C++")]

mod memory;

use std::collections::HashMap;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use self::memory::Buffer;
use crate::backend::{Backend, Launch};
use crate::error::CardError;
use crate::job::Address;

const STACK_BYTES: usize = 64 << 10;

/// What an emulated card is like.
#[derive(Clone, Copy, Debug)]
pub struct Emulation {
    /// The memory for replicas.
    pub memory_bytes: u64,
    /// What [`crate::Device::trials`] says.
    pub trials: usize,
    pub order: Order,
    pub fault: Option<Fault>,
}

/// The order in which a launch's blocks run, and a block's threads between two barriers.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Ascending,
    Descending,
    /// Another each time, from this seed.
    Shuffled(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// One bit is wrong in whatever is read from the card.
    WrongBits,
    /// The card passes the known-answer test, and is lost after at most this many turns.
    LostAfter { turns: u64 },
}

impl Default for Emulation {
    fn default() -> Self {
        Self { memory_bytes: 1 << 30, trials: 4, order: Order::Ascending, fault: None }
    }
}

impl Emulation {
    /// The known-answer test sees wrong bits, and neither a small memory nor a loss that is meant for later.
    pub(crate) fn during_self_test(self) -> Self {
        let fault = self.fault.filter(|&fault| fault == Fault::WrongBits);
        Self { memory_bytes: u64::MAX, fault, ..self }
    }
}

pub(crate) struct Emulator {
    emulation: Emulation,
    buffers: HashMap<Address, Buffer>,
    random: ChaCha8Rng,
    reads: u64,
}

/// `platform.h` declares the same struct.
#[repr(C)]
struct Thread<'a> {
    index: [u32; 2],
    block: [u32; 2],
    shared: *mut u8,
    shared_bytes: usize,
    wait: extern "C" fn(&Yielder<(), Line>, Line),
    coroutine: &'a Yielder<(), Line>,
}

/// Where a barrier stands in the source.
type Line = u32;

unsafe extern "C" {
    fn run_emulated_thread(kernel: u32, thread: &Thread, jobs: Address, tiles: Address, round: u32);
}

extern "C" fn wait(coroutine: &Yielder<(), Line>, line: Line) {
    coroutine.suspend(line);
}

impl Emulator {
    pub(crate) fn new(emulation: Emulation) -> Self {
        let seed = if let Order::Shuffled(seed) = emulation.order { seed } else { 0 };
        Self { emulation, buffers: HashMap::new(), random: ChaCha8Rng::seed_from_u64(seed), reads: 0 }
    }

    fn in_order(&mut self, count: u32) -> Vec<u32> {
        let mut indices: Vec<_> = (0..count).collect();
        match self.emulation.order {
            Order::Ascending => {}
            Order::Descending => indices.reverse(),
            Order::Shuffled(_) => indices.shuffle(&mut self.random),
        }
        indices
    }

    /// Runs a block with one of the `stacks` for each thread, and gives them back.
    fn run_block(
        &mut self,
        launch: Launch,
        block: [u32; 2],
        shared: &mut Buffer,
        stacks: &mut Vec<DefaultStack>,
    ) {
        let Launch { kernel, jobs, tiles, round, .. } = launch;
        shared.poison();
        let (shared_bytes, shared) = (shared.length, shared.start());
        let start = |(index, stack)| {
            Coroutine::with_stack(stack, move |coroutine: &Yielder<(), Line>, ()| {
                let thread = Thread { index: [index, 0], block, shared, shared_bytes, wait, coroutine };
                // SAFETY: The kernel touches only `shared` and the buffers that its jobs name, which `Layout`
                // has sized for them. All outlive the block, and nothing else uses them meanwhile.
                unsafe { run_emulated_thread(kernel as u32, &thread, jobs, tiles, round) }
            })
        };
        let mut threads: Vec<_> = (0..).zip(stacks.drain(..)).map(start).collect();
        while !threads[0].done() {
            let order = self.in_order(kernel.threads());
            let mut barriers = order.into_iter().map(|index| threads[index as usize].resume(()).as_yield());
            let first = barriers.next();
            assert!(
                barriers.all(|other| Some(other) == first),
                "the threads of {kernel:?} parted at {first:?}"
            );
        }
        stacks.extend(threads.into_iter().map(Coroutine::into_stack));
    }

    fn buffer(&mut self, address: Address) -> Result<&mut [u8], CardError> {
        self.check_not_lost()?;
        Ok(self.buffers.get_mut(&address).expect("the buffer was allocated").bytes())
    }

    fn check_not_lost(&self) -> Result<(), CardError> {
        match self.emulation.fault {
            // Every turn reads at least once.
            Some(Fault::LostAfter { turns }) if self.reads >= turns => {
                Err(CardError::Failed("unspecified launch failure".into()))
            }
            _ => Ok(()),
        }
    }
}

impl Backend for Emulator {
    fn room(&self) -> u64 {
        self.emulation.memory_bytes
    }

    fn allocate(&mut self, bytes: usize) -> Result<Address, CardError> {
        self.check_not_lost()?;
        let mut buffer = Buffer::new(bytes);
        let address = buffer.start().expose_provenance() as Address;
        self.buffers.insert(address, buffer);
        Ok(address)
    }

    fn free(&mut self, buffer: Address) {
        self.buffers.remove(&buffer).expect("the buffer was allocated").check_margins();
    }

    fn write(&mut self, buffer: Address, bytes: &[u8]) -> Result<(), CardError> {
        self.buffer(buffer)?[..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&mut self, buffer: Address, bytes: &mut [u8]) -> Result<(), CardError> {
        bytes.copy_from_slice(&self.buffer(buffer)?[..bytes.len()]);
        self.reads += 1;
        if self.emulation.fault == Some(Fault::WrongBits) {
            bytes[0] ^= 1;
        }
        Ok(())
    }

    fn launch(&mut self, launch: Launch) -> Result<(), CardError> {
        let Launch { kernel, grid: [columns, rows], .. } = launch;
        assert!(columns > 0 && (1..=0xffff).contains(&rows), "a card would refuse this grid");
        self.check_not_lost()?;
        let mut shared = Buffer::new(kernel.shared_bytes() as usize);
        let mut stacks = SPARE_STACKS.take();
        let mut others = stacks.split_off(stacks.len().min(kernel.threads() as usize));
        stacks.resize_with(kernel.threads() as usize, || {
            DefaultStack::new(STACK_BYTES).expect("there is memory for a thread's stack")
        });
        for block in self.in_order(columns * rows) {
            self.run_block(launch, [block % columns, block / columns], &mut shared, &mut stacks);
        }
        shared.check_margins();
        stacks.append(&mut others);
        SPARE_STACKS.set(stacks);
        Ok(())
    }
}

thread_local! {
    /// Mapping a stack takes longer than most threads run, so they are kept from one launch to the next.
    static SPARE_STACKS: std::cell::Cell<Vec<DefaultStack>> = const { std::cell::Cell::new(Vec::new()) };
}
