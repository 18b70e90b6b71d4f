//! Every data model, activation, start and optimiser keeps its bits: on any instruction set, and through a checkpoint.

use latentsweep_common::{Fact, Trial};
use latentsweep_engine::{Replica, Simd};

const SHARED: &str = "seed=1 d=203 width=67 batch=11 lr=0.0005 test_size=70 threshold=1e-9";

/// A change to any of these is a change of `NUMERICS`.
const DIGESTS: [(&str, u32); 22] = [
    ("mean={spread=[-1,0.8]} sizes={per_cluster=[1,2,7]} activation=tanh", 3304805987),
    ("informative=5 activation={hermite=4} init=gaussian", 239092405),
    ("model=gaussian mean=0.1 variance={per_cluster=[0.5,1,2]} activation=exp8", 3281024972),
    ("model=uniform v_sum=2 activation={poly=[1,1,0.5]} init=constant", 2327525253),
    ("model=rademacher variance={spread=[0,2]} init=gaussian", 3365600075),
    ("model=uniform informative=9 init=constant", 3899966633),
    ("depth=3 weight_decay=0.1", 2413765796),
    ("depth=2 model=gaussian activation=tanh momentum=0.9 weight_decay=0.1 loss=logistic", 1890822361),
    ("optimizer=adam weight_decay=0.1 loss=hinge frozen=output", 1916405618),
    ("optimizer=adamw weight_decay=0.1 activation=exp8 model=uniform frozen=hidden", 3694687756),
    ("fixed_samples=37 delta=0.7", 1276722395),
    ("fixed_samples=70 model=rademacher depth=2 optimizer=adam", 1171142185),
    ("input_lr=0.002", 4152633278),
    ("input_lr=0.002 optimizer=adamw weight_decay=0.1 depth=2", 1770284234),
    ("latent_law={levels=5} target=s1^2*s2-s3 normalise=true", 1921191636),
    ("latent_law={levels=4} target=majority fixed_samples=37", 955533812),
    ("latent_law=gaussian model=uniform reassign=0.3", 366578392),
    ("reassign=0.5 mean={spread=[-1,0.8]}", 1692439676),
    ("model=spiked v_sum=9 sizes={per_cluster=[1,2,7]} target=s1^3-3*s1", 934149610),
    ("model=spiked v_sum=0 simulation=reduced init=constant", 145910774),
    ("model=gaussian simulation=reduced", 2021660347),
    (
        "model=gaussian simulation=reduced depth=2 activation=tanh weight_decay=0.1 init=gaussian input_lr=0.002",
        1625230330,
    ),
];

fn trial(settings: &str, budget: u64) -> Trial {
    format!("{SHARED} {settings} max_samples={budget}").parse().expect("the settings are valid")
}

fn digest(replica: &Replica) -> u32 {
    let weights = replica.weights().expect("sgd has a network");
    let mut values = [weights.input_weights, weights.hidden_biases, weights.output_weights].concat();
    values.extend(weights.later_layers.into_iter().flat_map(|(weights, biases)| [weights, biases].concat()));
    values.iter().fold(0, |digest, value| digest.wrapping_mul(257).wrapping_add(value.to_bits()))
}

#[test]
fn the_bits_are_pinned_on_every_instruction_set_and_through_a_checkpoint() {
    for simd in Simd::available() {
        let found = DIGESTS.map(|(settings, _)| {
            let mut whole = Replica::new(&trial(settings, 200), simd, None);
            assert_eq!(whole.run(&mut || true), Some(Fact::Survived { samples: 200 }), "{settings}");

            let mut first = Replica::new(&trial(settings, 100), simd, None);
            first.run(&mut || true);
            let mut second =
                Replica::restore(&trial(settings, 200), simd, None, &first.checkpoint()).unwrap();
            second.run(&mut || true);
            assert!(second.checkpoint() == whole.checkpoint(), "{settings} on {simd}");
            digest(&whole)
        });
        assert_eq!(found, DIGESTS.map(|(_, digest)| digest), "{simd}");
    }
}
