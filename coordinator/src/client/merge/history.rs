//! Joining the history of another store's campaign to that of a coordinator's.

use std::collections::BTreeMap;

use latentsweep_common::{NUMERICS, Source, StoredCampaign};
use latentsweep_store::{PastSubmission, Place};

use crate::{Client, Error, Restoration, Result, Submission};

/// The sound submissions of a campaign by their numbers, each with its date.
type History = BTreeMap<u64, (Option<u64>, Source)>;

/// Adds the submissions that are missing, under NAME, or else under NAME-2 and so on. Returns that name if it is new.
pub(super) async fn copy(
    stored: &StoredCampaign,
    submissions: Vec<PastSubmission>,
    destination: &mut Client,
) -> Result<Option<String>> {
    let latest = PastSubmission::latest_number(&submissions);
    let mut original = history(submissions);
    original.entry(latest).or_insert_with(|| (None, stored.source.clone()));
    let (mut name, mut offered, mut copies) = (stored.name.clone(), original.clone(), 1);
    let held = loop {
        let held = match destination.history(Some(&name)).await {
            Err(Error::NotFound(_)) => break Vec::new(),
            held => held?,
        };
        let sound = history(held.clone());
        if is_same_campaign(&offered, &sound) {
            break held;
        }
        if offered.values().all(|(_, source)| sound.values().any(|(_, other)| is_same(source, other))) {
            return Ok(None);
        }
        copies += 1;
        name = format!("{}-{copies}", stored.name);
        let renaming = [format!("name={}", serde_json::Value::from(&*name))];
        offered = original.clone();
        offered.values_mut().for_each(|(_, source)| *source = source.clone().overridden(&renaming));
    };

    offered.retain(|&number, _| held.iter().all(|past| past.number != number));
    // The latest goes first, so that no earlier grid is ever trained.
    for (number, (submitted_at, source)) in offered.into_iter().rev() {
        let submission = Submission {
            source: Source { default_name: Some(name.clone()), ..source },
            recompute: stored.min_numerics == NUMERICS,
            restoration: Some(Restoration { place: Place { number, submitted_at }, state: stored.state }),
            ..Submission::default()
        };
        if destination.submit(submission).await?.number == 0 {
            return Err(Error::Invalid(format!("{name:?} was submitted meanwhile; merge again")));
        }
    }
    Ok(held.is_empty().then_some(name))
}

fn history(submissions: Vec<PastSubmission>) -> History {
    submissions
        .into_iter()
        .filter_map(|past| Some((past.number, (past.submitted_at, past.source?))))
        .collect()
}

/// Whether two histories agree wherever both have a number. To replace the grid that is `held`, they must agree on
/// the dates too, as a store and its backup do.
fn is_same_campaign(offered: &History, held: &History) -> bool {
    let latest = offered.last_key_value().zip(held.last_key_value());
    let replaces_grid =
        latest.is_some_and(|((new, (_, one)), (old, (_, other)))| new > old && !is_same(one, other));
    let mut common = offered.iter().filter_map(|(number, entry)| Some((entry, held.get(number)?))).peekable();
    common.peek().is_some()
        && common.all(|(one, other)| is_same(&one.1, &other.1) && (one.0 == other.0 || !replaces_grid))
}

/// The path by which its file was named does not make a submission different.
fn is_same(one: &Source, other: &Source) -> bool {
    let unnamed = |source: &Source| Source { file_name: String::new(), default_name: None, ..source.clone() };
    unnamed(one) == unnamed(other)
}
