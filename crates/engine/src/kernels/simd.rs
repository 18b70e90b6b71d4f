//! Naming and choosing an instruction set.

use std::fmt;
use std::str::FromStr;

/// An instruction set. The choice changes a trial's speed and none of its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simd {
    Scalar,
    Avx2,
    Avx512,
    Neon,
}

/// Why an instruction set cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SimdError {
    #[error("unknown instruction set {0:?}; expected one of {all}", all = names(&Simd::ALL))]
    Unknown(String),
    #[error("this CPU lacks {0}; it has {available}", available = names(&Simd::available()))]
    Unavailable(Simd),
}

impl Simd {
    const ALL: [Self; 4] = [Self::Scalar, Self::Avx2, Self::Avx512, Self::Neon];

    /// The instruction sets that this CPU has, slowest first.
    pub fn available() -> Vec<Self> {
        Self::ALL.into_iter().filter(|&simd| Cpu::new(simd).is_ok()).collect()
    }

    /// The instruction set named by `forced`, or else the fastest that this CPU has.
    pub fn choose(forced: Option<&str>) -> Result<Self, SimdError> {
        let Some(name) = forced else {
            return Ok(Self::available().pop().unwrap_or(Self::Scalar));
        };
        let simd = name.parse()?;
        Cpu::new(simd).map(|_| simd)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }
}

fn names(sets: &[Simd]) -> String {
    sets.iter().map(|simd| simd.name()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Simd {
    type Err = SimdError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.into_iter().find(|simd| simd.name().eq_ignore_ascii_case(text));
        known.ok_or_else(|| SimdError::Unknown(text.to_owned()))
    }
}

/// Proof that this CPU has an instruction set. No kernel runs without it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cpu {
    Scalar(pulp::Scalar),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Cpu {
    pub(crate) fn new(simd: Simd) -> Result<Self, SimdError> {
        let detected = match simd {
            Simd::Scalar => Some(Self::Scalar(pulp::Scalar)),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            Simd::Neon => pulp::aarch64::Neon::try_new().map(Self::Neon),
            _ => None,
        };
        detected.ok_or(SimdError::Unavailable(simd))
    }

    #[cfg(test)]
    pub(crate) fn all() -> Vec<Self> {
        Simd::available().into_iter().map(|simd| Self::new(simd).unwrap()).collect()
    }

    #[cfg(test)]
    pub(crate) fn fastest() -> Self {
        Self::all().pop().unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_in_any_case() {
        for simd in Simd::ALL {
            assert_eq!(simd.to_string().to_uppercase().parse(), Ok(simd));
        }
    }

    #[test]
    fn the_fastest_set_is_chosen_unless_one_is_forced() {
        assert_eq!(Simd::choose(None).ok(), Simd::available().pop());
        assert_eq!(Simd::choose(Some("scalar")), Ok(Simd::Scalar));
    }

    #[test]
    fn a_refusal_says_what_would_work() {
        assert_eq!(
            Simd::choose(Some("sse")).unwrap_err().to_string(),
            "unknown instruction set \"sse\"; expected one of scalar, avx2, avx512, neon"
        );
        let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
        let refusal = Simd::choose(Some(foreign)).unwrap_err().to_string();
        assert!(refusal.starts_with(&format!("this CPU lacks {foreign}; it has scalar")), "{refusal}");
    }
}
