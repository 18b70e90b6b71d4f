//! Imports from small files, as a user's recipe would.

mod encoding;
mod formats;
mod ids;
mod labels;
mod malformed;
mod ordinary;
mod preparation;
mod recipes;
mod reference;
mod support;
mod suspects;
mod tables;
