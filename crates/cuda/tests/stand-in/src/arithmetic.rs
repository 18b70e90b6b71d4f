//! What each instruction computes, by the PTX ISA.
//!
//! Arithmetic on floats is known only where it names IEEE 754's rounding. A real driver may fuse a product
//! and a sum that name none, which would change the bits.

use pulp::Arch;

pub(crate) const WARP: usize = 32;

/// One register of each thread of a warp. Only as many low bits count as the register's type has.
pub(crate) type Lanes = [u64; WARP];

pub(crate) type Compute = Box<dyn Fn([&Lanes; 4]) -> Lanes + Send>;

#[derive(Clone, Copy)]
pub(crate) struct Type {
    bits: u64,
    is_signed: bool,
}

impl Type {
    pub(crate) fn named(name: &str) -> Self {
        let bits = if name == "pred" { Ok(1) } else { name[1..].parse() };
        Self { bits: bits.expect("a type names its bits"), is_signed: name.starts_with('s') }
    }

    pub(crate) fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// The value in a register, extended to 64 bits.
    pub(crate) fn of(self, register: u64) -> u64 {
        let (spare, high) = (64 - self.bits, register << (64 - self.bits));
        if self.is_signed { (high.cast_signed() >> spare).cast_unsigned() } else { high >> spare }
    }

    /// A number that sorts as the value does.
    fn rank(self, register: u64) -> u64 {
        self.of(register) ^ u64::from(self.is_signed) << 63
    }
}

