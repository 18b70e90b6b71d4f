//! Which sweeps and cells of a campaign a command is about.

use latentsweep_statistics::{Filter, Selection};

#[derive(clap::Args)]
pub(crate) struct SelectionArgs {
    /// Use this sweep only
    #[arg(long, value_name = "NAME")]
    sweep: Option<String>,
    /// Keep the cells that have one of these values. It may be repeated
    #[arg(long = "where", value_name = "KEY=A,B", value_parser = filter)]
    filters: Vec<Filter>,
}

impl SelectionArgs {
    pub(crate) fn selection(&self) -> Selection {
        Selection { sweep: self.sweep.clone(), filters: self.filters.clone() }
    }
}

/// Reads `KEY=A,B`. Commas within brackets are part of a value.
pub(crate) fn filter(text: &str) -> Result<Filter, &'static str> {
    let (key, values) = text.split_once('=').ok_or("expected a key and its values, such as d=300,600")?;
    Ok(Filter { key: key.trim().to_owned(), values: split_values(values) })
}

/// Splits a list of values at the commas outside brackets.
fn split_values(values: &str) -> Vec<String> {
    let mut depth = 0_isize;
    let is_separator = |character| {
        depth += isize::from("([{".contains(character)) - isize::from(")]}".contains(character));
        character == ',' && depth == 0
    };
    values.split(is_separator).map(str::to_owned).collect()
}
