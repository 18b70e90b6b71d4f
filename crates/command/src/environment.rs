//! The environment of a child: ours, without our secrets, and with its own threads, GPUs and folders.

use std::{env, ffi::OsString, path::Path};

use latentsweep_common::Command;

/// What the usual numerical libraries read to size their pools.
const THREAD_VARIABLES: [&str; 6] = [
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
];

const SECRETS: [&str; 5] =
    ["LATENTSWEEP_TOKEN", "LATENTSWEEP_TOKEN_FILE", "PGPASSWORD", "PGPASSFILE", "PGSSLPASSWORD"];

/// `gpus` is the value of `CUDA_VISIBLE_DEVICES`, and `None` keeps ours. `root` is the child's private folder.
pub(crate) fn environment(
    command: &Command,
    gpus: Option<&str>,
    binary: &Path,
    root: &Path,
) -> Vec<(OsString, OsString)> {
    let mut variables = without_secrets(env::vars_os().collect());
    variables.extend(THREAD_VARIABLES.map(|name| (name.into(), command.threads.to_string().into())));
    variables.extend(gpus.map(|gpus| ("CUDA_VISIBLE_DEVICES".into(), gpus.into())));
    variables.push(("LATENTSWEEP_BINARY".into(), binary.into()));
    variables.push(("LATENTSWEEP_PROCESS".into(), if command.reuse { "reused" } else { "fresh" }.into()));
    variables.push(("TMPDIR".into(), root.join("tmp").into()));
    let given = env::var_os("PYTHONPATH").filter(|path| !path.is_empty());
    let path = [root.join("watch").into_os_string()].into_iter().chain(given).collect::<Vec<_>>();
    variables.push(("PYTHONPATH".into(), path.join(":".as_ref())));
    // Output that Python held back would be missing from the log of a program that is killed.
    variables.push(("PYTHONUNBUFFERED".into(), "1".into()));
    variables
}

/// A child has no business with our coordinator or store, and a secret may have been copied to another name.
fn without_secrets(mut variables: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    let secrets = variables
        .iter()
        .filter(|(name, value)| SECRETS.iter().any(|secret| name == secret) && !value.is_empty());
    let secrets: Vec<_> = secrets.map(|(_, value)| value.clone()).collect();
    variables.retain(|(name, value)| {
        let (name, text) = (name.to_string_lossy(), value.to_string_lossy());
        let is_ours = name.starts_with("LATENTSWEEP_") && name != "LATENTSWEEP_SIMD";
        let is_database = text.starts_with("postgres://") || text.starts_with("postgresql://");
        !(is_ours || is_database || secrets.contains(value))
    });
    variables
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_token_or_password_is_passed_on() {
        let variables = [
            ("LATENTSWEEP_TOKEN", "s3cret"),
            ("COPY", "s3cret"),
            ("PGPASSWORD", "other"),
            ("LATENTSWEEP_STORE", "host=db"),
            ("DATABASE_URL", "postgresql://user:word@db"),
            ("PATH", "/bin"),
        ];
        let kept = without_secrets(variables.map(|(name, value)| (name.into(), value.into())).into());
        assert_eq!(kept, [("PATH".into(), "/bin".into())]);
    }
}
