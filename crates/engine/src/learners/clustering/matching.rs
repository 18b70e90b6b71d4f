//! Comparing a grouping with the true clusters, whatever the groups are called.

/// The features outside their cluster's group, when each cluster takes a group of its own so that they are fewest.
pub(super) fn misplaced(groups: &[usize], clusters: &[usize]) -> usize {
    let count = |names: &[usize]| names.iter().max().map_or(0, |last| last + 1);
    let mut overlaps = vec![vec![0; count(groups).max(count(clusters))]; count(clusters)];
    for (&group, &cluster) in groups.iter().zip(clusters) {
        overlaps[cluster][group] += 1;
    }
    groups.len() - best_total(&overlaps) as usize
}

/// The largest sum of one entry from each row, all in different columns. There are no fewer columns than rows.
///
/// Each row in turn takes a column, whose owner moves to another, and so on until one is free. The best such
/// chain keeps the matching optimal, and Bellman-Ford finds it.
fn best_total(overlaps: &[Vec<i64>]) -> i64 {
    let mut owners: Vec<Option<usize>> = vec![None; overlaps.first().map_or(0, Vec::len)];
    let mut total = 0;
    for (row, entries) in overlaps.iter().enumerate() {
        // For each column, the gain of the best chain that ends there, and the column before it in that chain.
        let mut gains = entries.clone();
        let mut previous = vec![None; owners.len()];
        for _ in 0..row {
            for (from, owner) in owners.iter().enumerate().filter_map(|(from, &owner)| Some((from, owner?))) {
                for (to, entry) in overlaps[owner].iter().enumerate() {
                    let gain = gains[from] - overlaps[owner][from] + entry;
                    if gain > gains[to] {
                        (gains[to], previous[to]) = (gain, Some(from));
                    }
                }
            }
        }
        let free = (0..owners.len()).filter(|&column| owners[column].is_none());
        let mut column = free.max_by_key(|&column| gains[column]).expect("there is a column for every row");
        total += gains[column];
        while let Some(from) = previous[column] {
            owners[column] = owners[from];
            column = from;
        }
        owners[column] = Some(row);
    }
    total
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::stream::{Purpose, stream};

    #[test]
    fn names_do_not_matter_and_no_group_serves_two_clusters() {
        let clusters = [0, 0, 1, 1, 2, 2];
        let groupings = [[5, 5, 0, 0, 3, 3], [0, 0, 0, 0, 0, 0], [0, 1, 2, 3, 4, 5], [1, 1, 1, 0, 2, 2]];
        assert_eq!(groupings.map(|groups| misplaced(&groups, &clusters)), [0, 4, 3, 1]);
    }

    fn by_enumeration(rows: &[Vec<i64>], taken: u32) -> i64 {
        let Some((row, rest)) = rows.split_first() else { return 0 };
        let free = (0..row.len()).filter(|column| taken >> column & 1 == 0);
        free.map(|column| row[column] + by_enumeration(rest, taken | 1 << column)).max().unwrap()
    }

    #[test]
    fn the_matching_is_the_best_of_all() {
        let mut stream = stream(0, Purpose::Test, 0);
        for case in 0..600 {
            let (rows, spare) = (1 + case % 5, case % 3);
            let mut row = || (0..rows + spare).map(|_| i64::from(stream.next_u32() % 9)).collect();
            let overlaps: Vec<_> = (0..rows).map(|_| row()).collect();
            assert_eq!(best_total(&overlaps), by_enumeration(&overlaps, 0), "{overlaps:?}");
        }
    }
}
