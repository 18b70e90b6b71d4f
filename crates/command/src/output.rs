//! Reads what a child prints, in bounded memory, and sorts it into messages and a log.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    sync::mpsc,
};

use crate::message::Message;

const MARK: &[u8] = b"@latentsweep ";
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const KEPT_LOG_BYTES: usize = 16 << 10;
const MAX_WARNINGS: usize = 10;

/// Between two messages a child may print this much, and [`ALLOWED_BYTES_A_SECOND`] more as time passes.
const ALLOWED_BYTES: u64 = 16 << 20;
const ALLOWED_BYTES_A_SECOND: u64 = 64 << 10;
/// A short line counts as this long, since a flood of them costs as much time.
const LEAST_LINE_BYTES: usize = 32;

/// A message, or what the child did wrong.
pub(crate) type Heard = Result<Message, String>;

#[derive(Clone)]
pub(crate) struct Log(Arc<Mutex<State>>);

struct State {
    end: VecDeque<u8>,
    warnings: Vec<String>,
    last_message: Instant,
    printed_since: u64,
}

/// Reads both streams until they close, which then closes the receiver.
pub(crate) fn listen(
    output: impl AsyncRead + Send + Unpin + 'static,
    errors: impl AsyncRead + Send + Unpin + 'static,
) -> (mpsc::Receiver<Heard>, Log) {
    let state =
        State { end: VecDeque::new(), warnings: Vec::new(), last_message: Instant::now(), printed_since: 0 };
    let (log, (sender, receiver)) = (Log(Arc::new(Mutex::new(state))), mpsc::channel(1));
    tokio::spawn(read(output, true, log.clone(), sender.clone()));
    tokio::spawn(read(errors, false, log.clone(), sender));
    (receiver, log)
}

async fn read(stream: impl AsyncRead + Unpin, has_messages: bool, log: Log, sender: mpsc::Sender<Heard>) {
    let (mut stream, mut piece, mut is_line_start) = (BufReader::new(stream), Vec::new(), true);
    while let Ok(1..) = (&mut stream).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut piece).await {
        let message = piece.strip_prefix(MARK).filter(|_| has_messages && is_line_start);
        is_line_start = piece.ends_with(b"\n");
        let heard = match message {
            Some(_) if !is_line_start && piece.len() == MAX_MESSAGE_BYTES => {
                Some(Err(format!("sent a message of more than {} KiB", MAX_MESSAGE_BYTES >> 10)))
            }
            Some(message) => log.hear(Message::parse(message), piece.len()),
            None => log.add(&piece).err().map(Err),
        };
        if let Some(heard) = heard {
            // With nobody listening, the rest is still read, so that the child can print its way to its exit.
            sender.send(heard).await.ok();
        }
        piece.clear();
    }
}

impl Log {
    /// The end of what was printed since the last call.
    pub(crate) fn take(&self) -> String {
        String::from_utf8_lossy(std::mem::take(&mut self.lock().end).make_contiguous()).trim().to_owned()
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.lock().warnings)
    }

    /// Keeps a warning, and passes on anything else.
    fn hear(&self, heard: Heard, bytes: usize) -> Option<Heard> {
        let mut state = self.lock();
        let Ok(Message::Warning(warning)) = heard else {
            (state.last_message, state.printed_since) = (Instant::now(), 0);
            return Some(heard);
        };
        if state.warnings.len() < MAX_WARNINGS {
            state.warnings.push(warning);
        }
        state.charge(bytes).err().map(Err)
    }

    fn add(&self, piece: &[u8]) -> Result<(), String> {
        let mut state = self.lock();
        // Each message comes after a newline, and those would crowd out the log.
        if piece != b"\n" || state.end.back().is_some_and(|&last| last != b'\n') {
            state.end.extend(piece);
            let excess = state.end.len().saturating_sub(KEPT_LOG_BYTES);
            state.end.drain(..excess);
        }
        state.charge(piece.len())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn charge(&mut self, bytes: usize) -> Result<(), String> {
        self.printed_since += bytes.max(LEAST_LINE_BYTES) as u64;
        if self.printed_since
            <= ALLOWED_BYTES + ALLOWED_BYTES_A_SECOND * self.last_message.elapsed().as_secs()
        {
            return Ok(());
        }
        Err(format!("prints without end: more than {} MiB, and no message", ALLOWED_BYTES >> 20))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    async fn heard(output: String, errors: &'static str) -> (Vec<Heard>, Log) {
        let (mut receiver, log) = listen(Cursor::new(output), errors.as_bytes());
        let mut all = Vec::new();
        while let Some(heard) = receiver.recv().await {
            all.push(heard);
        }
        (all, log)
    }

    #[tokio::test]
    async fn only_marked_lines_of_the_standard_output_are_messages() {
        let ready = "@latentsweep {\"ready\": true}\n";
        let output = format!("a\n\n{ready}b {ready}@latentsweep {{\"warning\": \"w\"}}\n");
        let (all, log) = heard(output, "").await;
        assert_eq!((all, log.take_warnings()), (vec![Ok(Message::Ready)], vec!["w".to_owned()]));
        assert_eq!(log.take(), format!("a\nb {}", ready.trim()));
        assert_eq!(heard(String::new(), ready).await.0, []);
    }

    #[tokio::test]
    async fn a_long_line_is_no_message_wherever_it_is_cut() {
        let line = format!("{}@latentsweep {{\"ready\": true}}\n", "x".repeat(MAX_MESSAGE_BYTES));
        let (all, log) = heard(line, "").await;
        assert_eq!(all, []);
        assert!(log.take().len() <= KEPT_LOG_BYTES);
    }
}
