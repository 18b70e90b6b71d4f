//! An order of the genes that puts correlated ones side by side.

use kodama::{Method, linkage};

/// The leaves of the average-linkage tree on the distance 1 - r, the larger branch first.
pub(super) fn hierarchical(correlations: &[Vec<f32>]) -> Vec<usize> {
    let genes = correlations.len();
    let above_diagonal = correlations.iter().enumerate().flat_map(|(gene, row)| &row[gene + 1..]);
    let mut distances: Vec<f32> = above_diagonal.map(|correlation| 1.0 - correlation).collect();
    let tree = linkage(&mut distances, genes, Method::Average);
    let (mut order, mut waiting) = (Vec::new(), vec![2 * genes - 2]);
    while let Some(node) = waiting.pop() {
        let Some(step) = node.checked_sub(genes) else {
            order.push(node);
            continue;
        };
        let mut branches = [tree[step].cluster2, tree[step].cluster1];
        branches.sort_by_key(|&branch| tree.cluster_size(branch));
        waiting.extend(branches);
    }
    order
}