pub(crate) fn of(opcode: &[&str]) -> Compute {
    let (single, double) = (|bits: u64| f32::from_bits(bits as u32), f64::from_bits);
    let (word, kind) = (Type::named("u32"), Type::named(opcode[opcode.len() - 1]));
    match *opcode {
        ["mov", _] | ["cvta", "to", "global", _] => each(|[a, ..]| a),
        ["selp", _] => each(|[a, b, chooses_a, _]| if chooses_a & 1 == 1 { a } else { b }),

        ["add", "rn", "f32"] => on_singles(|[a, b, ..]| a + b),
        ["sub", "rn", "f32"] => on_singles(|[a, b, ..]| a - b),
        ["mul", "rn", "f32"] => on_singles(|[a, b, ..]| a * b),
        ["div", "rn", "f32"] => on_singles(|[a, b, ..]| a / b),
        ["fma", "rn", "f32"] => on_singles(|[a, b, c, _]| a.mul_add(b, c)),
        ["sqrt", "rn", "f32"] => on_singles(|[a, ..]| a.sqrt()),
        ["abs", "f32"] => on_singles(|[a, ..]| a.abs()),
        ["neg", "f32"] => on_singles(|[a, ..]| -a),
        ["setp", "gt", "f32"] => each(move |[a, b, ..]| (single(a) > single(b)).into()),
        ["setp", "le", "f32"] => each(move |[a, b, ..]| (single(a) <= single(b)).into()),
        ["add", "rn", "f64"] => each(move |[a, b, ..]| (double(a) + double(b)).to_bits()),
        ["sub", "rn", "f64"] => each(move |[a, b, ..]| (double(a) - double(b)).to_bits()),
        ["mul", "rn", "f64"] => each(move |[a, b, ..]| (double(a) * double(b)).to_bits()),
        ["cvt", "f64", "f32"] => each(move |[a, ..]| f64::from(single(a)).to_bits()),
        ["cvt", "rn", "f32", "f64"] => each(move |[a, ..]| (double(a) as f32).to_bits().into()),
        ["cvt", "rn", "f32", "s32"] => each(|[a, ..]| (a as i32 as f32).to_bits().into()),
        _ if opcode[1..].iter().any(|part| ["f32", "f64"].contains(part)) => unknown(opcode),

        ["cvt", _, _] => each(move |[a, ..]| kind.of(a)),
        ["add", _] => each(|[a, b, ..]| a.wrapping_add(b)),
        ["sub", _] => each(|[a, b, ..]| a.wrapping_sub(b)),
        ["neg", _] => each(|[a, ..]| a.wrapping_neg()),
        ["mul", "lo" | "wide", _] => each(move |[a, b, ..]| kind.of(a).wrapping_mul(kind.of(b))),
        ["mad", "lo", _] => each(|[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c)),
        ["min", _] => each(move |[a, b, ..]| if kind.rank(a) < kind.rank(b) { a } else { b }),
        ["max", _] => each(move |[a, b, ..]| if kind.rank(a) > kind.rank(b) { a } else { b }),
        ["setp", "eq", _] => each(move |[a, b, ..]| (kind.rank(a) == kind.rank(b)).into()),
        ["setp", "ne", _] => each(move |[a, b, ..]| (kind.rank(a) != kind.rank(b)).into()),
        ["setp", "lt", _] => each(move |[a, b, ..]| (kind.rank(a) < kind.rank(b)).into()),
        ["setp", "le", _] => each(move |[a, b, ..]| (kind.rank(a) <= kind.rank(b)).into()),
        ["setp", "gt", _] => each(move |[a, b, ..]| (kind.rank(a) > kind.rank(b)).into()),
        ["setp", "ge", _] => each(move |[a, b, ..]| (kind.rank(a) >= kind.rank(b)).into()),

        ["and", _] => each(|[a, b, ..]| a & b),
        ["or", _] => each(|[a, b, ..]| a | b),
        ["xor", _] => each(|[a, b, ..]| a ^ b),
        ["not", _] => each(|[a, ..]| !a),
        ["shl", _] => each(|[a, by, ..]| a.unbounded_shl(by as u32)),
        ["shr", _] if kind.is_signed => {
            each(move |[a, by, ..]| (kind.of(a) as i64).unbounded_shr(by as u32) as u64)
        }
        ["shr", _] => each(move |[a, by, ..]| kind.of(a).unbounded_shr(by as u32)),
        ["shf", "l", "wrap", _] => {
            each(move |[low, high, by, _]| (high << 32 | word.of(low)) << (by % 32) >> 32)
        }
        ["popc", _] => each(move |[a, ..]| kind.of(a).count_ones().into()),
        ["brev", "b32"] => each(|[a, ..]| (a as u32).reverse_bits().into()),
        ["bfind", "shiftamt", "u32"] => {
            each(|[a, ..]| (a as u32).checked_ilog2().map_or(!0, |top| 31 - top).into())
        }
        ["bfi", _] => each(|[field, into, at, length]| {
            let mask = (!u64::MAX.unbounded_shl(length as u32)).unbounded_shl(at as u32);
            into & !mask | field.unbounded_shl(at as u32) & mask
        }),
        // Each digit of the selector picks a byte. The kernels never set a digit's top bit, which copies a sign.
        ["prmt", "b32"] => each(move |[low, high, selector, _]| {
            let byte = |place: u64| (high << 32 | word.of(low)) >> (8 * (selector >> (4 * place) & 7)) & 0xff;
            byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24
        }),
        _ => unknown(opcode),
    }
}

fn unknown(opcode: &[&str]) -> ! {
    panic!("the stand-in does not know `{}`", opcode.join("."))
}

/// Applies `compute` to the operands of each thread, with the CPU's vector instructions.
fn each(compute: impl Fn([u64; 4]) -> u64 + Send + 'static) -> Compute {
    let arch = Arch::new();
    Box::new(move |[a, b, c, d]| {
        arch.dispatch(
            #[inline(always)]
            || {
                let mut results = [0; WARP];
                for lane in 0..WARP {
                    results[lane] = compute([a[lane], b[lane], c[lane], d[lane]]);
                }
                results
            },
        )
    })
}

fn on_singles(compute: impl Fn([f32; 4]) -> f32 + Send + 'static) -> Compute {
    each(move |operands| compute(operands.map(|bits| f32::from_bits(bits as u32))).to_bits().into())
}
