//! The bytes of result rows.

use latentsweep_common::TrialStatus::{Completed, Diverged, Exhausted, Failed, Pending, Reached, Running};
use latentsweep_common::{
    Campaign, CurvePoint, DatasetId, Metrics, Outcome, Provenance, Record, Source, Trial, TrialStatus,
};
use latentsweep_report::{Format, RowRequest, RowWriter, TrialRow};
use latentsweep_statistics::{Filter, Selection};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

const EXHAUSTED: TrialStatus = Exhausted { samples: 5000 };

fn reached(samples: u64) -> TrialStatus {
    Reached { samples, before: None, loss: 0.04999999999999999 }
}

fn cells(format: Format) -> RowRequest {
    RowRequest { format, ..RowRequest::default() }
}

fn trials(format: Format) -> RowRequest {
    RowRequest { trials: true, ..cells(format) }
}

/// What `take` gave, and then what `finish` gave. The statuses repeat as often as needed.
fn write_bytes(text: &str, options: RowRequest, statuses: &[TrialStatus]) -> [Vec<u8>; 2] {
    let datasets = [
        ("cells".to_owned(), DatasetId::new(b"", 500, &[1000, 1000])),
        ("[command] 1".to_owned(), DatasetId::of_archive(b"")),
    ]
    .into();
    let source = Source {
        default_name: Some("test".to_owned()),
        text: text.to_owned(),
        datasets,
        ..Source::default()
    };
    let campaign = Campaign::parse(&source).expect("a valid campaign");
    let provenance = Provenance {
        seconds: 1.5,
        host: "@host\u{1b}".to_owned(),
        version: "0.1.0".to_owned(),
        device: "=GPU".to_owned(),
    };
    let reported = if campaign.has_commands() { ["accuracy", "lr"].into() } else { Default::default() };
    let mut writer = RowWriter::new(&campaign, options, &reported).expect("valid choices");
    let curve = &[(64, 1.0), (4992, 0.3), (5056, 0.2)].map(|(samples, loss)| CurvePoint { samples, loss });
    let (mut statuses, mut taken) = (statuses.iter().cycle(), Vec::new());
    for (sweep_index, sweep) in campaign.sweeps().iter().enumerate() {
        for (position, cell) in sweep.cells() {
            for (index, &status) in (0..sweep.seed_count()).zip(&mut statuses) {
                let trial = Trial { cell: cell.clone(), seed: sweep.seed(index) };
                let (status, metrics) = with_metrics(status);
                let record = status.fact().map(|fact| Record {
                    trial: trial.clone(),
                    outcome: Outcome::new(fact),
                    curve: curve.to_vec(),
                    provenance: provenance.clone(),
                    attachments: Default::default(),
                });
                writer.push(TrialRow {
                    tuned: None,
                    place: (sweep_index, position),
                    sweep,
                    cell: &cell,
                    seed: trial.seed,
                    status,
                    metrics: &metrics,
                    last_loss: None,
                    record: record.as_ref(),
                });
                taken.extend(writer.take());
            }
        }
    }
    [taken, writer.finish()]
}

fn write(text: &str, options: RowRequest, statuses: &[TrialStatus]) -> [String; 2] {
    write_bytes(text, options, statuses).map(|bytes| String::from_utf8(bytes).expect("whole characters"))
}

fn rows(text: &str, options: RowRequest, statuses: &[TrialStatus]) -> String {
    write(text, options, statuses).concat()
}

#[test]
fn all_parameters_adds_the_defaults_of_the_campaigns_trainers() {
    let options = RowRequest { all_parameters: true, ..trials(Format::Json) };
    let text = "trainer = ['sgd', 'spectral']\nseeds = 1";
    let found: serde_json::Value =
        serde_json::from_str(&rows(text, options.clone(), &[Pending])).expect("JSON");
    assert_eq!([&found[0]["width"], &found[0]["batch"], &found[1]["batch"]], [1000, 64, 1]);
    assert!(found[1]["width"].is_null() && found[0].get("epochs").is_none(), "{found}");
    assert!(
        write_bytes(text, RowRequest { format: Format::Parquet, ..options }, &[Pending])[1]
            .ends_with(b"PAR1")
    );
}

