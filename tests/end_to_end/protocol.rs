//! What a faulty or foreign worker sends is checked, and large answers arrive whole.

use latentsweep_common::{Key, NUMERICS};
use latentsweep_proto::{Checksum, MAX_HOLDINGS, v1};
use tonic::Code;

use crate::support::{Lab, Puppet, SMALL, TRIVIAL, undisturbed};

fn survived(lease: &v1::Lease) -> v1::Outcome {
    let fact = v1::Fact::Survived.into();
    v1::Outcome { trial: lease.trial.clone(), fact, samples: 1, numerics: NUMERICS, ..Default::default() }
}

fn checkpoint(key: &[u8], step: u64, data: &[u8]) -> v1::CheckpointChunk {
    let mut digest = Checksum::of_checkpoint(Key::try_from(key).unwrap());
    digest.update(data);
    let (size, sha256) = (data.len() as u64, digest.finish());
    let header = v1::CheckpointHeader {
        key: key.to_vec(),
        numerics: NUMERICS,
        step,
        size,
        sha256,
        is_imported: false,
    };
    v1::CheckpointChunk { header: Some(header), data: data.to_vec() }
}

#[test]
fn another_version_is_refused_with_both_named() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    let mut puppet = Puppet::connect(&coordinator.url);
    for refused in [
        puppet.exchange(|request| request.worker.as_mut().unwrap().version = "99.0.0".into()),
        puppet.exchange(|request| request.protocol = 99),
        puppet.exchange(|request| request.numerics = 99),
    ] {
        let status = refused.unwrap_err();
        assert_eq!(status.code(), Code::FailedPrecondition);
        assert!(
            ["version mismatch", " 99", env!("CARGO_PKG_VERSION")]
                .iter()
                .all(|part| status.message().contains(part))
        );
    }
    assert_eq!(coordinator.metric("workers"), 0);
}

#[test]
fn outcomes_are_acknowledged_one_by_one_and_the_first_fact_stays() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL} seeds=3"));
    let mut puppet = Puppet::connect(&coordinator.url);
    let leases = puppet.lease(3);
    let mut outcomes: Vec<_> = leases.iter().map(survived).collect();
    outcomes[1].seconds = f64::NAN;
    let reply = puppet.exchange(|request| request.outcomes = outcomes).unwrap();
    assert_eq!(reply.rejections.iter().map(|rejection| rejection.index).collect::<Vec<_>>(), [1]);

    let diverged = v1::Outcome { fact: v1::Fact::Diverged.into(), ..survived(&leases[0]) };
    puppet.exchange(|request| request.outcomes = vec![diverged, survived(&leases[2])]).unwrap();
    assert_eq!(
        coordinator.ok("results a --trials --format csv").column("status"),
        ["exhausted", "pending", "exhausted"]
    );
    let counts = ["outcomes", "rejected_outcomes", "redundant_outcomes", "contradictions"];
    assert_eq!(counts.map(|name| coordinator.metric(&format!("{name}_total"))), [2, 1, 1, 1]);
}

#[test]
fn a_trial_that_keeps_contradicting_the_store_fails() {
    let settings = "name=a d=30 width=64 lr=1e6 seeds=1";
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit {settings}"));
    let mut puppet = Puppet::connect(&coordinator.url);
    let untrue = v1::Outcome { samples: 100_000, ..survived(&puppet.lease(1)[0]) };
    puppet.exchange(|request| (request.outcomes, request.leaving) = (vec![untrue], true)).unwrap();
    coordinator.ok("worker --exit-when-idle 0");
    assert!(coordinator.ok("status a").stdout.contains("its outcome contradicts the stored one"));
}

