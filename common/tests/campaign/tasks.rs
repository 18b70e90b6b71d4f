//! Features, targets and activations.

use latentsweep_common::{Cell, Trial};

use crate::{campaign, each, report};

fn cell(arguments: &str) -> Cell {
    each(&campaign("", &arguments.split(' ').collect::<Vec<_>>()), |cell| cell).remove(0)
}

/// Each run's end, cluster, mean and variance.
fn runs(arguments: &str) -> Vec<(usize, usize, f64, f64)> {
    let runs = cell(arguments).feature_runs();
    runs.iter().map(|run| (run.features.end, run.cluster, run.mean, run.variance)).collect()
}

#[test]
fn runs_follow_the_sizes_means_and_variances() {
    assert_eq!(runs("d=7 delta=0.25"), [(3, 0, 0.5, 0.75), (5, 1, 0.5, 0.75), (7, 2, 0.5, 0.75)]);
    assert_eq!(
        runs("d=8 latents=2 sizes={per_cluster=[1,3]} mean={per_cluster=[1,-0.5]} informative=2"),
        [(2, 0, 1.0, 0.0), (4, 1, -0.5, 0.75), (8, 1, 0.0, 1.0)]
    );
    assert_eq!(
        runs("model=gaussian d=9 latents=1 mean={spread=[1,3]} informative=3 variance=2"),
        [(1, 0, 1.0, 2.0), (2, 0, 2.0, 2.0), (3, 0, 3.0, 2.0), (9, 0, 0.0, 2.0)]
    );
    assert_eq!(runs("model=gaussian d=16 latents=1 v_sum=4 variance=1"), [(16, 0, 0.5, 1.0)]);
    assert_eq!(runs("d=16 latents=1 v_sum=1 informative=4"), [(4, 0, 0.5, 0.75), (16, 0, 0.0, 1.0)]);
}

#[test]
fn delta_is_uniform_only_where_it_says_everything() {
    assert_eq!(cell("v_sum=48 sizes={per_cluster=[1,2,3]}").uniform_delta(), Some(0.3));
    for arguments in ["mean=0.6", "informative=99", "model=uniform variance=1"] {
        assert_eq!(cell(arguments).uniform_delta(), None, "{arguments}");
    }
}

#[test]
fn rows_show_the_delta_that_the_nearest_signal_key_implies() {
    let deltas = |arguments| {
        let campaign = campaign("delta = 0.1\nd = [48, 300]", arguments);
        each(&campaign, |cell| {
            campaign.columns()[2].shown(&cell).map_or("-".to_owned(), |delta| delta.to_string())
        })
    };
    assert_eq!(deltas(&["v_sum=48"]), ["0", "0.3"]);
    assert_eq!(deltas(&["mean=0.5"]), ["-", "-"]);
    assert_eq!(deltas(&["mean=auto"]), ["0.1", "0.1"]);
}

#[test]
fn targets_have_their_labels() {
    assert_eq!(cell("latents=2 target=staircase").labels(), [2.0, -2.0, 0.0, 0.0]);
    assert_eq!(cell("latents=2 target=1-s1*s2/2+2.5e-1*S_2").labels(), [0.75, 1.75, 1.25, 0.25]);
    assert_eq!(cell("latents=1 target={table=[0,4]} normalise=true").labels(), [0.0, 2.0]);
    assert_eq!(cell("latents=1 target=1e-200*s1 normalise=true").labels(), [1.0, -1.0]);
    let random = |seed| cell(&format!("latents=8 target={{random={seed}}}")).labels();
    assert_eq!(random(1).iter().sum::<f64>(), 0.0);
    assert_ne!(random(1), random(2));
}

#[test]
fn a_truth_table_of_sixteen_bits_reaches_a_worker() {
    let labels: Vec<_> = (0..1 << 16).map(|input| if input % 7 < 3 { 1.0 } else { -1.0 }).collect();
    let campaign = campaign(&format!("latents = 16\ntarget = {{ table = {labels:?} }}"), &[]);
    let text = campaign.sweeps()[0].trials().next().unwrap().to_string();
    assert_eq!(text.parse::<Trial>().unwrap().cell.labels(), labels);
}

#[test]
fn polynomial_activations_give_their_coefficients() {
    let polynomial = |activation, seed| Trial { cell: cell(activation), seed }.polynomial();
    assert_eq!(polynomial("activation=tanh", 0), None);
    assert_eq!(polynomial("activation={poly=[1,0,0.5]}", 0).unwrap(), [1.0, 0.0, 0.5]);
    assert_eq!(polynomial("activation=exp8", 0).unwrap()[7..], [1.0 / 5040.0, 1.0 / 40320.0]);
    assert_eq!(polynomial("activation={hermite=5}", 0).unwrap().len(), 6);
    assert_ne!(polynomial("activation={hermite=5}", 0), polynomial("activation={hermite=5}", 1));
}

