//! One element of an HDF5 array or record, from its bytes. Each function gives none for a type that it cannot read.
//!
//! The library's own conversions are not used, since they return nothing at all for 16-bit floats.

use half::f16;
use hdf5_pure::{Datatype, DatatypeByteOrder};

pub(super) fn number(bytes: &[u8], datatype: &Datatype) -> Option<f64> {
    let Datatype::FloatingPoint { byte_order, layout, .. } = datatype else {
        return integer(bytes, datatype).map(|integer| integer as f64);
    };
    let bits = bits(bytes, byte_order)?;
    match (bytes.len(), layout.mantissa_size) {
        (2, 10) => Some(f16::from_bits(bits as u16).to_f64()),
        (4, 23) => Some(f32::from_bits(bits as u32).into()),
        (8, 52) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

pub(super) fn text(bytes: &[u8], datatype: &Datatype) -> Option<String> {
    Some(match datatype {
        Datatype::String { .. } => {
            String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).trim_end_matches(' ').to_owned()
        }
        Datatype::Enumeration { members, .. }
            if members.iter().map(|member| &member.name).eq(["FALSE", "TRUE"]) =>
        {
            (integer(bytes, datatype)? != 0).to_string()
        }
        Datatype::FloatingPoint { size: 8, .. } => number(bytes, datatype)?.to_string(),
        Datatype::FloatingPoint { .. } => (number(bytes, datatype)? as f32).to_string(),
        _ => integer(bytes, datatype)?.to_string(),
    })
}

fn integer(bytes: &[u8], datatype: &Datatype) -> Option<i128> {
    match datatype {
        Datatype::Enumeration { base_type, .. } => integer(bytes, base_type),
        Datatype::FixedPoint { byte_order, layout, .. }
            if usize::from(layout.bit_precision) == 8 * bytes.len() =>
        {
            let (bits, unused) = (bits(bytes, byte_order)?, 64 - layout.bit_precision);
            Some(if layout.signed { ((bits << unused) as i64 >> unused).into() } else { bits.into() })
        }
        _ => None,
    }
}

fn bits(bytes: &[u8], order: &DatatypeByteOrder) -> Option<u64> {
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    match (bytes.len(), order) {
        (1..=8, DatatypeByteOrder::LittleEndian) => Some(bytes.iter().rfold(0, append)),
        (1..=8, DatatypeByteOrder::BigEndian) => Some(bytes.iter().fold(0, append)),
        _ => None,
    }
}
