//! Text to and from people: numbers, encodings and pieces of messages.

pub(crate) mod certificate;
pub(crate) mod decoding;
pub(crate) mod number;
pub(crate) mod wording;