#[test]
fn malformed_and_extreme_reports_leave_the_coordinator_sound() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {SMALL}"));
    let mut puppet = Puppet::connect(&coordinator.url);
    let holding = v1::Holding { key: vec![7; 32], budget: u64::MAX, progress: Some(u64::MAX), gpus: vec![9] };
    let malformed = [
        puppet.exchange(|request| request.worker = None),
        puppet.exchange(|request| request.holdings = vec![v1::Holding::default()]),
        puppet.exchange(|request| request.holdings = vec![holding.clone(); MAX_HOLDINGS + 1]),
        puppet.exchange(|request| request.outcomes = vec![v1::Outcome::default(); MAX_HOLDINGS + 1]),
        puppet.exchange(|request| request.crashes = vec![v1::Crash::default()]),
    ];
    assert_eq!(malformed.map(|answer| answer.unwrap_err().code()), [Code::InvalidArgument; 5]);

    let extreme = puppet.exchange(|request| {
        let host = format!("\u{1b}[2J\0\n{}", "δ".repeat(10_000));
        request.worker = Puppet::worker(1, &host, u32::MAX, u64::MAX);
        (request.holdings, request.wanted) = (vec![holding; 2], u32::MAX);
    });
    assert_eq!(extreme.unwrap().leases.len(), 8);
    let shown = coordinator.ok("status").stdout + &coordinator.process.log();
    assert!(!shown.contains(['\u{1b}', '\0']) && !shown.contains(&"δ".repeat(200)));
    puppet.exchange(|request| request.leaving = true).unwrap();
    coordinator.ok("worker --exit-when-idle 0");
    assert_eq!(coordinator.rows("a"), undisturbed(SMALL));
}

#[test]
fn only_a_whole_and_later_checkpoint_is_kept() {
    let settings = "name=a d=30 delta=0.05 width=70 lr=0.02 seeds=1";
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit {settings}"));
    let mut puppet = Puppet::connect(&coordinator.url);
    let key = puppet.lease(1).remove(0).key;
    assert!(puppet.save(vec![checkpoint(&key, 20, b"not a trainer's state")]).unwrap());
    assert!(!puppet.save(vec![checkpoint(&key, 10, b"a zombie's")]).unwrap());
    assert!(!puppet.save(vec![checkpoint(&[7; 32], 30, b"no campaign's")]).unwrap());
    let sound = checkpoint(&key, 30, b"data");
    let oversized = sound.header.clone().map(|header| v1::CheckpointHeader { size: u64::MAX, ..header });
    for faulty in [
        vec![],
        vec![v1::CheckpointChunk { data: b"da".to_vec(), ..sound.clone() }],
        vec![v1::CheckpointChunk { data: b"date".to_vec(), ..sound.clone() }],
        vec![v1::CheckpointChunk { header: oversized, ..sound.clone() }],
    ] {
        assert!(puppet.save(faulty).is_err());
    }
    puppet.exchange(|request| request.leaving = true).unwrap();

    // Its checksum is right, so it is the engine that must refuse it.
    coordinator.ok("worker --exit-when-idle 0").says("step=20").says("the checkpoint is damaged");
    assert_eq!(coordinator.rows("a"), undisturbed(settings));
}

#[test]
fn a_reply_full_of_long_trials_fits_in_a_message() {
    let lab = Lab::new();
    let signs: String = (0..1 << 14).map(|index| format!("{:x}", index * index % 13)).collect();
    lab.write("a.toml", format!("latents = 16\nd = 16\nseeds = 400\ntarget = {{ signs = '{signs}' }}"));
    let coordinator = lab.coordinator("");
    coordinator.ok("submit a.toml");
    assert!((100..400).contains(&Puppet::connect(&coordinator.url).lease(400).len()));
}

#[test]
fn results_and_status_larger_than_a_message_arrive_whole() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("--max-attempts 2");
    coordinator.ok(&format!("submit name=a {TRIVIAL} seeds=4500"));
    let mut puppet = Puppet::connect(&coordinator.url);
    let mut leases = puppet.lease(1500);
    while !leases.is_empty() {
        let crashes = leases
            .into_iter()
            .map(|lease| v1::Crash { key: lease.key, reason: "x".repeat(2000), ..Default::default() })
            .collect();
        leases =
            puppet.exchange(|request| (request.crashes, request.wanted) = (crashes, 1500)).unwrap().leases;
    }
    let status = coordinator.status("a");
    assert!(status["failures"].to_string().len() > 4 << 20);
    assert_eq!(status["failures"], lab.status("a")["failures"]);

    coordinator.ok(&format!("submit name=b {TRIVIAL} seeds=30000"));
    let results = "results b --trials --format json";
    let rows = coordinator.ok(results).stdout;
    assert!(rows.len() > 4 << 20, "{}", rows.len());
    assert!(rows == lab.ok(results).stdout);
}
