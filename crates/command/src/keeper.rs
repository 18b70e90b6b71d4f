//! The process that stands between us and the user's program, and clears up after both.
//!
//! It is this executable again, in a process group of its own, so it survives when we are killed. It shares the
//! program's standard input. When that pipe closes or the program exits, it kills all that the program started.

use std::{ffi::OsString, process::ExitCode};

/// The first argument of a keeper. Then come the folder to remove at the end, the program and its arguments.
pub const KEEPER_ARGUMENT: &str = "__keep";

/// The status with which shells, too, say that a program could not be started.
const CANNOT_START: u8 = 127;

/// Runs the program, and exits as it did. After signal N, the status is 128 + N.
pub fn keep(arguments: &[OsString]) -> ExitCode {
    let [folder, program, arguments @ ..] = arguments else { return ExitCode::from(CANNOT_START) };
    let status =
        system::supervise(std::process::Command::new(program).args(arguments)).unwrap_or_else(|error| {
            eprintln!("cannot start {program:?}: {error}");
            CANNOT_START
        });
    std::fs::remove_dir_all(folder).ok();
    ExitCode::from(status)
}

#[cfg(unix)]
mod system {
    use std::{
        io,
        os::{
            fd::AsFd,
            unix::process::{CommandExt, ExitStatusExt},
        },
        process::Command,
        thread,
        time::Duration,
    };

    use nix::{
        errno::Errno,
        poll::{PollFd, PollFlags, PollTimeout, poll},
        sys::signal::{Signal::SIGKILL, killpg},
        unistd::Pid,
    };

    /// How long a program has to exit by itself at the end of its input.
    const GRACE: Duration = Duration::from_millis(500);

    pub(super) fn supervise(command: &mut Command) -> io::Result<u8> {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let mut program = command.process_group(0).spawn()?;
        let group = Pid::from_raw(program.id().cast_signed());
        thread::spawn(move || {
            let input = io::stdin();
            let mut hang_up = [PollFd::new(input.as_fd(), PollFlags::POLLHUP)];
            while poll(&mut hang_up, PollTimeout::NONE) == Err(Errno::EINTR) {}
            thread::sleep(GRACE);
            killpg(group, SIGKILL).ok();
            // The program may have moved to another group.
            nix::sys::signal::kill(group, SIGKILL).ok();
        });
        let status = program.wait()?;
        killpg(group, SIGKILL).ok();
        #[cfg(target_os = "linux")]
        kill_orphans();
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }

    /// Processes that left the program's group become our children once their parents are gone.
    #[cfg(target_os = "linux")]
    fn kill_orphans() {
        use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};

        while let Ok(status) = waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            if status == WaitStatus::StillAlive {
                let Ok(processes) = std::fs::read_dir("/proc") else { return };
                for child in processes.filter_map(|entry| our_child(entry.ok()?.file_name().to_str()?)) {
                    nix::sys::signal::kill(child, SIGKILL).ok();
                }
                thread::sleep(Duration::from_millis(5));
            }
        }
    }

    #[cfg(target_os = "linux")]
    fn our_child(id: &str) -> Option<Pid> {
        let pid = Pid::from_raw(id.parse().ok()?);
        let status = std::fs::read(format!("/proc/{id}/status")).ok()?;
        String::from_utf8_lossy(&status)
            .contains(&format!("\nPPid:\t{}\n", std::process::id()))
            .then_some(pid)
    }
}

#[cfg(not(unix))]
mod system {
    pub(super) fn supervise(_: &mut std::process::Command) -> std::io::Result<u8> {
        Err(std::io::Error::other("commands run only on Linux and macOS"))
    }
}
