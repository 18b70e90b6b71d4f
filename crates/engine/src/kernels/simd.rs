//! Naming and choosing an instruction set.

use std::fmt;

const NAMES: [&str; 4] = ["scalar", "avx2", "avx512", "neon"];

/// An instruction set that this CPU has. The choice changes a trial's speed and none of its bits.
#[derive(Clone, Copy, Debug)]
pub enum Cpu {
    Scalar(pulp::Scalar),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

/// Why an instruction set cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SimdError {
    #[error("unknown instruction set {0:?}; expected one of {all}", all = NAMES.join(", "))]
    Unknown(String),
    #[error("this CPU lacks {0}; it has {available}", available = available_names())]
    Unavailable(&'static str),
}

impl Cpu {
    pub const SCALAR: Self = Self::Scalar(pulp::Scalar);

    /// The instruction sets that this CPU has, slowest first.
    pub fn available() -> Vec<Self> {
        let detected = [
            Some(Self::SCALAR),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
        ];
        detected.into_iter().flatten().collect()
    }

    pub fn fastest() -> Self {
        Self::available().pop().unwrap_or(Self::SCALAR)
    }

    /// The instruction set named by `forced`, or else the fastest.
    pub fn choose(forced: Option<&str>) -> Result<Self, SimdError> {
        let Some(text) = forced else { return Ok(Self::fastest()) };
        let name = NAMES.into_iter().find(|name| name.eq_ignore_ascii_case(text));
        let name = name.ok_or_else(|| SimdError::Unknown(text.to_owned()))?;
        Self::available().into_iter().find(|cpu| cpu.to_string() == name).ok_or(SimdError::Unavailable(name))
    }
}

fn available_names() -> String {
    Cpu::available().iter().map(Cpu::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Scalar(_) => "scalar",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_set_is_chosen_unless_one_is_named_in_any_case() {
        let names: Vec<_> = Cpu::available().iter().map(Cpu::to_string).collect();
        assert_eq!(Some(&Cpu::choose(None).unwrap().to_string()), names.last());
        for name in names {
            assert_eq!(Cpu::choose(Some(&name.to_uppercase())).unwrap().to_string(), name);
        }
    }

    #[test]
    fn a_refusal_says_what_would_work() {
        assert_eq!(
            Cpu::choose(Some("sse")).unwrap_err().to_string(),
            "unknown instruction set \"sse\"; expected one of scalar, avx2, avx512, neon"
        );
        let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
        let refusal = Cpu::choose(Some(foreign)).unwrap_err().to_string();
        assert!(refusal.starts_with(&format!("this CPU lacks {foreign}; it has scalar")), "{refusal}");
    }
}