#[test]
fn cell_rows_follow_the_rules_for_each_statistic() {
    let header = "planned,n,reached,mean,mean_lo,mean_hi,median,median_lo,median_hi,median_coverage,ert,bayes_loss,diverged";
    let two = "150.0,-485.310236809,785.310236809,150.0,100.0,200.0,0.5,150.0";
    for (statuses, expected) in [
        (&[reached(200), reached(100)][..], &*format!("2,2,2,{two}")),
        (&[reached(100)], "1,1,1,100.0,,,100.0,,,,100.0"),
        (&[reached(100), Diverged { samples: 50 }, reached(300)], "3,3,2,,,,300.0,100.0,inf,0.75,225.0"),
        (&[EXHAUSTED, EXHAUSTED], "2,2,0,,,,inf,inf,inf,0.5,inf"),
        // Only the leading run counts, but a later miss still rules out a mean.
        (&[reached(200), reached(100), Running, reached(1)], &format!("4,3,3,{two}")),
        (&[reached(100), Running, EXHAUSTED], "3,2,1,,,,100.0,,,,100.0"),
        // A failed trial is left out, and only the median's interval allows for it.
        (
            &[Failed, reached(200), reached(100)],
            "3,2,2,150.0,-485.310236809,785.310236809,150.0,0.0,inf,0.75,150.0",
        ),
        (&[Failed, Failed], "2,0,0,,,,,,,,"),
        (&[Pending, reached(100)], "2,1,1,,,,,,,,"),
    ] {
        let diverged = statuses.iter().filter(|status| matches!(status, Diverged { .. })).count();
        assert_eq!(
            rows(&format!("delta = 0.5\nseeds = {}", statuses.len()), cells(Format::Csv), statuses),
            format!("sweep,model,d,delta,{header}\nmain,bsc,300,0.5,{expected},1.0,{diverged}\n")
        );
    }
}

#[test]
fn trial_rows_show_the_keys_set_and_reals_with_a_point() {
    let statuses = [reached(64), EXHAUSTED, Diverged { samples: 128 }, Pending];
    let expected = "\
sweep,model,d,delta,width,lr,seed,status,samples,loss,last_loss
main,bsc,300,0.0,8,0.0000001,7,reached,64,0.04999999999999999,
main,bsc,300,0.0,8,0.0000001,3,exhausted,5000,,0.3
main,bsc,300,0.0,8,1000000.0,7,diverged,128,,
main,bsc,300,0.0,8,1000000.0,3,pending,,,
";
    assert_eq!(
        rows("lr = [1e-7, 1e6]\nwidth = 8\ndelta = 0\nseed = [7, 3]", trials(Format::Csv), &statuses),
        expected
    );
}

#[test]
fn json_keeps_column_order_and_spells_infinite_and_withheld() {
    let expected = concat!(
        "[\n  {",
        r#""sweep": "=\"a\"", "model": "bsc", "d": 300, "delta": 0.2, "planned": 1, "n": 1, "reached": 0, "#,
        r#""mean": null, "mean_lo": null, "mean_hi": null, "median": "inf", "median_lo": null, "#,
        r#""median_hi": null, "median_coverage": null, "ert": "inf", "bayes_loss": 0.000000000107947264472, "diverged": 0"#,
        "}\n]\n",
    );
    assert_eq!(rows("seeds = 1\n[[sweep]]\nname = '=\"a\"'", cells(Format::Json), &[EXHAUSTED]), expected);
}

