//! Choosing GPUs. With `--features emulator`, also workers whose cards run the real kernels on the CPU.

use crate::support::{Lab, Process, TRIVIAL};

#[test]
fn auto_says_nothing_where_no_card_is_visible() {
    let lab = Lab::new();
    let mut run = lab.command(&format!("run {TRIVIAL} delta=0 seeds=1 --gpus auto"));
    let output = Process::spawn(run.env("CUDA_VISIBLE_DEVICES", "")).finish().exited(0);
    assert_eq!(output.stderr, "adhoc: 1 trial, 0 already done\nadhoc: 1 computed, 0 reused\n");
}

#[test]
fn a_gpu_that_is_not_there_is_refused_before_anything_is_stored() {
    let lab = Lab::new();
    lab.run(&format!("run {TRIVIAL} --gpus 99")).exited(2).says("--gpus: there is no GPU 99");
    lab.run(&format!("run {TRIVIAL} --gpus 0-3")).exited(2).says("such as `0,1`");
    let mut worker = lab.command("worker --coordinator 127.0.0.1:1");
    Process::spawn(worker.env("LATENTSWEEP_GPUS", "99")).finish().exited(2).says("there is no GPU 99");
    assert_eq!(lab.files(), [""; 0]);
}

#[cfg(feature = "emulator")]
mod emulated {
    use nix::sys::signal::Signal;

    use crate::support::{Lab, Process, undisturbed, until};

    /// Steps that are just large enough for a GPU to be given them.
    const SUITED: &str = "name=a d=128 width=256 latents=2 test_size=64";
    /// Trials of a few such steps.
    const BRIEF: &str = "delta=0.02 threshold=0.5 resolution=0.5 max_samples=1280";
    const ROWS: &str = "--trials --format csv";
    const CARD: &str = "emulated card";
    const CONTINUING: &str = "continuing from a checkpoint";

    /// `cards` has a word for each card, which names its fault.
    fn spawn(lab: &Lab, cards: &str, line: &str) -> Process {
        Process::spawn(lab.command(line).env("LATENTSWEEP_EMULATED_GPUS", cards))
    }

    #[test]
    fn two_cards_and_a_cpu_give_the_rows_and_curves_of_a_cpu_alone() {
        let settings = format!("{SUITED} {BRIEF} model=bsc,gaussian lr=0.02,1e9 batch=8,64 seeds=2");
        let (lab, alone) = (Lab::new(), Lab::new());
        let output = spawn(&lab, "sound,sound", &format!("run {settings} {ROWS}")).finish().exited(0);
        assert_eq!(output.stdout, alone.ok(&format!("run {settings} {ROWS} --gpus none")).stdout);
        assert!(!output.stderr.contains("WARN"), "{}", output.stderr);
        let curves = "results a --curves --format csv";
        assert_eq!(lab.ok(curves).stdout, alone.ok(curves).stdout);

        // A CPU runs the small steps, and decides the trials that diverge.
        let timed = lab.ok(&format!("results a {ROWS} --timing"));
        let [batches, statuses, devices] = ["batch", "status", "device"].map(|name| timed.column(name));
        for ((batch, status), device) in batches.iter().zip(&statuses).zip(&devices) {
            assert_eq!(device, if batch == "8" || status == "diverged" { "cpu" } else { CARD });
        }
        assert_eq!(devices.iter().filter(|device| *device == CARD).count(), 4);
    }

    #[test]
    fn a_card_trains_an_axis_of_thresholds_as_separate_runs_would() {
        let cell = format!("{SUITED} delta=0.02 lr=0.02 resolution=0.5 max_samples=1280 seeds=1");
        let (lab, apart) = (Lab::new(), Lab::new());
        for threshold in ["0.9", "0.5", "0.001"] {
            apart.ok(&format!("run {cell} threshold={threshold}"));
        }
        let line = format!("run {cell} threshold=0.9,0.5,0.001 {ROWS}");
        assert_eq!(spawn(&lab, "sound", &line).finish().exited(0).stdout, apart.ok(&line).stdout);
        let timed = lab.ok(&format!("results a {ROWS} --timing"));
        assert_eq!(timed.column("status"), ["reached", "reached", "exhausted"]);
        assert_eq!(timed.column("device"), [CARD; 3]);
    }

    #[test]
    fn a_faulty_card_gives_one_message_and_costs_no_attempt() {
        let settings = format!("{SUITED} {BRIEF} seeds=6");
        let expected = undisturbed(&settings);
        for (card, cause) in
            [("wrong", "differs from the CPU's"), ("lost", "an error"), ("full", "free memory")]
        {
            let lab = Lab::new();
            let output = spawn(&lab, card, &format!("run {settings} {ROWS}")).finish().exited(0).says(cause);
            assert_eq!(output.stdout, expected);
            assert_eq!(output.stderr.matches("WARN").count(), 1, "{}", output.stderr);
        }
    }

    #[test]
    fn a_slow_trial_moves_to_an_idle_card_and_back_with_the_same_row() {
        let settings = format!("{SUITED} delta=0.3 lr=0.00002 threshold=0.2 seeds=1");
        let lab = Lab::new();
        let coordinator = lab.coordinator("--lease 1000");
        coordinator.ok(&format!("submit {settings}"));
        let slow = coordinator.worker("--gpus none");
        until("the trial to run", || coordinator.status("a")["running"] == 1);

        // While the CPU's worker is frozen, it cannot finish the trial before the card is there.
        slow.signal(Signal::SIGSTOP);
        let fast = spawn(&lab, "sound", &format!("worker --drain 100 --coordinator {}", coordinator.url));
        until("the card to be known", || coordinator.metric("worker_gpus") == 1);
        slow.signal(Signal::SIGCONT);
        until("the trial to move", || fast.log().contains(CONTINUING));
        assert_eq!(coordinator.metric("gpu_trials"), 1);
        assert!(coordinator.ok("status").stdout.contains(CARD));

        fast.stop(Signal::SIGTERM).exited(0);
        until("the trial to end", || coordinator.status("a")["done"] == 1);
        assert!(slow.log().contains(CONTINUING));
        assert_eq!(coordinator.rows("a"), undisturbed(&settings));
    }
}
