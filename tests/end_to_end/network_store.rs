//! A SQLite store on a network file system: sshfs, joined to an SFTP server by a pipe.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
    process::Command,
};

use crate::support::{Lab, Process, SMALL};

/// The lab's `server` folder, mounted as `disk` for as long as this lives.
struct Share(PathBuf);

impl Share {
    fn new(lab: &Lab) -> Self {
        for folder in ["server", "disk"] {
            fs::create_dir(lab.path(folder)).unwrap();
        }
        lab.write("serve", "#!/bin/sh\nexec /usr/lib/openssh/sftp-server\n");
        fs::set_permissions(lab.path("serve"), fs::Permissions::from_mode(0o700)).unwrap();
        let mut sshfs = Command::new("sshfs");
        sshfs.arg(format!("-ossh_command={}", lab.path("serve").display()));
        sshfs.arg(format!("localhost:{}", lab.path("server").display())).arg(lab.path("disk"));
        Process::spawn(&mut sshfs).finish().exited(0);
        Self(lab.path("disk"))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        Command::new("umount").arg("--lazy").arg(&self.0).status().ok();
    }
}

#[test]
#[ignore = "needs root and sshfs"]
fn it_can_be_read_and_backed_up_to_but_is_written_only_on_request() {
    let lab = Lab::new();
    let _share = Share::new(&lab);
    let rows = lab.ok(&format!("run {SMALL}")).stdout;
    symlink("disk/new.db", lab.path("link.db")).unwrap();
    for store in ["disk/new.db", "disk/new/folder/new.db", "link.db"] {
        for command in ["run d=30", "coordinator --listen 127.0.0.1:0", "merge latentsweep.db"] {
            lab.run(&format!("{command} --store {store}")).exited(2).says("network file system (sshfs)");
        }
    }
    assert_eq!(fs::read_dir(lab.path("server")).unwrap().count(), 0);

    lab.ok("backup disk/backup.db");
    fs::copy(lab.path("latentsweep.db"), lab.path("disk/copy.db")).unwrap();
    for name in ["backup.db", "copy.db"] {
        lab.ok(&format!("merge disk/{name} --store merged-{name}"));
        lab.ok(&format!("backup restored-{name} --store disk/{name}"));
        for prefix in ["disk/", "merged-", "restored-"] {
            assert_eq!(lab.ok(&format!("results adhoc --store {prefix}{name}")).stdout, rows);
        }
    }

    let allowing = |value| {
        let mut run = lab.command(&format!("run {SMALL} --store disk/new.db"));
        Process::spawn(run.env("LATENTSWEEP_ALLOW_NETWORK_STORE", value)).finish()
    };
    allowing("0").exited(2).says("LATENTSWEEP_ALLOW_NETWORK_STORE=1");
    assert_eq!(allowing("1").exited(0).stdout, rows);
}
