//! Imports from small files, as a user's recipe would.

mod encoding;
mod formats;
mod labels;
mod malformed;
mod preparation;
mod reference;
mod support;
mod tables;
