//! `schema`: prints the JSON Schema of campaign files.

use latentsweep_common::campaign_schema;

use crate::{console::print_json, exit::Result};

pub(crate) fn execute() -> Result {
    print_json(&campaign_schema())
}
