//! Barnes and Hut's approximation of the repulsion between all points: a far group acts as one.

/// A group is far if its side is less than this share of its distance.
const THETA: f32 = 0.5;
/// Points that are not apart after this many halvings count as one place.
const MAX_DEPTH: usize = 24;

/// The groups in depth-first order.
pub(super) struct Quadtree(Vec<Group>);

struct Group {
    centre: [f32; 2],
    count: f32,
    /// The squared distance from which it is far.
    far: f32,
    /// The first group that is not part of this one.
    next: u32,
}

impl Quadtree {
    pub(super) fn new(points: &[[f32; 2]]) -> Self {
        let mut tree = Self(Vec::new());
        tree.add(&mut points.to_vec(), 0);
        tree
    }

    /// Over all points, with q = 1 / (1 + distance²): the sum of q² times the way from there to `at`, and of q.
    pub(super) fn repulsion(&self, at: [f32; 2]) -> ([f32; 2], f32) {
        let (mut force, mut sum, mut index) = ([0.0; 2], 0.0, 0);
        while let Some(group) = self.0.get(index) {
            let way = [at[0] - group.centre[0], at[1] - group.centre[1]];
            let squared = way[0] * way[0] + way[1] * way[1];
            if squared < group.far {
                index += 1;
                continue;
            }
            let q = 1.0 / (1.0 + squared);
            let weight = group.count * q;
            sum += weight;
            force = [force[0] + weight * q * way[0], force[1] + weight * q * way[1]];
            index = group.next as usize;
        }
        (force, sum)
    }

    fn add(&mut self, points: &mut [[f32; 2]], depth: usize) {
        let Some(&first) = points.first() else { return };
        let (mut low, mut high, mut sum) = (first, first, [0.0; 2]);
        for point in &*points {
            for axis in 0..2 {
                (low[axis], high[axis]) = (low[axis].min(point[axis]), high[axis].max(point[axis]));
                sum[axis] += point[axis];
            }
        }
        let side = if depth < MAX_DEPTH { (high[0] - low[0]).max(high[1] - low[1]) } else { 0.0 };
        let (index, count) = (self.0.len(), points.len() as f32);
        let (centre, far) = (sum.map(|sum| sum / count), side * side / (THETA * THETA));
        self.0.push(Group { centre, count, far, next: 0 });
        if side > 0.0 {
            for half in split(points, 0, low[0].midpoint(high[0])) {
                for quarter in split(half, 1, low[1].midpoint(high[1])) {
                    self.add(quarter, depth + 1);
                }
            }
        }
        self.0[index].next = self.0.len() as u32;
    }
}

fn split(points: &mut [[f32; 2]], axis: usize, middle: f32) -> [&mut [[f32; 2]]; 2] {
    let mut below = 0;
    for index in 0..points.len() {
        if points[index][axis] < middle {
            points.swap(below, index);
            below += 1;
        }
    }
    points.split_at_mut(below).into()
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn repulsion_is_close_to_the_exact_sums() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut points: Vec<[f32; 2]> =
            (0..500).map(|_| [(); 2].map(|()| 30.0 * random.random::<f32>())).collect();
        points.extend([points[0]; 3]);
        let tree = Quadtree::new(&points);
        for at in &points {
            let (mut force, mut sum) = ([0.0; 2], 0.0);
            for point in &points {
                let way = [at[0] - point[0], at[1] - point[1]];
                let q = 1.0 / (1.0 + way[0] * way[0] + way[1] * way[1]);
                (force, sum) = ([0, 1].map(|axis| force[axis] + q * q * way[axis]), sum + q);
            }
            let (near_force, near_sum) = tree.repulsion(*at);
            assert!((near_sum / sum - 1.0).abs() < 0.04);
            assert!((near_force[0] - force[0]).hypot(near_force[1] - force[1]) < 0.01 * sum);
        }
    }
}
