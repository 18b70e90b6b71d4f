//! `tune`, whose race raises budgets, and axes of thresholds, whose trials are leased together.

use latentsweep_common::{Campaign, Source, Trial};

use super::{
    cluster::Cluster,
    worker::{Worker, samples_needed},
};

#[test]
fn a_race_gives_a_cell_s_own_seeds_to_the_winner_alone() {
    let settings = "name=a lr=0.01,0.02,0.03,0.04,0.05 tune=lr tune_seeds=1 seeds=2";
    let (mut cluster, mut worker) = (Cluster::with(settings), Worker::new(1, "host", 2));
    while !cluster.call(&mut worker).idle {
        cluster.check();
        worker.finish_all();
    }

    let source = Source { overrides: settings.split(' ').map(String::from).collect(), ..Source::default() };
    let campaign = Campaign::parse(&source).unwrap();
    let cells: Vec<_> = campaign.sweeps()[0].cells().map(|(_, cell)| cell).collect();
    let key = |index: usize, seed| Trial { cell: cells[index].clone(), seed }.key();
    let winner = (0..5).min_by_key(|&index| samples_needed(key(index, 1_000_000_000))).unwrap();
    for index in 0..5 {
        assert_eq!(cluster.store.outcomes.contains_key(&key(index, 0)), index == winner);
    }
    assert_eq!(cluster.counts("a"), [0, 0, 5 + 2, 0]);
}

#[test]
fn thresholds_share_a_lease_until_one_has_a_checkpoint_of_its_own() {
    let runs = |cluster: &mut Cluster, spare_holdings| {
        let mut request = Worker::new(1, "host", 4).request();
        request.report.spare_holdings = spare_holdings;
        let grants = cluster.answer(&request).grants.into_iter();
        let mut runs: Vec<_> =
            grants.map(|grant| (grant.trial().cell.threshold, grant.later_thresholds)).collect();
        runs.sort_by(|one, other| other.0.total_cmp(&one.0));
        assert_eq!(cluster.counts("a")[0], 0);
        runs
    };
    let settings = "threshold=0.1,0.5,0.05,0.2 seeds=1";
    assert_eq!(runs(&mut Cluster::with(settings), 100), [(0.5, vec![0.2, 0.1, 0.05])]);
    assert_eq!(runs(&mut Cluster::with(settings), 1), [(0.5, vec![0.2]), (0.1, vec![]), (0.05, vec![])]);

    let mut cluster = Cluster::with(settings);
    cluster.scheduler.checkpoint_stored("threshold=0.1 seed=0".parse::<Trial>().unwrap().key());
    assert_eq!(runs(&mut cluster, 100), [(0.5, vec![0.2]), (0.1, vec![0.05])]);
}

#[test]
fn the_counts_of_a_search_never_fall_and_more_rounds_are_announced() {
    for settings in [
        "d=30,40 lr=0.01,0.02,0.03,0.04,0.05 tune=lr seeds=2",
        "d=30,40 lr={log_uniform=[0.001,1]} candidates=20 minimize=loss batch=2 seeds=2 max_samples=1600",
        "d={from=30,to=90,step=3} lr=0.01,0.02 boundary=d tune=lr seeds=2 max_samples=3000",
        "d=30,40 seeds=6 precision=0.05",
    ] {
        let (mut cluster, mut worker) = (Cluster::with(settings), Worker::new(1, "host", 2));
        let mut before = cluster.status("a");
        assert!(before.has_more_rounds(), "{settings}");
        while !cluster.call(&mut worker).idle {
            let now = cluster.status("a");
            assert!(now.done >= before.done && now.total >= before.total, "{before:?} became {now:?}");
            assert!(
                now.most() <= before.most() && (before.has_more_rounds() || now.total == before.total),
                "{now:?}"
            );
            before = now;
            worker.finish_all();
        }
        let last = cluster.status("a");
        assert_eq!(last.done, last.most(), "{settings}");
    }
}

#[test]
fn a_long_race_waits_behind_the_own_seeds_of_other_cells() {
    // Fewer than 1,000 samples reach nothing, so that race is over at once. The other goes on for rounds.
    let settings =
        "max_samples=200,100000 d=30,40 zip=max_samples,d lr=0.01,0.02 tune=lr tune_seeds=1 seeds=4";
    let (mut cluster, mut worker) = (Cluster::with(settings), Worker::new(1, "host", 1));
    let mut budgets = Vec::new();
    loop {
        let reply = cluster.call(&mut worker);
        budgets.extend(reply.grants.iter().map(|grant| grant.trial().cell.max_samples));
        worker.finish_all();
        if reply.idle {
            break;
        }
    }
    let last_of_the_short = budgets.iter().rposition(|&budget| budget == 200).unwrap();
    assert!(budgets[..last_of_the_short].iter().all(|&budget| budget <= 256), "{budgets:?}");
}
