//! The names that a user may give to a param or a metric, each of which becomes a column.

const MAX_USER_NAME_CHARS: usize = 64;

pub(crate) const MAX_PARAMS: usize = 100;

/// The keys of a campaign that are no part of a cell.
pub(crate) const SETTINGS: &[&str] = &[
    "name",
    "seeds",
    "seed",
    "precision",
    "max_seeds",
    "tune",
    "tune_seeds",
    "boundary",
    "priority",
    "target_accuracy",
    "zip",
    "exclude",
    "sweep",
    "params",
];

/// The built-in keys that stand beside a user's params.
const BESIDE_PARAMS: &[&str] = &["trainer", "command", "threshold", "resolution", "max_samples"];

/// The columns of rows that come from no parameter and no metric.
pub const RESULT_COLUMNS: &[&str] = &[
    "sweep",
    "seed",
    "status",
    "samples",
    "samples_before",
    "loss",
    "last_loss",
    "planned",
    "n",
    "reached",
    "diverged",
    "mean",
    "mean_lo",
    "mean_hi",
    "median",
    "median_lo",
    "median_hi",
    "median_coverage",
    "ert",
    "bayes_loss",
    "commonest_accuracy",
    "stopped",
    "tuned",
    "size_needed",
    "size_needed_lo",
    "size_needed_hi",
    "size_status",
    "seconds",
    "host",
    "version",
    "device",
];

/// Whether a campaign of a program has a key of that name, besides any param.
pub(crate) fn is_setting(name: &str) -> bool {
    SETTINGS.contains(&name) || BESIDE_PARAMS.contains(&name)
}

/// Whether rows have a column of that name already, so that a param or a metric needs another.
pub fn is_column(name: &str) -> bool {
    RESULT_COLUMNS.contains(&name) || BESIDE_PARAMS.contains(&name)
}

/// The error suits "the param `name` …", and a metric too.
pub(crate) fn check_user_name(name: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./@".contains(c);
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || !name.chars().all(is_plain) {
        Err("must start with a letter, and hold only letters, digits and _ - . / @".to_owned())
    } else if name.chars().count() > MAX_USER_NAME_CHARS {
        Err(format!("has a name of more than {MAX_USER_NAME_CHARS} characters"))
    } else if name == "seed" {
        Err("is named like the trial's own seed, and needs another name".to_owned())
    } else {
        Ok(())
    }
}

/// The one spelling of a key that may be typed in several ways.
pub(crate) fn standard_key(key: &str) -> String {
    match key.trim().to_lowercase().replace('-', "_") {
        key if key == "δ" => "delta".to_owned(),
        key => key,
    }
}