#[test]
fn the_file_and_the_command_line_agree() {
    let file = "target = ['s2*s1 + 0.5*s3', 's3/2 + s1*s2', { random = 1 }]\n\
        activation = ['relu', { poly = [0, 1, 1] }]\nmean = [-0.5, { from = 0.1, to = 0.2, step = 0.1 }]";
    let arguments = ["target=s1*s2+0.5*s3,{random=1}", "activation=relu,{poly=[0,1,1]}", "mean=-0.5,0.1,0.2"];
    let cells = each(&campaign(file, &[]), |cell| cell);
    assert_eq!(cells.len(), 12);
    assert_eq!(cells, each(&campaign("", &arguments), |cell| cell));
}

#[test]
fn mistakes_are_named_on_their_line() {
    let product = (1..=16).map(|bit| format!("(1+s{bit})")).collect::<Vec<_>>();
    for (line, message) in [
        ("target = 's1**s2'", "only whole powers"),
        ("target = 's1 s2'", "at `s2`"),
        ("target = '(s1 + s2'", "`)` at its end"),
        ("target = 's0'", "a latent from s1 to s16"),
        ("target = 's1/s2'", "divided only by a number"),
        ("target = '1e300*1e300*s1'", "has a coefficient"),
        ("target = 'partiy'", "did you mean `parity`?"),
        ("target = 's1*s4'", "it uses s4 and latents = 3"),
        (&format!("target = '{}s1'", "(".repeat(17)), "at most 16 deep"),
        (&format!("target = '{}s1'", "s1+".repeat(3000)), "at most 8,192 characters"),
        (&format!("target = '{}'", product[..10].join("*")), "characters when multiplied out"),
        (&format!("target = '{}'", product.join("*")), "more than 4,096 products"),
        (&format!("target = {{ table = {:?} }}", [0.5; 8192]), "must fit in 16,384 characters"),
        ("target = { table = [1, -1, 1] }", "2, 4, 8… of them, not 3"),
        ("target = { table = [1, -1] }", "a table for latents = 1"),
        ("target = { tabel = [1, -1] }", "did you mean `table`?"),
        ("target = 's1*s1'\nnormalise = true", "not constant"),
        ("activation = { poly = [1, 'x'] }", "holds `x`"),
        ("activation = { poly = [1, 0] }", "not 0"),
        ("activation = { hermite = 4, poly = [0, 1] }", "takes no other key"),
        ("sizes = [1, 2, 3]", "`{ per_cluster = […] }`"),
        ("sizes = { per_cluster = [1, 2] }", "must have `latents` numbers"),
        ("mean = { per_cluster = [0.1, 0.2] }", "must have `latents` numbers"),
        ("sizes = { per_cluster = [1, 1, 1000] }", "at least one of the `d` features"),
        ("informative = ['all', 101]", "informative = 101 and d = 300"),
        ("v_sum = 301", "v_sum = 301 and d = 300"),
        ("v_sum = 4\ninformative = 1", "and informative = 1"),
        ("v_sum = 4\ndelta = 0.2", "give `v_sum` or `delta`, not both"),
        ("variance = 1", "other than `bsc`"),
        ("mean = { spread = [0, 2] }", "within ±1"),
        ("d = 5000\ntrainer = ['sgd', 'spectral']", "for a clustering baseline"),
    ] {
        let report = report(&format!("seeds = 1\n{line}"), &[]);
        assert!(report.contains(message) && report.contains("test.toml:2:"), "{report}");
    }
}

#[test]
fn a_mistake_is_found_in_the_last_corner_of_a_huge_grid() {
    let grid =
        "seeds = 1\nv_sum = { from = 0, to = 1001, step = 1 }\nd = { from = 9000, to = 1000, step = -1 }";
    assert!(report(grid, &[]).contains("v_sum = 1001 and d = 1000"));
}

#[test]
fn zip_and_exclude_can_avoid_a_bad_combination() {
    let grid = "latents = [2, 3]\ntarget = ['s1*s2', 's3']";
    assert!(report(grid, &[]).contains("uses s3"));
    assert_eq!(campaign(grid, &["zip=latents,target"]).sweeps()[0].cell_count(), 2);
    assert_eq!(campaign(grid, &["exclude={latents=2,target=1*s3}"]).sweeps()[0].cell_count(), 3);
}
