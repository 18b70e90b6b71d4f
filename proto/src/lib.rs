//! The `latentsweep.v1` protocol, and the one way to connect to a coordinator.
//!
//! [`v1`] has the generated messages, clients and servers. A [`Connector`] holds a coordinator's addresses and its
//! [`Token`], and makes the [`Connection`] that every client takes. A call gets its deadline from [`within`], and is
//! repeated after a [`Backoff`] if its failure [`is_transient`].
//!
//! ```no_run
//! use latentsweep_proto::{CALL_DEADLINE, Connector, Token, v1, within};
//!
//! # async fn list(token: Token) -> Result<(), Box<dyn std::error::Error>> {
//! let connection = Connector::new("localhost:7411", Some(token), None)?.connect().await?;
//! let mut client = v1::datasets_client::DatasetsClient::new(connection);
//! let reply = within(CALL_DEADLINE, client.list_datasets(v1::ListDatasetsRequest {})).await?;
//! println!("{:?}", reply.into_inner().datasets);
//! # Ok(())
//! # }
//! ```

mod backoff;
mod calls;
mod capacity;
mod checksum;
mod connect;
mod outcome;
mod paging;
mod proof;
mod token;
mod transfers;

pub use backoff::Backoff;
pub use calls::{CALL_DEADLINE, describe, is_transient, upload_deadline, within};
pub use capacity::MAX_GPUS;
pub use checksum::Checksum;
pub use connect::{Connection, Connector, ConnectorError};
pub use outcome::outcomes_in_one_request;
pub use paging::pages;
pub use proof::{CHALLENGE_HEADER, Identity, PROOF_HEADER};
pub use token::{Token, TokenError};
pub use transfers::{download_dataset, upload_checkpoint, upload_dataset};

/// The generated messages, clients and servers.
pub mod v1 {
    tonic::include_proto!("latentsweep.v1");
}

/// The encoded descriptors that gRPC reflection serves.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// Raised when the messages change. A worker must have the same as its coordinator, and be of the same release.
pub const PROTOCOL: u32 = 2;

/// The most data in one chunk of a checkpoint, a dataset or results.
pub const CHUNK_BYTES: usize = 1 << 20;

/// The most trials that one worker may hold, and the most outcomes in one request.
pub const MAX_HOLDINGS: usize = 8192;

/// The most learning curves in one request, which keeps the longest within a message.
pub const MAX_CURVES: usize = 64;

/// The most bytes in a host name, version or similar label.
pub const MAX_LABEL_BYTES: usize = 255;

/// The most bytes that are kept of the reason for a crash.
pub const MAX_REASON_BYTES: usize = 1024;

/// The most bytes that are kept of the log of a trial that crashed.
pub const MAX_LOG_BYTES: usize = 4096;

/// The end of a log, at most [`MAX_LOG_BYTES`] of it, with each line made safe to print.
pub fn end_of_log(log: &str) -> String {
    fn end(text: &str) -> &str {
        &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_LOG_BYTES))..]
    }
    let lines: Vec<_> = end(log.trim_end()).lines().map(latentsweep_common::printable).collect();
    end(&lines.join("\n")).to_owned()
}

/// Makes text from a peer safe to log and to print: one line of at most `limit` bytes.
pub fn one_line(text: &str, limit: usize) -> String {
    let mut line = latentsweep_common::printable(&text[..text.floor_char_boundary(limit)].replace('\n', " "));
    line.truncate(line.floor_char_boundary(limit));
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_peers_text_becomes_one_short_line() {
        assert_eq!(super::one_line("a\n\u{1b}[2Jδδ", 11), "a \u{fffd}[2Jδ");
    }

    #[test]
    fn a_log_keeps_its_last_lines_and_no_escapes() {
        let kept = super::end_of_log(&format!("{}\n\u{1b}[2J\r\nValueError\n", "δ".repeat(5000)));
        assert!(kept.ends_with("δ\n\u{fffd}[2J\nValueError") && kept.len() <= super::MAX_LOG_BYTES);
    }
}
