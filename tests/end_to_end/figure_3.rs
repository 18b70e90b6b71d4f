//! Figure 3 on real cells, against an independent PyTorch implementation.

use std::{env, path::PathBuf};

use crate::support::{Lab, Output, example, until};

/// Student's t for two means of 10 seeds. By chance, any of 20 cells passes it one time in twenty.
const MOST_STANDARD_ERRORS: f64 = 3.5;
/// The same for the ratio of their standard deviations, by the F distribution.
const MOST_SPREAD_RATIO: f64 = 3.1;

/// By PyTorch 2.13 on `kang-ctrl`, with the settings of the paper's appendix G. Genes were ranked by the variance over
/// the mean of their log-normalised values, and inputs were not centred.
const PYTORCH: &str = "\
d,train_size,seeds,accuracy_mean,accuracy_sd
20,30,10,0.9159,0.0188
20,100,10,0.9385,0.0111
20,300,10,0.9573,0.0055
20,1000,10,0.9681,0.0031
50,30,10,0.9703,0.0135
50,100,10,0.9836,0.0048
50,300,10,0.9905,0.0030
50,1000,10,0.9939,0.0014
200,30,10,0.9080,0.0074
200,100,10,0.9546,0.0110
200,300,10,0.9879,0.0035
200,1000,10,0.9941,0.0016
500,30,10,0.8903,0.0029
500,100,10,0.9264,0.0087
500,300,10,0.9829,0.0042
500,1000,10,0.9939,0.0013
1000,30,10,0.8885,0.0020
1000,100,10,0.9144,0.0061
1000,300,10,0.9797,0.0055
1000,1000,10,0.9945,0.0012
";

fn numbers(table: &Output, column: &str) -> Vec<f64> {
    table.column(column).iter().map(|field| field.parse().unwrap()).collect()
}

#[test]
#[ignore = "needs the reference data"]
fn two_workers_give_the_accuracies_of_pytorch_within_its_seed_noise_on_reference_data() {
    let data = PathBuf::from(env::var_os("LATENTSWEEP_TEST_DATA").expect("LATENTSWEEP_TEST_DATA is not set"));
    let data = data.canonicalize().unwrap();
    let theirs = Output { code: None, stdout: PYTORCH.to_owned(), stderr: String::new() };

    let lab = Lab::new();
    lab.write("figure-3.toml", example("figure-3.toml").replace("gse96583", "kang-ctrl"));
    std::os::unix::fs::symlink(data, lab.path("data")).unwrap();
    let coordinator = lab.coordinator("");
    coordinator.ok("dataset import data/kang-ctrl.toml");
    let _workers = [(); 2].map(|()| coordinator.worker(""));
    until("two workers", || coordinator.status("")["workers"].as_array().unwrap().len() == 2);
    let submit = "submit figure-3.toml train_size=30,100,300,1000 seeds=10 --wait";
    assert_eq!(coordinator.ok(submit).tally(), (200, 0));
    let status = coordinator.status("");
    assert!(
        status["workers"].as_array().unwrap().iter().all(|worker| worker["done"].as_u64() > Some(0)),
        "{status}"
    );

    let ours = coordinator.ok("results figure-3 --format csv");
    for (our_column, their_column) in [("d", "d"), ("train_size", "train_size"), ("n", "seeds")] {
        assert_eq!(ours.column(our_column), theirs.column(their_column));
    }
    let [means, deviations] =
        ["accuracy_mean", "accuracy_sd"].map(|name| [&ours, &theirs].map(|table| numbers(table, name)));
    for (row, seeds) in numbers(&theirs, "seeds").into_iter().enumerate() {
        let (our_sd, their_sd) = (deviations[0][row], deviations[1][row]);
        let errors = (means[0][row] - means[1][row]) / (our_sd.hypot(their_sd) / seeds.sqrt());
        let spread = (our_sd / their_sd).max(their_sd / our_sd);
        assert!(
            errors.abs() < MOST_STANDARD_ERRORS && spread < MOST_SPREAD_RATIO,
            "row {row} is {errors:.1} standard errors off, and its spread {spread:.1} times:\n{}",
            ours.stdout
        );
    }
}
