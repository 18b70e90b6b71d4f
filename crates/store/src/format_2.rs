//! Format 2 and earlier, under which a campaign that left out some keys meant other trials than it would today.
//!
//! Readers write the earlier defaults into each source that they read. The first writer stores them that way.

use latentsweep_common::StoredCampaign;

use crate::{Place, Result, campaigns, connection::Connection, submissions};

/// Does the part of the third migration that SQL cannot. What is damaged stays as it is.
pub(crate) async fn carry_over(connection: &mut Connection) -> Result<()> {
    for old in campaigns::sound(connection).await? {
        let source = old.source.clone().with_earlier_defaults();
        if source != old.source {
            campaigns::upsert(connection, &StoredCampaign { source, ..old }).await?;
        }
    }
    for past in submissions::recorded(connection, None, "number").await? {
        let Some(old) = past.source else { continue };
        let source = old.clone().with_earlier_defaults();
        if source != old {
            submissions::delete(connection, &past.name, past.number).await?;
            let place = Place { number: past.number, submitted_at: past.submitted_at };
            submissions::insert(connection, &past.name, place, &source).await?;
        }
    }
    Ok(())
}
