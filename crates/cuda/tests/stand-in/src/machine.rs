//! Runs a kernel: one block at a time, and in it one warp at a time, from one barrier to the next.
//!
//! Blocks and warps take their turns in a new order each time, so a missing barrier changes the bits.

use std::cell::RefCell;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::arithmetic::{Lanes, WARP};
use crate::ptx::{self, Access, Action, Kernel};

/// Any float that is made of these bytes is a NaN, and any index is far out of bounds.
const POISON: u8 = 0xff;

pub(crate) const MOST_LINES: usize = 1 << 16;

thread_local! {
    /// Whether this thread has run each line of the PTX.
    pub(crate) static LINES_RUN: RefCell<Vec<bool>> = RefCell::new(vec![false; MOST_LINES]);
}

/// A bit for each thread of a warp.
type Threads = u32;

pub(crate) struct Launch {
    pub(crate) grid: [u32; 2],
    pub(crate) threads: usize,
    pub(crate) shared_bytes: usize,
    /// One for each of the kernel's parameters.
    pub(crate) arguments: Vec<u64>,
}

pub(crate) struct Machine {
    /// The high half of an address numbers its buffer from 1, so no access can stray into another.
    buffers: Vec<Vec<u8>>,
    shared: Vec<u8>,
    /// The registers of each warp of a block.
    warps: Vec<Vec<Lanes>>,
    random: ChaCha8Rng,
}

impl Machine {
    pub(crate) fn new() -> Self {
        let random = ChaCha8Rng::seed_from_u64(0);
        Self { buffers: vec![Vec::new()], shared: Vec::new(), warps: Vec::new(), random }
    }

    pub(crate) fn allocate(&mut self, bytes: usize) -> u64 {
        self.buffers.push(vec![POISON; bytes]);
        (self.buffers.len() as u64 - 1) << 32
    }

    pub(crate) fn free(&mut self, address: u64) {
        self.buffers[(address >> 32) as usize] = Vec::new();
    }

    /// `None` unless they all lie in one buffer.
    pub(crate) fn bytes(&mut self, address: u64, count: usize) -> Option<&mut [u8]> {
        self.buffers.get_mut((address >> 32) as usize)?.get_mut(address as u32 as usize..)?.get_mut(..count)
    }

    pub(crate) fn run(&mut self, kernel: &Kernel, launch: &Launch) -> Result<(), String> {
        let mut warps = std::mem::take(&mut self.warps);
        warps.resize(warps.len().max(launch.threads / WARP), Vec::new());
        let block_warps = &mut warps[..launch.threads / WARP];
        for (first, registers) in (0..).step_by(WARP).zip(&mut *block_warps) {
            registers.resize(registers.len().max(kernel.registers.len()), [0; WARP]);
            set(kernel, registers, "%tid.x", std::array::from_fn(|lane| first + lane as u64));
            // This names the start of shared memory.
            set(kernel, registers, "bytes", [0; WARP]);
            for ((name, _), &argument) in kernel.parameters.iter().zip(&launch.arguments) {
                set(kernel, registers, name, [argument; WARP]);
            }
        }
        for (operand, &register) in &kernel.registers {
            if let Some(bits) = ptx::constant(operand) {
                block_warps.iter_mut().for_each(|registers| registers[register] = [bits; WARP]);
            }
        }
        let [columns, rows] = launch.grid.map(|count| count as usize);
        for block in self.shuffled(columns * rows) {
            self.shared = vec![POISON; launch.shared_bytes];
            for registers in &mut *block_warps {
                set(kernel, registers, "%ctaid.x", [(block % columns) as u64; WARP]);
                set(kernel, registers, "%ctaid.y", [(block / columns) as u64; WARP]);
            }
            LINES_RUN.with_borrow_mut(|lines| self.run_block(kernel, block_warps, lines))?;
        }
        self.warps = warps;
        Ok(())
    }

    fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..count).collect();
        order.shuffle(&mut self.random);
        order
    }

    fn run_block(
        &mut self,
        kernel: &Kernel,
        warps: &mut [Vec<Lanes>],
        lines: &mut [bool],
    ) -> Result<(), String> {
        let mut start = 0;
        loop {
            let mut stops = Vec::new();
            for warp in self.shuffled(warps.len()) {
                stops.extend(self.run_warp(kernel, &mut warps[warp], start, lines)?);
            }
            let stop = &kernel.instructions[stops[0]];
            if stops.iter().any(|&other| other != stops[0]) {
                return Err(format!("only some threads of a block came to line {}", stop.line));
            }
            if matches!(stop.action, Action::Return) {
                return Ok(());
            }
            start = stops[0] + 1;
        }
    }

    /// Gives the barriers or returns at which the warp's threads have stopped.
    fn run_warp(
        &mut self,
        kernel: &Kernel,
        registers: &mut [Lanes],
        start: usize,
        lines: &mut [bool],
    ) -> Result<Vec<usize>, String> {
        // Where a branch has parted the threads, those that are furthest behind go first, until they meet others.
        let (mut parts, mut stops) = (vec![(start, Threads::MAX)], Vec::new());
        while let Some((mut at, mut threads)) = parts.pop() {
            while let Some((_, met)) = parts.pop_if(|(other, _)| *other == at) {
                threads |= met;
            }
            while threads != 0 && parts.last().is_none_or(|&(other, _)| at < other) {
                let instruction = &kernel.instructions[at];
                let active = instruction.guard.map_or(threads, |(register, wanted)| {
                    let holds = |lane: &usize| registers[register][*lane] & 1 == u64::from(wanted);
                    lanes(threads).filter(holds).fold(0, |active, lane| active | 1 << lane)
                });
                lines[instruction.line] = true;
                let stray = || format!("line {} has a stray or misaligned address", instruction.line);
                match &instruction.action {
                    Action::Compute { result, operands, compute } => {
                        let results = compute(operands.map(|operand| &registers[operand]));
                        match active {
                            Threads::MAX => registers[*result] = results,
                            _ => lanes(active).for_each(|lane| registers[*result][lane] = results[lane]),
                        }
                    }
                    Action::Load(access) => self.load(access, registers, active).ok_or_else(stray)?,
                    Action::Store(access) => self.store(access, registers, active).ok_or_else(stray)?,
                    Action::Branch { .. } if active == 0 => {}
                    Action::Branch { to } => {
                        parts.insert(parts.partition_point(|(other, _)| other > to), (*to, active));
                        threads &= !active;
                    }
                    Action::Barrier | Action::Return => {
                        stops.push(at);
                        threads = 0;
                    }
                }
                at += 1;
            }
            if threads != 0 {
                parts.insert(parts.partition_point(|&(other, _)| other > at), (at, threads));
            }
        }
        Ok(stops)
    }

    fn load(&mut self, access: &Access, registers: &mut [Lanes], threads: Threads) -> Option<()> {
        for lane in lanes(threads) {
            let memory = self.reach(access, registers[access.base][lane])?;
            for (&register, bytes) in access.registers.iter().zip(memory.chunks_exact(access.value.bytes())) {
                let bits = match *bytes {
                    [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
                    _ => bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                };
                registers[register][lane] = access.value.of(bits);
            }
        }
        Some(())
    }

    fn store(&mut self, access: &Access, registers: &[Lanes], threads: Threads) -> Option<()> {
        for lane in lanes(threads) {
            let memory = self.reach(access, registers[access.base][lane])?;
            for (&register, bytes) in
                access.registers.iter().zip(memory.chunks_exact_mut(access.value.bytes()))
            {
                bytes.copy_from_slice(&registers[register][lane].to_le_bytes()[..bytes.len()]);
            }
        }
        Some(())
    }

    /// The memory of one thread's `access`, if it is in bounds and aligned.
    fn reach(&mut self, access: &Access, base: u64) -> Option<&mut [u8]> {
        let (address, count) =
            (base.wrapping_add_signed(access.offset), access.value.bytes() * access.registers.len());
        match access.is_shared {
            _ if address as usize & (count - 1) != 0 => None,
            true => self.shared.get_mut(address as u32 as usize..)?.get_mut(..count),
            false => self.bytes(address, count),
        }
    }
}

fn set(kernel: &Kernel, registers: &mut [Lanes], name: &str, values: Lanes) {
    if let Some(&register) = kernel.registers.get(name) {
        registers[register] = values;
    }
}

fn lanes(threads: Threads) -> impl Iterator<Item = usize> {
    (0..WARP).filter(move |lane| threads >> lane & 1 == 1)
}
