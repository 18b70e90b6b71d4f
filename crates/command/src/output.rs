//! Reads what a child prints, in bounded memory, and sorts it into messages and a log.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use latentsweep_common::Environment;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    sync::mpsc,
};

use crate::message::{Message, Note};

const MARK: &[u8] = b"@latentsweep ";
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const KEPT_LOG_BYTES: usize = 64 << 10;
const MAX_VERSIONS: usize = 500;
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
    /// Whether the last line is a frame of a progress bar, which the next frame replaces.
    ends_in_frame: bool,
    ends_in_return: bool,
    notes: Notes,
    last_message: Instant,
    printed_since: u64,
}

/// What the program has said without being asked.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) warnings: Vec<String>,
    pub(crate) environment: Environment,
    pub(crate) finishes: bool,
}

/// Reads both streams until they close, which then closes the receiver.
pub(crate) fn listen(
    output: impl AsyncRead + Send + Unpin + 'static,
    errors: impl AsyncRead + Send + Unpin + 'static,
) -> (mpsc::Receiver<Heard>, Log) {
    let (end, ends_in_frame, ends_in_return, notes) = Default::default();
    let state =
        State { end, ends_in_frame, ends_in_return, notes, last_message: Instant::now(), printed_since: 0 };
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
    /// The end of what was printed since the last [`Self::clear`].
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(self.lock().end.make_contiguous()).trim().to_owned()
    }

    /// Makes it ready for another trial.
    pub(crate) fn clear(&self) {
        let mut state = self.lock();
        (state.end, state.ends_in_frame, state.notes.finishes) = Default::default();
    }

    pub(crate) fn notes<T>(&self, read: impl FnOnce(&mut Notes) -> T) -> T {
        read(&mut self.lock().notes)
    }

    /// Keeps a note, and passes on anything else.
    fn hear(&self, heard: Heard, bytes: usize) -> Option<Heard> {
        let mut state = self.lock();
        // The line break after that return was the one that comes before each message.
        state.ends_in_frame |= state.ends_in_return;
        let notes = &mut state.notes;
        match heard {
            Ok(Message::Note(Note::Warning(warning))) if notes.warnings.len() < MAX_WARNINGS => {
                notes.warnings.push(warning);
            }
            Ok(Message::Note(Note::Warning(_))) => {}
            Ok(Message::Note(Note::Environment(versions))) => {
                notes.environment = versions.into_iter().take(MAX_VERSIONS).collect();
            }
            Ok(Message::Note(Note::Finishes)) => notes.finishes = true,
            _ => {
                (state.last_message, state.printed_since) = (Instant::now(), 0);
                return Some(heard);
            }
        }
        state.charge(bytes).err().map(Err)
    }

    fn add(&self, piece: &[u8]) -> Result<(), String> {
        let mut state = self.lock();
        // Each message comes after a newline, and those would crowd out the log.
        if piece != b"\n" || state.end.back().is_some_and(|&last| last != b'\n') {
            state.print(piece);
        }
        state.charge(piece.len())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Keeps of a line what a terminal would show, which is the text after its last carriage return.
    fn print(&mut self, piece: &[u8]) {
        let line = piece.strip_suffix(b"\n").unwrap_or(piece);
        let shown = line.rsplit(|&byte| byte == b'\r').find(|frame| !frame.is_empty()).unwrap_or_default();
        if self.ends_in_frame && line.contains(&b'\r') {
            self.end.pop_back();
            let start = self.end.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
            self.end.truncate(start);
        }
        self.ends_in_return = line.ends_with(b"\r");
        self.ends_in_frame = line.len() > shown.len() + usize::from(self.ends_in_return);
        self.end.extend(shown.iter().chain(&piece[line.len()..]));
        self.end.drain(..self.end.len().saturating_sub(KEPT_LOG_BYTES));
    }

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
        assert_eq!(
            (all, log.notes(|notes| notes.warnings.clone())),
            (vec![Ok(Message::Ready)], vec!["w".to_owned()])
        );
        assert_eq!(log.text(), format!("a\nb {}", ready.trim()));
        assert_eq!(heard(String::new(), ready).await.0, []);
    }

    #[tokio::test]
    async fn a_progress_bar_leaves_only_its_last_frame() {
        let report = "\n@latentsweep {\"ready\": true}\n";
        for bar in [format!("\r1%\r2%{report}\r3%{report}\r4%\n"), format!("1%\r{report}2%\r{report}4%\r\n")]
        {
            let (_, log) = heard(format!("one\r\ntwo\r\nstart\n{bar}done\n"), "").await;
            assert_eq!(log.text(), "one\ntwo\nstart\n4%\ndone");
        }
    }

    #[tokio::test]
    async fn a_long_line_is_no_message_wherever_it_is_cut() {
        let line = format!("{}@latentsweep {{\"ready\": true}}\n", "x".repeat(MAX_MESSAGE_BYTES));
        let (all, log) = heard(line, "").await;
        assert_eq!(all, []);
        assert!(log.text().len() <= KEPT_LOG_BYTES);
    }
}
