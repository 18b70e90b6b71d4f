//! Which points t-SNE should keep together, and how strongly.

use itertools::Itertools;

use super::vector::squared_distance;

const PERPLEXITY: usize = 30;
const BISECTIONS: usize = 50;

/// `point` and `other` attract each other. The weights of all links sum to ½.
pub(super) struct Link {
    pub(super) point: u32,
    pub(super) other: u32,
    pub(super) weight: f32,
}

/// The perplexity, lowered where there are too few points for it.
pub(super) fn perplexity(points: usize) -> usize {
    PERPLEXITY.min(points.saturating_sub(1) / 3).max(1)
}

/// From each point to its nearest, three for each unit of perplexity.
pub(super) fn links(points: &[Vec<f32>]) -> Vec<Link> {
    let perplexity = perplexity(points.len());
    let mut links = Vec::new();
    for (point, here) in (0..).zip(points) {
        let others = (0..).zip(points).filter(|&(other, _)| other != point);
        let distances = others.map(|(other, there)| (squared_distance(here, there), other));
        let by_distance = |a: &(f32, u32), b: &(f32, u32)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let nearest = distances.k_smallest_relaxed_by(3 * perplexity, by_distance).collect_vec();
        let gaps: Vec<f64> =
            nearest.iter().map(|&(distance, _)| f64::from(distance - nearest[0].0)).collect();
        let weights =
            gaussian(&gaps, perplexity).into_iter().map(|share| (share / (2 * points.len()) as f64) as f32);
        links.extend(nearest.iter().zip(weights).map(|(&(_, other), weight)| Link { point, other, weight }));
    }
    links
}

/// Shares that fall exponentially with `gaps`, at the rate that gives them this perplexity.
fn gaussian(gaps: &[f64], perplexity: usize) -> Vec<f64> {
    let (mut low, mut high) = (-20.0, 60.0);
    let mut shares = Vec::new();
    for _ in 0..BISECTIONS {
        let log_rate = f64::midpoint(low, high);
        let rate = libm::exp(log_rate);
        shares = gaps.iter().map(|gap| libm::exp(-rate * gap)).collect();
        let sum: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= sum);
        let entropy =
            libm::log(sum) + rate * shares.iter().zip(gaps).map(|(share, gap)| share * gap).sum::<f64>();
        if entropy > libm::log(perplexity as f64) { low = log_rate } else { high = log_rate }
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_have_the_perplexity_asked_for_at_any_scale() {
        for scale in [1e-9, 1.0, 1e4] {
            let gaps: Vec<f64> = (0..90).map(|index| scale * f64::from(index * index)).collect();
            let entropy: f64 = gaussian(&gaps, 30).iter().map(|share| -share * share.ln()).sum();
            assert!((entropy.exp() - 30.0).abs() < 1e-6);
        }
    }
}
