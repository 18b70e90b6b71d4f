//! Changes to one campaign take turns, while those to different campaigns go on side by side.

use std::collections::HashSet;

use tokio::sync::watch;

/// The names of the campaigns that are being changed.
#[derive(Default)]
pub(super) struct Turns(watch::Sender<HashSet<String>>);

/// The sole right to change a campaign, until it is dropped.
pub(super) struct Turn<'a> {
    turns: &'a Turns,
    pub(super) name: String,
}

impl Turns {
    pub(super) async fn take(&self, name: &str) -> Turn<'_> {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(turn) = self.try_take(name) {
                return turn;
            }
            changes.changed().await.ok();
        }
    }

    pub(super) fn try_take(&self, name: &str) -> Option<Turn<'_>> {
        let is_taken = self.0.send_if_modified(|busy| busy.insert(name.to_owned()));
        is_taken.then(|| Turn { turns: self, name: name.to_owned() })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.0.send_if_modified(|busy| busy.remove(&self.name));
    }
}
