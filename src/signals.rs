//! Ctrl-C, SIGTERM and the time limit.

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
        let (mut interrupt, mut terminate) = streams().map_err(Exit::unfinished)?;
        tokio::spawn(async move {
            tokio::select! {
                _ = interrupt.recv() => was_ctrl_c.store(true, Ordering::SeqCst),
                _ = terminate.recv() => {}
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

#[cfg(unix)]
fn streams() -> std::io::Result<(tokio::signal::unix::Signal, tokio::signal::unix::Signal)> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
}

#[cfg(windows)]
fn streams() -> std::io::Result<(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlClose)> {
    Ok((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?))
}
