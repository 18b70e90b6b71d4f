//! Receiving a checkpoint or a dataset into the store, a chunk in memory at a time.

use latentsweep_proto::{CALL_DEADLINE, CHUNK_BYTES, Checksum, within};
use latentsweep_store::{Upload, Writer};
use tonic::Streaming;

use crate::{Error, Result};

/// An upload whose first message has been read.
pub(super) struct Incoming<'a, M> {
    pub(super) size: u64,
    pub(super) sha256: &'a [u8],
    pub(super) checksum: Checksum,
    pub(super) first: Vec<u8>,
    pub(super) rest: Streaming<M>,
    pub(super) data_of: fn(M) -> Vec<u8>,
}

impl<M> Incoming<'_, M> {
    /// Leaves nothing behind unless all of it arrives and matches its checksum.
    pub(super) async fn receive(self, writer: &Writer) -> Result<Upload> {
        let upload = writer.begin_upload().await?;
        let received = self.store(writer, upload).await;
        if received.is_err() {
            // If this fails too, the next claim of the store clears the chunks away.
            writer.abandon_upload(upload).await.ok();
        }
        received.map(|()| upload)
    }

    async fn store(mut self, writer: &Writer, upload: Upload) -> Result<()> {
        let (mut data, mut missing) = (self.first, self.size);
        for part in 0.. {
            if data.len() as u64 != missing.min(CHUNK_BYTES as u64) {
                return Err(Error::Invalid(format!(
                    "chunk {part} is short or long; all but the last have {CHUNK_BYTES} bytes"
                )));
            }
            missing -= data.len() as u64;
            self.checksum.update(&data);
            writer.add_chunk(upload, part, data).await?;
            if missing == 0 {
                break;
            }
            data = within(CALL_DEADLINE, self.rest.message()).await?.map(self.data_of).unwrap_or_default();
        }
        if self.checksum.finish() != self.sha256 {
            return Err(Error::Invalid("the upload does not match its SHA-256".into()));
        }
        Ok(())
    }
}
