//! A target that is written out, as a value that any kind of function can fill.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

/// The power of each latent in a term of a polynomial.
pub type Powers = [u8; 16];

/// A target that takes more than a word to write. Its `Display` is its canonical spelling, with no spaces.
pub(crate) trait Function: fmt::Display + Send + Sync {
    /// As `Target::truth_table`, for a number of bits that fits.
    fn truth_table(&self, latents: usize) -> Vec<f64>;

    /// Why it is not a function of that many bits, in words that suit "`target` …".
    fn misfit(&self, _latents: usize) -> Option<String> {
        None
    }

    fn is_constant(&self) -> bool {
        false
    }

    /// Its terms, if it is a polynomial in latents of any value.
    fn terms(&self) -> Option<Vec<(Powers, f64)>> {
        None
    }

    /// What it comes to where the square of a latent is 1, if that is spelt otherwise.
    fn on_signs(&self) -> Option<&CustomTarget> {
        None
    }
}

/// A polynomial, a truth table or a random function. Clones share it.
#[derive(Clone)]
pub struct CustomTarget(Arc<Custom>);

struct Custom {
    text: String,
    function: Box<dyn Function>,
    identities: Identities,
}

/// By `latents`, `normalise` and the law of the latents. A table has up to 65,536 entries, too many to hash for every trial.
pub(crate) type Identities = Mutex<BTreeMap<(usize, bool, String), Option<String>>>;

impl CustomTarget {
    pub(crate) fn new(function: impl Function + 'static) -> Self {
        let (text, function) = (function.to_string(), Box::new(function));
        Self(Arc::new(Custom { text, function, identities: Identities::default() }))
    }

    pub(crate) fn function(&self) -> &dyn Function {
        &*self.0.function
    }

    pub(crate) fn identities(&self) -> &Identities {
        &self.0.identities
    }

    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for CustomTarget {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl fmt::Debug for CustomTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}
