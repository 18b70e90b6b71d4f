//! The process that stands between us and the user's program, and clears up after both.
//!
//! It is this executable again, in a session of its own, so it survives when we are killed. It shares the program's
//! standard input. When that pipe closes or the program exits, it kills all that the program started. It removes
//! the program's folder only once the pipe has closed, since until then we may want the files there.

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
    system::close_output();
    system::wait_for_hang_up();
    std::fs::remove_dir_all(folder).ok();
    ExitCode::from(status)
}

pub(crate) use system::kill_session;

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
        unistd::{self, Pid},
    };

    /// How long a program has to exit by itself at the end of its input.
    const GRACE: Duration = Duration::from_millis(500);
    const PAUSE: Duration = Duration::from_millis(5);

    pub(super) fn supervise(command: &mut Command) -> io::Result<u8> {
        // Ctrl-C is for the worker, which lets the program save first.
        unistd::setsid()?;
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let mut program = command.process_group(0).spawn()?;
        let group = Pid::from_raw(program.id().cast_signed());
        thread::spawn(move || {
            wait_for_hang_up();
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

    pub(super) fn wait_for_hang_up() {
        // macOS reports a hang-up only to those who also ask for input, which is the program's to read.
        let asked = if cfg!(target_os = "linux") { PollFlags::POLLHUP } else { PollFlags::POLLIN };
        let input = io::stdin();
        let mut watched = [PollFd::new(input.as_fd(), asked)];
        while matches!(poll(&mut watched, PollTimeout::NONE), Ok(_) | Err(Errno::EINTR))
            && watched[0].revents().is_none_or(|events| (events - PollFlags::POLLIN).is_empty())
        {
            thread::sleep(GRACE / 10);
        }
    }

    /// The end of its output tells the worker that the program is gone.
    pub(super) fn close_output() {
        if let Ok(nothing) = std::fs::File::create("/dev/null") {
            unistd::dup2_stdout(&nothing).and_then(|()| unistd::dup2_stderr(&nothing)).ok();
        }
    }

    /// Does the work of a keeper that was itself killed. Only Linux can list the processes of its session.
    pub(crate) fn kill_session(keeper: u32) {
        const SESSION: usize = 3;
        while kill_where(SESSION, keeper) > 0 {
            thread::sleep(PAUSE);
        }
    }

    /// Processes that left the program's group become our children once their parents are gone.
    #[cfg(target_os = "linux")]
    fn kill_orphans() {
        use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
        const PARENT: usize = 1;

        while let Ok(status) = waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            if status == WaitStatus::StillAlive {
                kill_where(PARENT, std::process::id());
                thread::sleep(PAUSE);
            }
        }
    }

    /// Kills and counts the living processes that have `id` in that `field` after their name in /proc/N/stat.
    fn kill_where(field: usize, id: u32) -> usize {
        let chosen = |entry: std::fs::DirEntry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
            let stat = String::from_utf8_lossy(&std::fs::read(entry.path().join("stat")).ok()?).into_owned();
            let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
            (fields[0] != "Z" && fields.get(field)?.parse() == Ok(id)).then_some(pid)
        };
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        processes.filter_map(chosen).filter(|&pid| nix::sys::signal::kill(pid, SIGKILL).is_ok()).count()
    }
}

#[cfg(not(unix))]
mod system {
    pub(super) fn supervise(_: &mut std::process::Command) -> std::io::Result<u8> {
        Err(std::io::Error::other("commands run only on Linux and macOS"))
    }

    pub(super) fn wait_for_hang_up() {}

    pub(super) fn close_output() {}

    pub(crate) fn kill_session(_: u32) {}
}
