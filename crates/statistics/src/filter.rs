//! A part of a campaign, as the user named it.

/// A part of a campaign, as `--sweep` and `--where` give it. The default is the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub sweep: Option<String>,
    /// A cell must pass them all.
    pub filters: Vec<Filter>,
}

/// A key and some of its values, as they were typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub key: String,
    pub values: Vec<String>,
}
