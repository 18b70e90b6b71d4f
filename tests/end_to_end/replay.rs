//! `replay` writes the very trial that `run` stores, in files that describe it truly.

use std::fs;

use serde_json::Value;

use crate::support::{ENDLESS, Lab, until};

const SGD: &str = "d=31 delta=0.05 width=70 lr=0.02 test_size=200";
const LAYERWISE: &str = "trainer=layerwise d=61 delta=0.05 latents=2 width=70 first_batch=500 threshold=0.3";

fn summary(lab: &Lab) -> Value {
    serde_json::from_slice(&fs::read(lab.path("out/replay.json")).unwrap()).unwrap()
}

/// The values of an array of floats, which must have this `shape`.
fn floats(lab: &Lab, name: &str, shape: &str) -> Vec<f64> {
    let bytes = fs::read(lab.path(&format!("out/{name}.npy"))).unwrap();
    let (header, data) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
    let header = String::from_utf8_lossy(header);
    assert!(header.contains(shape), "{name}: {header}");
    if header.contains("'<f4'") {
        data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()
    } else {
        data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()
    }
}

#[test]
fn it_agrees_with_the_stored_outcome() {
    let cases = [
        (SGD, "", "reached"),
        (SGD, "seed=3 model=uniform activation=tanh max_samples=1000", "exhausted"),
        (SGD, "max_samples=1", "exhausted"),
        ("d=31 width=70 lr=1e6", "", "diverged"),
        (LAYERWISE, "seed=1", "reached"),
    ];
    for (cell, more, status) in cases {
        let lab = Lab::new();
        lab.ok(&format!("replay {cell} {more} --out out --steps 1,7")).says(status);
        let seed = if more.contains("seed") { "" } else { "seed=0" };
        let stored = lab.ok(&format!("run {cell} {more} {seed} --trials --format csv"));
        let summary = summary(&lab);
        assert_eq!(summary["status"], stored.column("status")[0]);
        assert_eq!(summary["samples"].as_u64(), stored.column("samples")[0].parse().ok());
        let loss = summary["loss"].as_f64().zip(stored.column("loss")[0].parse::<f64>().ok());
        assert_eq!(loss.is_some_and(|(a, b)| (a - b).abs() < 1e-15), status == "reached", "{summary}");
    }
}

#[test]
fn the_first_weights_and_batch_give_the_first_point_of_the_curve() {
    for model in ["bsc", "rademacher"] {
        let lab = Lab::new();
        lab.ok(&format!("replay {SGD} model={model} activation=tanh batch=5 max_samples=50 --out out"));
        let w = floats(&lab, "step-0/input_weights", "(70,31,)");
        let [a, b] =
            ["output_weights", "hidden_biases"].map(|name| floats(&lab, &format!("step-0/{name}"), "(70,)"));
        let c = floats(&lab, "step-0/output_bias", "()")[0];
        let (x, y) = (floats(&lab, "batch/features", "(5,31,)"), floats(&lab, "batch/labels", "(5,)"));
        let latents = floats(&lab, "batch/latents", "(5,3,)");
        assert_eq!(latents.chunks(3).map(|bits| bits.iter().product()).collect::<Vec<f64>>(), y);

        let dot = |w: &[f64], x: &[f64]| w.iter().zip(x).map(|(w, x)| w * x).sum::<f64>();
        let output = |x| (0..70).map(|h| a[h] * (dot(&w[31 * h..], x) + b[h]).tanh()).sum::<f64>() + c;
        let loss = x.chunks(31).zip(&y).map(|(x, y)| (output(x) - y).powi(2)).sum::<f64>() / 5.0;
        let curve = floats(&lab, "curve", "(10,2,)");
        assert!(curve[0] == 5.0 && (curve[1] - loss).abs() < 1e-6, "{curve:?}, {loss}");
    }
}

#[test]
fn the_first_layer_turns_from_chance_toward_the_clusters() {
    for (cell, d) in [(SGD, 31.0), (LAYERWISE, 91.5)] {
        let lab = Lab::new();
        lab.ok(&format!("replay {cell} --out out"));
        let rows = floats(&lab, "alignment", ",4,)");
        let (first, last) = (&rows[..4], &rows[rows.len() - 4..]);
        let chance = summary(&lab)["chance_alignment"].as_f64().unwrap();
        assert!((chance - 3.0 / d).abs() < 1e-12 && (first[2] / chance - 1.0).abs() < 0.4, "{first:?}");
        assert!(first[3].is_nan() && last[2] > 1.5 * first[2] && last[3] > 0.5, "{last:?}");
        assert_eq!(summary(&lab)["samples"].as_f64(), Some(last[1]));
    }
}

#[test]
fn weights_are_written_at_the_chosen_steps_and_at_both_ends() {
    let lab = Lab::new();
    lab.ok(&format!("replay {SGD} max_samples=1300 --out out --steps 13,99,2,2"))
        .says("ended before step 99");
    assert_eq!(summary(&lab)["steps"], serde_json::json!([0, 2, 13, 20]));
    let shorter = Lab::new();
    shorter.ok(&format!("replay {SGD} max_samples=832 --out out"));
    let [chosen, last] = [lab, shorter].map(|lab| floats(&lab, "step-13/input_weights", "(70,31,)"));
    assert_eq!(chosen, last);
}

#[test]
fn an_interrupted_replay_writes_how_far_it_got() {
    let lab = Lab::new();
    let process = lab.spawn(&format!("replay {ENDLESS} --out out --steps 5"));
    until("the fifth step", || lab.path("out/step-5").exists());
    process.signal(nix::sys::signal::Signal::SIGINT);
    process.finish().exited(130);
    assert_eq!(summary(&lab)["status"], "interrupted");
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let lab = Lab::new();
    lab.write("notes", "mine");
    let many = format!("--steps {} --out out", ["1"; 1001].join(","));
    for (arguments, cause) in [
        ("d=30,60 --out out", "give 2 trials"),
        ("seeds=3 --out out", "give 3 trials"),
        ("detla=0.1 --out out", "detla"),
        ("trainer=covariance d=30 --out out", "no weights"),
        ("--steps x --out out", "--steps"),
        (&many, "at most 1000 steps"),
        ("--out .", "is not empty"),
        ("--out notes", "cannot create the folder notes"),
    ] {
        lab.run(&format!("replay {arguments}")).exited(2).says(cause);
    }
    assert_eq!(lab.files(), ["notes"]);
}

#[test]
#[ignore = "needs NumPy"]
fn numpy_loads_every_array() {
    const SCRIPT: &str = "import glob, numpy
for name in sorted(glob.glob('**/*.npy', recursive=True)):
    array = numpy.load(name)
    if 'step-1' not in name: print(name, array.dtype, array.shape)
print(*numpy.load('clusters.npy'), *numpy.load('means.npy'))";
    let lab = Lab::new();
    lab.ok("replay d=4 delta=0.25 width=2 batch=5 max_samples=5 --out out");
    let mut python = std::process::Command::new("python3");
    let output = python.args(["-c", SCRIPT]).current_dir(lab.path("out")).output().unwrap();
    let expected = "alignment.npy float64 (2, 4)
batch/features.npy float32 (5, 4)
batch/labels.npy float64 (5,)
batch/latents.npy float32 (5, 3)
clusters.npy int64 (4,)
curve.npy float64 (1, 2)
means.npy float64 (4,)
step-0/hidden_biases.npy float32 (2,)
step-0/input_weights.npy float32 (2, 4)
step-0/output_bias.npy float32 ()
step-0/output_weights.npy float32 (2,)
0 0 1 2 0.5 0.5 0.5 0.5
";
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        expected,
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
