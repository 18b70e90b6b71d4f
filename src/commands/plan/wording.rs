//! An estimate, for people and for programs.

use bytesize::ByteSize;
use latentsweep_common::{Campaign, counted, with_separators};
use latentsweep_statistics::Cost;
use serde_json::{Value, json};

use super::estimate::{Estimate, Time};

const HOUR: f64 = 3600.0;

/// Lines of a label and a statement, with a tab between.
pub(super) fn lines(estimate: &Estimate) -> Vec<String> {
    let Estimate { is_sampled, stored, left, memory, time, cpu_only } = estimate;
    let about = if *is_sampled { "about " } else { "" };
    let mut lines = vec![format!("stored\t{about}{}", counted(*stored, "trial"))];
    lines.push(format!("left\t{about}{}", counted(*left, "trial")));
    if *left > 0 {
        lines.extend(time.iter().flat_map(|time| time_lines(time, *left)));
        lines.extend(
            (*memory > 0).then(|| format!("memory\tup to {about}{} for each thread", ByteSize(*memory))),
        );
    }
    lines.extend(
        cpu_only.map(|(count, reason)| format!("CPU only\t{about}{}: {reason}", counted(count, "trial"))),
    );
    lines.extend(is_sampled.then(|| "\tall judged from a sample of the trials".to_owned()));
    lines
}

/// What `tune` and `boundary` train of the whole grid, for which `grid` is the estimate.
pub(super) fn search(cost: Cost, campaign: &Campaign, grid: Option<&Estimate>) -> String {
    let each =
        grid.filter(|grid| grid.left > 0).and_then(|grid| Some(grid.time.as_ref()?.most / grid.left as f64));
    let time = each.map(|each| format!(", or up to about {} from the start", core_time(each * cost.work)));
    let work = match cost.work < cost.trials as f64 {
        true if campaign.has_commands() => format!(
            ". If the program reports its metric as it goes and uses `keep`, that is the work of about {:.0} full ones",
            cost.work
        ),
        true => format!(", with the work of about {:.0} full ones", cost.work),
        false => String::new(),
    };
    let trials = counted(cost.trials, "trial");
    format!(
        "\nThose figures are for the whole grid. The search trains at most {trials}{work}{}.\n",
        time.unwrap_or_default()
    )
}

fn time_lines(Time { most, likely, unknown }: &Time, left: u64) -> [String; 2] {
    let likely = match (likely, *unknown) {
        (None, _) => "less if trials reach the threshold; run one seed first for a likely figure".to_owned(),
        (Some(likely), 0) => format!("likely {}", core_time(*likely)),
        (Some(likely), unknown) => format!(
            "likely {} or less: for {} of the {}, nothing stored says how long they take",
            core_time(*likely),
            with_separators(unknown),
            counted(left, "trial")
        ),
    };
    [
        format!("time\tup to about {} on this machine, at the full budget", core_time(*most)),
        format!("\t{likely}"),
    ]
}

/// To two digits, which is all that a calibration is good for.
fn core_time(seconds: f64) -> String {
    let (amount, unit) = match seconds {
        ..100.0 => (seconds, "seconds"),
        ..HOUR => (seconds / 60.0, "minutes"),
        _ => (seconds / HOUR, "hours"),
    };
    match format!("{amount:.1e}").parse().unwrap_or(amount) {
        amount @ 1e15.. => format!("{amount:e} core-{unit}"),
        amount @ 10.0.. => format!("{} core-{unit}", with_separators(amount as u64)),
        amount => format!("{amount} core-{unit}"),
    }
}

pub(super) fn json(estimate: &Estimate) -> Value {
    let time = estimate.time.as_ref();
    json!({
        "sampled": estimate.is_sampled,
        "stored": estimate.stored,
        "left": estimate.left,
        "memory": estimate.memory,
        "cpu_only": estimate.cpu_only.map_or(0, |(count, _)| count),
        "most_core_hours": time.map(|time| time.most / HOUR),
        "likely_core_hours": time.and_then(|time| time.likely).map(|seconds| seconds / HOUR),
        "unknown": time.map(|time| time.unknown),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_have_two_digits_and_a_fitting_unit() {
        let expected = ["0.012 core-seconds", "2.5 core-minutes", "1.5 core-hours", "12,000 core-hours"];
        assert_eq!([0.01234, 150.0, 5400.0, 4.4e7].map(super::core_time), expected);
    }
}
