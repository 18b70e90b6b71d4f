//! Long replies, which a task produces only as fast as the caller reads them.

use std::time::Duration;

use tokio::sync::{Semaphore, mpsc};
use tokio_stream::{Stream, StreamExt, wrappers::ReceiverStream};

use crate::{Error, Result};

/// How long a reply may go unread before it is given up.
pub(super) const UNREAD_LIMIT: Duration = Duration::from_secs(60);

/// A few replies may wait longer, for as long as their callers answer pings, so that `results | less` works.
static LONG_WAITS: Semaphore = Semaphore::const_new(8);

const HEARTBEAT: Duration = Duration::from_secs(1);

pub(super) struct Sender<T> {
    items: mpsc::Sender<Result<T>>,
    unread_limit: Duration,
}

impl<T> Sender<T> {
    /// Fails if the caller has left or has stopped reading.
    pub(super) async fn send(&self, item: T) -> Result<()> {
        let room = match tokio::time::timeout(self.unread_limit, self.items.reserve()).await {
            Ok(room) => room.ok(),
            Err(_) => match LONG_WAITS.try_acquire() {
                Ok(_waiting) => self.items.reserve().await.ok(),
                Err(_) => None,
            },
        };
        let unread = || Error::Unavailable(format!("the reply went unread for {:?}", self.unread_limit));
        room.map(|room| room.send(Ok(item))).ok_or_else(unread)
    }
}

/// The items that `produce` sends, and then its error if it fails, so that no short reply looks whole.
pub(super) fn stream<T, F>(produce: impl FnOnce(Sender<T>) -> F) -> ReceiverStream<Result<T>>
where
    T: Send + 'static,
    F: Future<Output = Result<()>> + Send + 'static,
{
    stream_with_limit(UNREAD_LIMIT, produce)
}

fn stream_with_limit<T, F>(
    unread_limit: Duration,
    produce: impl FnOnce(Sender<T>) -> F,
) -> ReceiverStream<Result<T>>
where
    T: Send + 'static,
    F: Future<Output = Result<()>> + Send + 'static,
{
    let (items, receiver) = mpsc::channel(2);
    let (caller, room_for_error) = (items.clone(), items.clone().try_reserve_owned());
    let producing = produce(Sender { items, unread_limit });
    tokio::spawn(async move {
        let produced = tokio::select! {
            produced = producing => produced,
            () = caller.closed() => return,
        };
        if let (Err(error), Ok(room)) = (produced, room_for_error) {
            room.send(Err(error));
        }
    });
    ReceiverStream::new(receiver)
}

/// Adds an empty message whenever the next one is slow to come, since callers give up on a silent stream.
pub(super) fn with_heartbeat<T: Default>(
    items: impl Stream<Item = Result<T>>,
) -> impl Stream<Item = Result<T>> {
    let mut beats = tokio::time::interval_at(tokio::time::Instant::now() + HEARTBEAT, HEARTBEAT);
    beats.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    items.timeout_repeating(beats).map(|item| item.unwrap_or_else(|_| Ok(T::default())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn all_but_a_few_unread_replies_end_with_an_error() {
        let (ended, mut endings) = mpsc::unbounded_channel();
        let count_to_three = |ended: mpsc::UnboundedSender<()>| {
            stream_with_limit(Duration::from_millis(1), async move |sender| {
                for number in 1..=3 {
                    sender.send(number).await.inspect_err(|_| ended.send(()).unwrap())?;
                }
                Ok(())
            })
        };
        let replies: Vec<_> = (0..10).map(|_| count_to_three(ended.clone())).collect();
        for _ in 0..2 {
            endings.recv().await;
        }
        let mut read = Vec::new();
        for reply in replies {
            read.push(reply.map(Result::ok).collect::<Vec<_>>().await);
        }
        read.sort();
        assert_eq!(read[..2], [[Some(1), None]; 2]);
        assert_eq!(read[2..], [[Some(1), Some(2), Some(3)]; 8]);
    }

    #[tokio::test]
    async fn a_slow_reply_has_a_heartbeat() {
        let silent = tokio_stream::pending::<Result<u8>>();
        assert_eq!(std::pin::pin!(with_heartbeat(silent)).next().await.unwrap().unwrap(), 0);
    }
}
