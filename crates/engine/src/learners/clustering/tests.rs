use latentsweep_common::{Fact, Trial};

use super::*;
use crate::{Replica, Simd};

fn trial(settings: &str) -> Trial {
    format!("seed=0 {settings}").parse().unwrap()
}

fn outcome(trial: &Trial) -> Fact {
    Replica::new(trial, Simd::fastest(), None).run(&mut || true).unwrap()
}

/// The products of some samples, and those samples.
fn products(trial: &Trial, samples: usize) -> (Products, Vec<f32>) {
    let (cpu, sampler, d) = (Cpu::fastest(), Sampler::new(Cpu::fastest(), trial), trial.cell.d);
    let (mut batch, mut matrix) = (sampler.empty_batch(samples), vec![0.0; samples * d]);
    batch.draw(Purpose::Training, 0);
    batch.write(&mut matrix);
    let mut products = Products::new(cpu, d, samples);
    products.add(&matrix);
    (products, matrix)
}

#[test]
fn every_pair_has_its_sum_of_products() {
    let (products, matrix) = products(&trial("trainer=covariance d=131"), 9);
    let mut pairs = std::collections::BTreeSet::new();
    for (i, j, sum) in products.pairs() {
        assert_eq!(sum, matrix.chunks(131).map(|x| x[i] * x[j]).sum::<f32>());
        assert!(j < i && pairs.insert((i, j)));
    }
    assert_eq!(pairs.len(), 131 * 130 / 2);
}

#[test]
fn the_subspace_is_invariant_and_holds_the_leading_eigenvalues() {
    let trial = trial("trainer=spectral d=150");
    let (products, _) = products(&trial, 400);
    let basis = Spectral::new(&trial).leading_subspace(&products).concat();
    let image = products.multiply(&basis.iter().map(|&value| value as f32).collect::<Vec<_>>());
    let [basis, image] = [basis, image.into_iter().map(f64::from).collect()]
        .map(|values| ndarray::Array2::from_shape_vec((3, 150), values).unwrap());
    let within = image.dot(&basis.t());
    assert!((within.dot(&basis) - &image).pow2().sum() < 1e-10 * image.pow2().sum());
    // Without the diagonal, each of the three spikes is (1-2δ)²·(d/3 - 1) a sample.
    let spike = within.diag().sum() / 3.0 / 400.0;
    assert!((spike - 0.36 * 49.0).abs() < 0.5, "{spike}");
}

#[test]
fn thresholding_cuts_at_half_the_covariance_and_links_chains() {
    let trial = trial("trainer=covariance d=4 delta=0.25");
    let mut products = Products::new(Cpu::fastest(), 4, 1);
    // The cut is 80·0.5²/2 = 10. The pairs are 1-0, 2-0, 2-1, 3-0, 3-1 and 3-2.
    products.fill([11.0, 0.0, 11.0, 10.0, -80.0, 9.0].into_iter());
    assert_eq!(Covariance::new(&trial).groups(&products, 80), [0, 0, 0, 3]);
}

#[test]
fn thresholding_is_exact_within_the_samples_of_appendix_d() {
    for (d, delta) in [(30, 0.1), (90, 0.2), (60, 0.3)] {
        let bound = 16.0 * f64::from(d).ln() / (1.0_f64 - 2.0 * delta).powi(4);
        for seed in 0..5 {
            let settings = format!("trainer=covariance d={d} delta={delta} threshold=0.001");
            let fact = outcome(&Trial { seed, ..trial(&settings) });
            assert!(matches!(fact, Fact::Reached { loss: 0.0, .. }), "{settings}: {fact:?}");
            assert!((fact.samples() as f64) < bound, "{settings}: {fact:?}");
        }
    }
}

#[test]
fn both_recover_uneven_clusters_and_neither_finds_any_in_noise() {
    for trainer in ["spectral", "covariance"] {
        let run = |settings| outcome(&trial(&format!("trainer={trainer} d=70 max_samples=2000 {settings}")));
        for settings in
            ["latents=7", "latents=1", "delta=0.8", "sizes={per_cluster=[4,2,1]}", "model=gaussian batch=5"]
        {
            let fact = run(settings);
            assert!(matches!(fact, Fact::Reached { .. }), "{trainer} {settings}: {fact:?}");
        }
        assert_eq!(run("delta=0.5"), Fact::Survived { samples: 2000 });
    }
}
