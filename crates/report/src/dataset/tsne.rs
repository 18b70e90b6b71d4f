//! t-SNE (van der Maaten and Hinton), with the Barnes-Hut approximation.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::neighbours::{Link, links};
use super::quadtree::Quadtree;

/// Steps, the factor on attraction, and momentum. The first phase gathers the clusters.
const PHASES: [(usize, f32, f32); 2] = [(250, EARLY_EXAGGERATION, 0.5), (500, 1.0, 0.8)];
const EARLY_EXAGGERATION: f32 = 12.0;
const START_SIZE: f32 = 1e-4;
const MIN_GAIN: f32 = 0.01;

/// `points` are principal components, of which the first two give the start.
pub(super) fn embed(points: &[Vec<f32>], random: &mut ChaCha8Rng) -> Vec<[f32; 2]> {
    let mut start = |point: &Vec<f32>| {
        [0, 1].map(|axis| {
            START_SIZE * (point.get(axis).unwrap_or(&0.0) + 0.01 * (random.random::<f32>() - 0.5))
        })
    };
    let mut map: Vec<[f32; 2]> = points.iter().map(&mut start).collect();
    if map.len() < 2 {
        return map;
    }
    let links = links(points);
    let rate = map.len() as f32 / EARLY_EXAGGERATION;
    for (steps, exaggeration, momentum) in PHASES {
        let mut motion = vec![(0.0, 1.0); 2 * map.len()];
        for _ in 0..steps {
            let gradient = gradient(&map, &links, exaggeration);
            let coordinates = map.as_flattened_mut().iter_mut().zip(gradient.as_flattened());
            for ((position, slope), (velocity, gain)) in coordinates.zip(&mut motion) {
                *gain = if slope * *velocity < 0.0 { *gain + 0.2 } else { MIN_GAIN.max(*gain * 0.8) };
                *velocity = momentum * *velocity - rate * *gain * slope;
                *position += *velocity;
            }
        }
    }
    map
}

/// A quarter of the gradient of the Kullback-Leibler divergence.
fn gradient(map: &[[f32; 2]], links: &[Link], exaggeration: f32) -> Vec<[f32; 2]> {
    let tree = Quadtree::new(map);
    let repulsions: Vec<_> = map.iter().map(|&point| tree.repulsion(point)).collect();
    // Each point's sum includes a 1 for itself.
    let total = repulsions.iter().map(|&(_, sum)| f64::from(sum) - 1.0).sum::<f64>().max(1e-6) as f32;
    let mut gradient: Vec<_> =
        repulsions.iter().map(|(force, _)| force.map(|force| -force / total)).collect();
    for link in links {
        let (point, other) = (link.point as usize, link.other as usize);
        let way = [map[point][0] - map[other][0], map[point][1] - map[other][1]];
        let pull = exaggeration * link.weight / (1.0 + way[0] * way[0] + way[1] * way[1]);
        for (axis, way) in way.into_iter().enumerate() {
            gradient[point][axis] += pull * way;
            gradient[other][axis] -= pull * way;
        }
    }
    gradient
}
