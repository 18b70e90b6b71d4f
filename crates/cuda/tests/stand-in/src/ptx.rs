//! Reads PTX as nvcc writes it, with one statement on each line. It panics on whatever it does not know.

use std::collections::HashMap;

use crate::arithmetic::{self, Compute, Type};

/// A place in a thread's registers. Constants and arguments have places too.
pub(crate) type Register = usize;

#[derive(Default)]
pub(crate) struct Kernel {
    pub(crate) name: String,
    /// The name and the bytes of each.
    pub(crate) parameters: Vec<(String, usize)>,
    pub(crate) registers: HashMap<String, Register>,
    pub(crate) instructions: Vec<Instruction>,
}

pub(crate) struct Instruction {
    pub(crate) line: usize,
    /// Only the threads in which this register has this value take part.
    pub(crate) guard: Option<(Register, bool)>,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Compute { result: Register, operands: [Register; 4], compute: Compute },
    Load(Access),
    Store(Access),
    Branch { to: usize },
    Barrier,
    Return,
}

/// Consecutive values in memory, one for each of `registers`.
pub(crate) struct Access {
    pub(crate) is_shared: bool,
    pub(crate) base: Register,
    pub(crate) offset: i64,
    pub(crate) value: Type,
    pub(crate) registers: Vec<Register>,
}

pub(crate) fn read(ptx: &str) -> Vec<Kernel> {
    let lines = (1..).zip(ptx.lines().map(|line| line.split("//").next().unwrap_or_default().trim()));
    let lines: Vec<(usize, &str)> = lines.collect();
    let parts = lines.chunk_by(|_, (_, next)| !next.starts_with(".visible .entry"));
    parts.skip(1).map(Kernel::read).collect()
}

/// The bits of an operand that is a number.
pub(crate) fn constant(operand: &str) -> Option<u64> {
    let hexadecimal = ["0f", "0d", "0x"].into_iter().find_map(|prefix| operand.strip_prefix(prefix));
    match hexadecimal {
        Some(digits) => u64::from_str_radix(digits.trim_end_matches('U'), 16).ok(),
        None => operand.parse::<i64>().ok().map(i64::cast_unsigned),
    }
}

impl Kernel {
    fn read(lines: &[(usize, &str)]) -> Self {
        let (mut kernel, mut labels, mut statements) = (Self::default(), HashMap::new(), Vec::new());
        for &(line, text) in lines {
            let words: Vec<_> =
                text.split([' ', '\t', ',', ';', '(', '{', '}']).filter(|word| !word.is_empty()).collect();
            match words[..] {
                [".visible", ".entry", name] => kernel.name = name.into(),
                [".param", kind, name] => {
                    kernel.parameters.push((name.into(), Type::named(&kind[1..]).bytes()))
                }
                [label] if label.ends_with(':') => {
                    labels.insert(label.trim_end_matches(':'), statements.len());
                }
                // Other directives and prefetches change no result.
                [first, ..] if first.starts_with(['.', ')']) || first.starts_with("prefetch") => {}
                [] => {}
                _ => statements.push((line, words)),
            }
        }
        for (line, words) in statements {
            let guard = words[0].strip_prefix('@');
            let action = kernel.action(&words[usize::from(guard.is_some())..], &labels);
            let guard =
                guard.map(|name| (kernel.register(name.trim_start_matches('!')), !name.starts_with('!')));
            kernel.instructions.push(Instruction { line, guard, action });
        }
        kernel
    }

    fn action(&mut self, words: &[&str], labels: &HashMap<&str, usize>) -> Action {
        let opcode: Vec<_> = words[0].split('.').collect();
        match (&opcode[..], &words[1..]) {
            (["ret"], []) => Action::Return,
            (["bar", "sync"], ["0"]) => Action::Barrier,
            (["bra", ..], [label]) => Action::Branch { to: labels[label] },
            (["ld", "param", kind], [result, name]) => {
                self.action(&[&format!("mov.{kind}"), result, name.trim_matches(['[', ']'])], labels)
            }
            (["ld", ..], [registers @ .., address]) => Action::Load(self.access(&opcode, address, registers)),
            (["st", ..], [address, registers @ ..]) => {
                Action::Store(self.access(&opcode, address, registers))
            }
            (_, [result, operands @ ..]) => Action::Compute {
                result: self.register(result),
                operands: std::array::from_fn(|index| self.register(operands.get(index).unwrap_or(&"0"))),
                compute: arithmetic::of(&opcode),
            },
            _ => panic!("the stand-in does not know {words:?}"),
        }
    }

    fn access(&mut self, opcode: &[&str], address: &str, registers: &[&str]) -> Access {
        let address = address.trim_matches(['[', ']']);
        let (base, offset) = address.split_once('+').unwrap_or((address, "0"));
        Access {
            is_shared: opcode.contains(&"shared"),
            base: self.register(base),
            offset: offset.parse().expect("an offset is a number"),
            value: Type::named(opcode[opcode.len() - 1]),
            registers: registers.iter().map(|name| self.register(name)).collect(),
        }
    }

    fn register(&mut self, operand: &str) -> Register {
        let next = self.registers.len();
        *self.registers.entry(operand.into()).or_insert(next)
    }
}