#[test]
fn tables_align_and_mark_partial_cells() {
    let text = "seeds = 2\n[[sweep]]\nname = '次元'\nd = [90, 300, 1200]";
    let statuses = [reached(1000), reached(3000), reached(1000), EXHAUSTED, Pending, Pending];
    let expected = "\
sweep  model      d  delta  planned   n  reached     mean    mean_lo   mean_hi    median  median_lo  median_hi  median_coverage      ert  bayes_loss  diverged
次元   bsc       90  0.2          2   2        2  2,000.0  -10,706.2  14,706.2   2,000.0    1,000.0    3,000.0           0.5000  2,000.0      0.0011         0
次元   bsc      300  0.2          2   2        1        -          -         -  > budget    1,000.0   > budget           0.5000  6,000.0      0.0000         0
次元   bsc    1,200  0.2          2  *0        0        -          -         -         -          -          -                -        -      0.0000         0

* partial: statistics use only the seeds before the first unfinished one
";
    assert_eq!(rows(text, cells(Format::Table), &statuses), expected);
}

#[test]
fn timing_adds_columns_and_text_stays_text() {
    let text = "seeds = 3\n[[sweep]]\nname = '=1+1, too'";
    let statuses = [EXHAUSTED, EXHAUSTED, Pending];
    let timed = |options| rows(text, RowRequest { timing: true, ..options }, &statuses);
    let by_trial = timed(trials(Format::Csv));
    assert_eq!(
        by_trial.lines().take(2).collect::<Vec<_>>(),
        [
            "sweep,model,d,delta,seed,status,samples,loss,seconds,host,version,device,last_loss",
            "\"'=1+1, too\",bsc,300,0.2,0,exhausted,5000,,1.5,'@host\u{fffd},0.1.0,'=GPU,0.3",
        ]
    );
    let by_cell = timed(cells(Format::Csv));
    assert!(
        by_cell.contains(",ert,bayes_loss,seconds,diverged\n") && by_cell.ends_with(",3.0,0\n"),
        "{by_cell}"
    );
    assert!(!timed(trials(Format::Table)).contains('\u{1b}'));
}

