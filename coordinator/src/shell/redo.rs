//! Dropping the stored outcomes that a submission wants computed again.

use std::sync::Arc;

use latentsweep_common::{Campaign, Environment, Key};
use latentsweep_store::Store;

use crate::{Coordinator, Result, queries::campaigns};

/// Which stored outcomes of its trials a submission replaces, beyond those of older numerics.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Redo {
    #[default]
    None,
    All,
    /// Those of programs that ran on another version of anything in this.
    OtherThan(Environment),
}

impl Coordinator {
    /// Hold the campaign's turn.
    pub(super) async fn drop_outcomes(&self, campaign: &Arc<Campaign>, redo: &Redo) -> Result<()> {
        if *redo == Redo::None {
            return Ok(());
        }
        let grid = campaigns::grid(Arc::clone(campaign), self.config.shard).await?;
        let mut keys: Vec<Key> = (0..grid.len()).map(|slot| grid.key(slot)).collect();
        if let Redo::OtherThan(environment) = redo {
            for some in std::mem::take(&mut keys).chunks(Store::RECORDS_AT_ONCE) {
                let records = self.store().sift_records(some).await?.sound;
                let others = records.iter().filter(|record| record.attachments.ran_elsewhere(environment));
                keys.extend(others.map(|record| record.trial.key()));
            }
        }
        self.writer.forget_trials(&keys).await?;
        let affected = self.scheduler().await?.forget_trials(&keys);
        for name in affected {
            let _turn = self.turns.try_take(&name);
            self.revive(&name).await?;
        }
        Ok(())
    }
}
