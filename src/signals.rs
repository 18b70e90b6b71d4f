//! Ctrl-C, SIGTERM, SIGHUP and the time limit.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use crate::{
    console::notice,
    exit::{Exit, Result},
};

/// The first signal asks the command to stop. A second Ctrl-C ends the process, which loses nothing stored.
pub(crate) struct Signals {
    pub(crate) stop: CancellationToken,
    was_ctrl_c: Arc<AtomicBool>,
}

impl Signals {
    pub(crate) fn listen() -> Result<Self> {
        let (stop, was_ctrl_c) = (CancellationToken::new(), Arc::new(AtomicBool::new(false)));
        let signals = Self { stop: stop.clone(), was_ctrl_c: Arc::clone(&was_ctrl_c) };
        let (mut interrupt, terminated) = streams().map_err(Exit::unfinished)?;
        tokio::spawn(async move {
            tokio::select! {
                _ = interrupt.recv() => was_ctrl_c.store(true, Ordering::SeqCst),
                () = terminated => {}
            }
            stop.cancel();
            interrupt.recv().await;
            std::process::exit(130);
        });
        Ok(signals)
    }

    /// Stops the command after `time`, as a signal would.
    pub(crate) fn stop_after(&self, time: Duration) {
        let (stop, alarm) = (self.stop.clone(), tokio::time::sleep(time));
        tokio::spawn(async move {
            if stop.run_until_cancelled(alarm).await.is_some() {
                notice("stopping, to keep within --max-time");
                stop.cancel();
            }
        });
    }

    /// Runs `work` unless a signal comes first.
    pub(crate) async fn interruptible<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.stop.run_until_cancelled(work).await.unwrap_or(Err(Exit::Interrupted))
    }

    /// How a service ends once stopped. SIGTERM is the ordinary way to end one, and so a success.
    pub(crate) fn service_ending(&self) -> Result {
        if self.was_ctrl_c.load(Ordering::SeqCst) { Err(Exit::Interrupted) } else { Ok(()) }
    }
}

/// Ctrl-C, and any other request to end.
#[cfg(unix)]
fn streams() -> std::io::Result<(tokio::signal::unix::Signal, impl Future<Output = ()>)> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(if ignores_hangup() { SignalKind::terminate() } else { SignalKind::hangup() })?;
    let terminated = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    };
    Ok((signal(SignalKind::interrupt())?, terminated))
}

/// `nohup` starts a command with SIGHUP ignored, which listening for it would undo.
#[cfg(unix)]
#[allow(unsafe_code, reason = "only `sigaction` tells how a signal is handled")]
fn ignores_hangup() -> bool {
    use nix::libc::{SIG_IGN, SIGHUP, sigaction};
    // SAFETY: All zeros is a valid `sigaction`, and with no new action the call only fills that in.
    unsafe {
        let mut action: sigaction = std::mem::zeroed();
        sigaction(SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == SIG_IGN
    }
}

#[cfg(windows)]
fn streams() -> std::io::Result<(tokio::signal::windows::CtrlC, impl Future<Output = ()>)> {
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok((tokio::signal::windows::ctrl_c()?, async move { close.recv().await.unwrap_or_default() }))
}