#[test]
fn every_format_streams() {
    for (format, extra_lines) in
        [(Format::Table, 1), (Format::Terminal, 1), (Format::Csv, 1), (Format::Json, 2)]
    {
        let [taken, rest] = write("seeds = 10_000", trials(format), &[reached(64)]);
        assert!(rest.len() < taken.len() / 4, "{format:?}");
        let whole = taken + &rest;
        assert_eq!(whole.lines().count(), 10_000 + extra_lines, "{format:?}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&whole).is_ok(), format == Format::Json);
    }
}

#[test]
fn parameters_are_empty_where_they_do_not_apply() {
    let text =
        "seeds = 1\nv_sum = 48\ntrainer = ['sgd', 'spectral']\nlr = [1, 2]\nactivation = { poly = [0, 1] }";
    assert_eq!(
        rows(text, trials(Format::Csv), &[Pending]),
        "sweep,model,d,delta,v_sum,trainer,activation,lr,seed,status,samples,loss,last_loss\n\
         main,bsc,300,0.3,48.0,sgd,\"{poly=[0,1]}\",1.0,0,pending,,,\n\
         main,bsc,300,0.3,48.0,sgd,\"{poly=[0,1]}\",2.0,0,pending,,,\n\
         main,bsc,300,0.3,48.0,spectral,,,0,pending,,,\n"
    );
}

const REAL_DATA: &str = "trainer = 'adam'\ndataset = 'cells'\n";

/// Carries the accuracy, in billionths, to `with_metrics`.
fn completed(accuracy: f64) -> TrialStatus {
    Completed { samples: (accuracy * 1e9).round() as u64 }
}

fn with_metrics(status: TrialStatus) -> (TrialStatus, Metrics) {
    let Completed { samples } = status else { return (status, Metrics::default()) };
    let accuracy = samples as f64 / 1e9;
    (
        Completed { samples: 1600 },
        Metrics::new([("accuracy", accuracy), ("balanced_accuracy", accuracy - 0.1)])
            .expect("both are finite"),
    )
}

/// The `count` entries of each line that come before `diverged` or `last_loss`, and `commonest_accuracy`.
fn endings(csv: &str, count: usize) -> Vec<String> {
    let ending = |line: &str| {
        let entries: Vec<_> = line.split(',').collect();
        entries[entries.len() - 2 - count..entries.len() - 2].join(",")
    };
    csv.lines().map(ending).collect()
}

#[test]
fn trials_on_real_data_have_accuracies() {
    let csv = rows(&format!("{REAL_DATA}seeds = 2"), trials(Format::Csv), &[completed(1.0), Pending]);
    assert_eq!(
        endings(&csv, 5),
        ["status,samples,loss,accuracy,balanced_accuracy", "completed,1600,,1.0,0.9", "pending,,,,"]
    );
}

/// The interval is `scipy.stats.t.interval(0.95, 2, 0.8, 0.1 / sqrt(3))`, cut at 1.
#[test]
fn cells_on_real_data_have_accuracies_and_no_statistics_of_samples() {
    let [low, middle, high] = [0.7, 0.8, 0.9].map(completed);
    for (statuses, expected) in [
        ([low, middle, high], "3,3,0,,,,,,,,,,0.8,0.1,0.551586228825,1.0,0.7"),
        ([low, Running, high], "3,2,0,,,,,,,,,,0.7,,,,0.6"),
        ([low, Pending, Diverged { samples: 1600 }], "3,2,0,,,,,,,,,,,,,,"),
    ] {
        let csv = rows(&format!("{REAL_DATA}seeds = 3"), cells(Format::Csv), &statuses);
        assert!(csv.contains(
            ",bayes_loss,accuracy_mean,accuracy_sd,accuracy_lo,accuracy_hi,balanced_accuracy_mean,diverged,commonest_accuracy\n"
        ));
        assert_eq!(endings(&csv, 17)[1], expected);
    }
    let table = rows(&format!("{REAL_DATA}seeds = 1"), cells(Format::Table), &[low]);
    assert!(table.contains("planned  n  accuracy_mean"), "{table}");
}

#[test]
fn each_curve_has_the_size_that_reaches_the_target() {
    let curves = [
        ([0.99, 0.86, 0.9], "100.0,10.0,1000.0,interpolated"),
        ([0.99, 0.95, 0.97], ",0.0,10.0,at_smallest"),
        ([0.85, 0.6, 0.7], "inf,1000.0,inf,not_reached"),
        // Within the noise of the target, more cells might or might not be needed.
        ([0.899, 0.6, 0.7], "inf,100.0,inf,not_reached"),
        // A lucky small size does not count if a larger one falls short.
        ([0.92, 0.95, 0.88], "316.227766017,0.0,1000.0,interpolated"),
    ];
    let pairs = curves.iter().flat_map(|(means, _)| means).flat_map(|mean| [mean - 0.001, mean + 0.001]);
    let statuses: Vec<_> =
        pairs.map(completed).chain([completed(1.0), completed(1.0)]).chain([Pending; 4]).collect();
    let text = format!(
        "{REAL_DATA}seeds = 2\nd = [1, 2, 3, 4, 5, 6]\ntrain_size = [1000, 10, 100]\ntarget_accuracy = 0.9"
    );
    let expected = curves.iter().map(|&(_, ending)| ending).chain([",,,"]).flat_map(|ending| [ending; 3]);
    let header = "size_needed,size_needed_lo,size_needed_hi,size_status";
    assert_eq!(
        endings(&rows(&text, cells(Format::Csv), &statuses), 4),
        [header].into_iter().chain(expected).collect::<Vec<_>>()
    );
}

#[test]
fn csv_spares_readers_what_they_would_misread() {
    for (name, entry) in [("NA", "'NA"), ("1e3", "'1e3"), ("True", "'True"), ("-1", "'-1"), ("1st", "1st")] {
        let text = format!("seeds = 1\nlr = 1e-20\nthreshold = 1.25e-16\n[[sweep]]\nname = '{name}'");
        let csv = rows(&text, trials(Format::Csv), &[Pending]);
        assert_eq!(csv.lines().nth(1), Some(&*format!("{entry},bsc,300,0.2,1.0e-20,1.25e-16,0,pending,,,")));
    }
    assert!(
        rows("mean = 0.5", cells(Format::Csv), &[Pending])
            .starts_with("sweep,model,d,delta,noise_mean,planned")
    );
}

fn read_parquet(bytes: Vec<u8>) -> SerializedFileReader<impl parquet::file::reader::ChunkReader> {
    let mut file = tempfile::tempfile().expect("a scratch file");
    std::io::Write::write_all(&mut file, &bytes).expect("room for it");
    SerializedFileReader::new(file).expect("a Parquet file")
}

/// Between them these have every column of results, and parameters of each kind and of mixed kinds.
#[test]
fn parquet_holds_what_json_does() {
    let synthetic = "seeds = 8\nprecision = 1\nmax_seeds = 8\ntrainer = ['spectral', 'layerwise']\nnormalise = true\n\
        [[sweep]]\nmean = 0.5\ntau = [0.5, 'auto']\ngamma1 = 2\ninformative = 3\n[[sweep]]\nv_sum = 3\ngamma1 = 3";
    let real = format!("{REAL_DATA}seeds = 2\ntrain_size = [10, 'all']\ntarget_accuracy = 0.5");
    for (text, statuses) in [
        (synthetic, &[reached(7), EXHAUSTED, reached(9)][..]),
        (synthetic, &[reached(7)]),
        (&real, &[completed(0.9)]),
    ] {
        for options in [cells, trials] {
            let timed = |format| RowRequest { timing: true, ..options(format) };
            let json: Vec<serde_json::Map<_, _>> =
                serde_json::from_str(&rows(text, timed(Format::Json), statuses)).unwrap();
            let reader = read_parquet(write_bytes(text, timed(Format::Parquet), statuses).concat());
            assert_eq!(reader.metadata().file_metadata().num_rows() as usize, json.len());
            for (row, expected) in reader.get_row_iter(None).unwrap().map(Result::unwrap).zip(json) {
                assert!(row.get_column_iter().map(|(name, _)| name).eq(expected.keys()));
                for (name, field) in row.get_column_iter() {
                    let expected = &expected[name];
                    let is_same = match field {
                        Field::Null => expected.is_null(),
                        Field::Bool(truth) => expected == if *truth { "true" } else { "false" },
                        Field::Long(integer) => expected.is_u64() && expected == integer,
                        Field::Double(f64::INFINITY) => expected == "inf",
                        // serde_json's own reading of a real can be off in the last place.
                        Field::Double(real) => {
                            expected.is_f64()
                                && (expected.as_f64().unwrap() - real).abs() <= 1e-15 * real.abs()
                        }
                        Field::Str(text)
                            if ["tau", "informative", "mean", "noise_mean"].contains(&name.as_str()) =>
                        {
                            expected.to_string().trim_matches('"') == text
                        }
                        Field::Str(text) => expected == text,
                        _ => false,
                    };
                    assert!(is_same, "{name}: {field:?} against {expected}");
                }
            }
        }
    }
}

#[test]
fn parquet_streams_in_row_groups() {
    let [taken, rest] = write_bytes("seeds = 300_000", trials(Format::Parquet), &[reached(64)]);
    assert!(rest.len() < taken.len() / 2);
    let reader = read_parquet([taken, rest].concat());
    assert_eq!(reader.metadata().file_metadata().num_rows(), 300_000);
    let last = reader.get_row_group(reader.num_row_groups() - 1).unwrap();
    let row = last.get_row_iter(None).unwrap().last().unwrap().unwrap();
    assert!(reader.num_row_groups() > 2 && row.to_string().contains("seed: 299999"), "{row}");
}

#[test]
fn tables_say_why_a_median_is_infinite() {
    const DIVERGED: TrialStatus = Diverged { samples: 64 };
    let columns = ["median_lo", "median", "median_hi", "ert", "diverged"].map(String::from).to_vec();
    for (d, statuses, expected) in [
        (300, [DIVERGED; 3], "diverged diverged diverged diverged 3"),
        (300, [EXHAUSTED, DIVERGED, EXHAUSTED], "> budget > budget diverged > budget 1"),
        (300, [DIVERGED, reached(64), DIVERGED], "64.0 diverged diverged 192.0 2"),
        (3, [EXHAUSTED; 3], "unreachable unreachable unreachable unreachable 0"),
    ] {
        let options = RowRequest { columns: columns.clone(), ..cells(Format::Table) };
        let table = rows(&format!("d = {d}\nseeds = 3"), options, &statuses);
        assert_eq!(table.split_whitespace().skip(columns.len()).collect::<Vec<_>>().join(" "), expected);
    }
    let stopped = rows("seeds = 8\nprecision = 0.1", cells(Format::Csv), &[DIVERGED]);
    assert!(stopped.contains(",stopped,diverged\n") && stopped.ends_with(",diverged,8\n"), "{stopped}");
}

#[test]
fn a_terminal_folds_constant_columns_and_joins_intervals() {
    let statuses =
        [reached(388_000), reached(404_192), EXHAUSTED, EXHAUSTED, reached(900), Diverged { samples: 64 }];
    let expected = "\
sweep=main  model=bsc  delta=0.2  planned=2  n=2

  d  reached  mean (95% interval)  median (50% interval)       ert          bayes_loss  diverged
 90        2  396k (293k to 499k)  396k (388k to 404k)         396k         0.001135           0
  3        0  -                    unreachable                 unreachable  0.9533             0
300        1  -                    diverged (900 to diverged)  964          1.079e-10          1

unreachable: the threshold is below the Bayes loss, so no budget would reach it
";
    assert_eq!(rows("d = [90, 3, 300]\nseeds = 2", cells(Format::Terminal), &statuses), expected);
}

#[test]
fn a_selection_drops_rows_and_changes_none() {
    let text = format!("{REAL_DATA}seeds = 1\ntrain_size = [10, 1000]\ntarget_accuracy = 0.9");
    let statuses = [0.85, 0.95].map(completed);
    let filters = vec![Filter { key: "train_size".into(), values: vec!["1e3".into()] }];
    let selection = Selection { sweep: None, filters };
    for options in [cells(Format::Csv), trials(Format::Csv)] {
        let whole = rows(&text, options.clone(), &statuses);
        let part = rows(&text, RowRequest { selection: selection.clone(), ..options }, &statuses);
        assert!(part.lines().eq(whole.lines().step_by(2)), "{part}");
    }
}

#[test]
fn a_programs_params_keep_their_types_and_its_metrics_get_columns() {
    let text = "trainer = 'command'\nseeds = 2\n[command]\nrun = ['true']\n[params]\nlr = [-1, 0.5]\nflag = true\nword = 'NA'";
    let statuses = [completed(0.1), completed(0.9)];
    let json: serde_json::Value = serde_json::from_str(&rows(text, cells(Format::Json), &statuses)).unwrap();
    assert!(json[0]["flag"] == true && json[0]["lr"] == -1 && json[0]["lr__mean"].is_null(), "{json}");
    assert!(json[0]["accuracy_mean"] == 0.5 && json[0]["accuracy_lo"].as_f64().unwrap() < -4.0, "{json}");

    let named = |format| RowRequest {
        columns: ["word", "flag", "lr", "accuracy"].map(String::from).to_vec(),
        ..trials(format)
    };
    assert!(
        rows(text, named(Format::Csv), &statuses).starts_with("word,flag,lr,accuracy\n'NA,TRUE,-1,0.1\n")
    );
    let reader = read_parquet(write_bytes(text, named(Format::Parquet), &statuses).concat());
    let first = reader.get_row_iter(None).unwrap().next().unwrap().unwrap();
    assert_eq!(first.to_string(), r#"{word: "NA", flag: true, lr: -1E0, accuracy: 0.1}"#);
    assert!(!rows(text, cells(Format::Table), &statuses).contains("median"));
    assert!(rows(text, cells(Format::Terminal), &statuses).contains("  0.5 (-4.582 to 5.582)"));
    let close = [completed(0.5), completed(0.500_004)];
    assert!(rows(text, cells(Format::Terminal), &close).contains("  0.50000 (0.49998 to 0.50003)"));
}
