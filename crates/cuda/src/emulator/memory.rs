//! The emulator's buffers, which expose a kernel that strays outside one or reads what nothing has written.

use bytemuck::{Pod, Zeroable};

/// Any float or double that is made of these bytes is a NaN, and any index is far out of bounds.
const POISON: u8 = 0xff;

/// On each side of a buffer: a few rows.
const MARGIN_BYTES: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(256))]
struct Aligned([u8; 256]);

pub(super) struct Buffer {
    memory: Vec<Aligned>,
    pub(super) length: usize,
}

impl Buffer {
    pub(super) fn new(length: usize) -> Self {
        let count = (length + 2 * MARGIN_BYTES).div_ceil(size_of::<Aligned>());
        Self { memory: vec![Aligned([POISON; 256]); count], length }
    }

    pub(super) fn start(&mut self) -> *mut u8 {
        self.memory.as_mut_ptr().cast::<u8>().wrapping_add(MARGIN_BYTES)
    }

    pub(super) fn bytes(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.memory)[MARGIN_BYTES..][..self.length]
    }

    pub(super) fn poison(&mut self) {
        self.bytes().fill(POISON);
    }

    pub(super) fn check_margins(&self) {
        let (before, rest) = bytemuck::cast_slice::<_, u8>(&self.memory).split_at(MARGIN_BYTES);
        let is_intact = before.iter().chain(&rest[self.length..]).all(|&byte| byte == POISON);
        assert!(is_intact, "a kernel wrote outside a buffer of {} bytes", self.length);
    }
}
