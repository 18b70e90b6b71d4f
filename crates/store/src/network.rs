//! Telling whether a SQLite store is on a network file system, where its locks and shared memory do not hold.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use nix::sys::{
    stat::{major, minor},
    statfs::statfs,
};

use crate::location::beside;

/// By the `f_type` that `statfs` gives.
const KERNEL_TYPES: [(u32, &str); 12] = [
    (0x0000_6969, "NFS"),
    (0x0bd0_0bd0, "Lustre"),
    (0x4750_4653, "GPFS"),
    (0x1983_0326, "BeeGFS"),
    (0xff53_4d42, "CIFS"),
    (0xfe53_4d42, "SMB"),
    (0x0000_517b, "SMB"),
    (0x00c3_6400, "CephFS"),
    (0x0102_1997, "9p"),
    (0x5346_414f, "AFS"),
    (0x6b41_4653, "AFS"),
    (0xaad7_aaea, "PanFS"),
];

/// Local and remote FUSE file systems share this type, and differ only in the name that they are mounted under.
const FUSE: u32 = 0x6573_5546;
const FUSE_NAMES: [&str; 8] =
    ["ceph-fuse", "daos", "gcsfuse", "glusterfs", "juicefs", "rclone", "s3fs", "sshfs"];

/// The kind of network file system that holds `store`, or would if it were created.
pub(crate) fn file_system(store: &Path) -> Option<&'static str> {
    let target = std::path::absolute(beside(store, "")).ok()?;
    let existing = target.ancestors().find(|path| path.exists())?;
    // The type is 32 bits wide, in a field whose width and sign vary with the platform.
    let kind = statfs(existing).ok()?.filesystem_type().0 as u32;
    if kind == FUSE {
        let device = existing.metadata().ok()?.dev();
        let mounts = fs::read("/proc/self/mountinfo").ok()?;
        by_mount(&String::from_utf8_lossy(&mounts), &format!("{}:{}", major(device), minor(device)))
    } else {
        by_type(kind)
    }
}

fn by_type(kind: u32) -> Option<&'static str> {
    KERNEL_TYPES.iter().find(|(known, _)| *known == kind).map(|(_, name)| *name)
}

fn by_mount(mountinfo: &str, device: &str) -> Option<&'static str> {
    let mount = mountinfo.lines().find(|line| line.split(' ').nth(2) == Some(device))?;
    let kind = mount.split_once(" - ")?.1.split(' ').next()?.strip_prefix("fuse.")?;
    FUSE_NAMES.into_iter().find(|name| *name == kind)
}

#[cfg(test)]
mod tests {
    use nix::sys::statfs::{BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, FsType, NFS_SUPER_MAGIC, TMPFS_MAGIC};

    use super::*;

    #[test]
    fn network_types_are_told_from_local_ones() {
        let name = |kind: FsType| by_type(kind.0 as u32);
        assert_eq!(name(NFS_SUPER_MAGIC), Some("NFS"));
        assert_eq!(by_type(u32::from_be_bytes(*b"GPFS")), Some("GPFS"));
        assert_eq!(by_type(u32::from_be_bytes(*b"\xffSMB")), Some("CIFS"));
        assert_eq!([EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC].map(name), [None; 3]);
    }

    #[test]
    fn a_fuse_mount_is_judged_by_its_own_line() {
        let mounts = "\
            40 1 0:51 / /mnt/a\\040-\\040b rw shared:1 master:2 - fuse.sshfs host:/ rw\n\
            41 1 0:5 / /mnt/fuse.sshfs rw - fuse.gocryptfs sshfs rw\n\
            42 1 0:52 / /mnt/cut";
        let found = ["0:51", "0:5", "0:52", "0:53"].map(|device| by_mount(mounts, device));
        assert_eq!(found, [Some("sshfs"), None, None, None]);
    }
}
