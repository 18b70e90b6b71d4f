//! What a program's outcomes rest on: its code, which is stored, and its data, which is hashed.

mod archive;
mod error;
mod imports;
pub(crate) mod inputs;
mod project;
pub(crate) mod reads;
mod selection;
pub(crate) mod stored;

pub use self::{
    archive::{Archive, Changes},
    error::BundleError,
    project::Project,
    reads::Strays,
    selection::stays_inside,
    stored::Bundle,
};
