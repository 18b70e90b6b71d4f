//! Comparing a grouping with the true clusters, whatever the groups are called.

use pathfinding::prelude::{Matrix, kuhn_munkres};

/// The features outside their cluster's group, when each cluster takes a group of its own so that they are fewest.
pub(super) fn misplaced(groups: &[usize], clusters: &[usize]) -> usize {
    let count = |names: &[usize]| names.iter().max().map_or(0, |last| last + 1);
    let mut overlaps = Matrix::new(count(clusters), count(groups).max(count(clusters)), 0_i64);
    for (&group, &cluster) in groups.iter().zip(clusters) {
        overlaps[(cluster, group)] += 1;
    }
    groups.len() - kuhn_munkres(&overlaps).0 as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_do_not_matter_and_no_group_serves_two_clusters() {
        let clusters = [0, 0, 1, 1, 2, 2];
        let groupings = [[5, 5, 0, 0, 3, 3], [0, 0, 0, 0, 0, 0], [0, 1, 2, 3, 4, 5], [1, 1, 1, 0, 2, 2]];
        assert_eq!(groupings.map(|groups| misplaced(&groups, &clusters)), [0, 4, 3, 1]);
    }
}
