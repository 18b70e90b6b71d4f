//! Writing arrays in version 1.0 of NumPy's format.

use crate::{exit::Result, new_folder::Folder};

const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
/// The data starts at a multiple of this, so that it can be mapped into memory.
const ALIGNMENT: usize = 64;

pub(super) trait Element: Copy {
    const DTYPE: &str;

    fn bytes(self) -> impl IntoIterator<Item = u8>;
}

macro_rules! floats {
    ($($type:ty = $dtype:literal),+) => {$(
        impl Element for $type {
            const DTYPE: &str = $dtype;

            fn bytes(self) -> impl IntoIterator<Item = u8> {
                // CPUs disagree on the sign and payload of a NaN.
                if self.is_nan() { Self::NAN } else { self }.to_le_bytes()
            }
        }
    )+};
}
floats!(f32 = "<f4", f64 = "<f8");

impl Element for i64 {
    const DTYPE: &str = "<i8";

    fn bytes(self) -> impl IntoIterator<Item = u8> {
        self.to_le_bytes()
    }
}

impl Folder {
    /// The last index of `values` varies fastest.
    pub(super) fn array<T: Element>(&self, name: &str, shape: &[usize], values: &[T]) -> Result {
        assert_eq!(shape.iter().product::<usize>(), values.len());
        let shape: String = shape.iter().map(|length| format!("{length},")).collect();
        let header = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({shape})}}", T::DTYPE);
        let start = MAGIC_AND_VERSION.len() + size_of::<u16>();
        let length = (start + header.len() + 1).next_multiple_of(ALIGNMENT) - start;
        let header = format!("{header:width$}\n", width = length - 1);
        let mut bytes = [MAGIC_AND_VERSION, &(length as u16).to_le_bytes(), header.as_bytes()].concat();
        bytes.extend(values.iter().flat_map(|value| value.bytes()));
        self.write(&format!("{name}.npy"), &bytes)
    }
}
