//! Picking a few of many, so that a large campaign still makes a readable report.

use std::collections::BTreeMap;

/// At most `limit` of `items`, evenly spread and with both ends.
pub(super) fn spread<T>(items: impl IntoIterator<Item = T>, limit: usize) -> Vec<T> {
    let items = Vec::from_iter(items);
    let count = items.len();
    if count <= limit {
        return items;
    }
    let mut wanted = (0..limit).map(|step| step * (count - 1) / (limit - 1).max(1)).peekable();
    (0..).zip(items).filter_map(|(index, item)| wanted.next_if_eq(&index).map(|_| item)).collect()
}

/// At most `limit` of `items`, in their order. One is dropped only if all those of a higher `rank` are dropped too.
pub(super) fn best<T, R: Ord>(items: Vec<T>, limit: usize, rank: impl Fn(&T) -> R) -> Vec<T> {
    let mut ranks: BTreeMap<R, Vec<(usize, T)>> = BTreeMap::new();
    for (index, item) in items.into_iter().enumerate() {
        ranks.entry(rank(&item)).or_default().push((index, item));
    }
    let mut kept = BTreeMap::new();
    for equals in ranks.into_values() {
        kept.extend(spread(equals, limit - kept.len()));
    }
    kept.into_values().collect()
}
