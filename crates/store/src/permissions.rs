//! Who may read a store's files. SQLite gives its own side files the mode of the store.

use std::{fs, io, path::Path};

/// Creates an empty file for its owner alone, unless the file exists.
pub(crate) fn create_private(path: &Path) -> io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Opens `file` to whoever may use `store`. Where that is refused, the file stays as it was.
pub(crate) fn share_like(store: &Path, file: &Path) {
    #[cfg(unix)]
    if let Ok(store) = store.metadata() {
        use std::os::unix::fs::PermissionsExt;
        let mode = store.permissions().mode() & 0o066 | 0o600;
        fs::set_permissions(file, fs::Permissions::from_mode(mode)).ok();
    }
}

/// Earlier releases made a store that anyone could read. Any other mode was its owner's choice, and stays.
pub(crate) fn narrow_earlier_default(store: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let is_default = store.metadata().is_ok_and(|store| store.permissions().mode() & 0o777 == 0o644);
        if is_default && fs::set_permissions(store, fs::Permissions::from_mode(0o600)).is_ok() {
            for side in ["-wal", "-shm", ".lock"] {
                share_like(store, &crate::location::beside(store, side));
            }
        }
    }
}
