//! What can go wrong with a card.

/// Why a card cannot be used, or cannot take a trial.
///
/// A card is still sound after [`Self::Declined`] or [`Self::Full`] from [`crate::Card::join`]. After any
/// other error it must be dropped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CardError {
    #[error("there is no NVIDIA driver, or it sees no card")]
    NoDriver,
    #[error("the libcuda.so.1 that was found is a toolkit's stub; take its folder out of LD_LIBRARY_PATH")]
    Stub,
    #[error("the NVIDIA driver supports CUDA {found}, and {least} or later is needed; update the driver")]
    OldDriver { found: Version, least: Version },
    #[error("the card has compute capability {found}, and {least} or later is needed")]
    OldCard { found: Version, least: Version },
    #[error("the NVIDIA driver cannot compile the kernels: {0}")]
    NotCompiled(String),
    #[error("another process has the card to itself")]
    Busy,
    #[error("the card is being closed")]
    Unwanted,
    #[error("{0}")]
    Panicked(String),
    #[error("the card does not implement this value of `{0}`")]
    Declined(&'static str),
    #[error("the card has too little free memory")]
    Full,
    #[error("the NVIDIA driver reports an error: {0}")]
    Failed(String),
    #[error("the card's result differs from the CPU's on the known trial `{0}`")]
    WrongBits(String),
}

/// A major and a minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub(crate) i32, pub(crate) i32);

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
