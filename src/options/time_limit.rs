//! `--max-time`

use std::time::Duration;

use super::at_least_a_second;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// Seconds, a time with units, or a time as Slurm writes it. Slurm itself would take a bare number for minutes.
pub(crate) fn time_limit(text: &str) -> Result<Duration, String> {
    let seconds = slurm_seconds(text).map(|seconds| seconds.to_string());
    at_least_a_second(seconds.as_deref().unwrap_or(text))
        .map_err(|reason| format!("{reason}; Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S work too"))
}

fn slurm_seconds(text: &str) -> Option<u64> {
    let (days, clock) = text.split_once('-').map_or((None, text), |(days, clock)| (Some(days), clock));
    let fields: Vec<_> = days.into_iter().chain(clock.split(':')).collect();
    let units: &[u64] = match (days, fields.len()) {
        (Some(_), ..=4) => &[DAY, HOUR, MINUTE, 1],
        (None, 3) => &[HOUR, MINUTE, 1],
        (None, 2) => &[MINUTE, 1],
        _ => return None,
    };
    fields.iter().zip(units).map(|(field, unit)| Some(u64::from(field.parse::<u32>().ok()?) * unit)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_seconds_and_slurms_forms() {
        let forms = [
            ("90", 90),
            ("2h", 7200),
            ("1e3", 1000),
            ("90:30", 5430),
            ("01:02:03", 3723),
            ("1-2", 93_600),
            ("1-0:5", 86_700),
        ];
        for (text, seconds) in forms {
            assert_eq!(time_limit(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        for text in
            ["", "0", "0:00", "-5", "1:", "1:2:3:4", "1-2:3:4:5", "1-2-3", "1x", "nan", "4294967295-0"]
        {
            assert!(time_limit(text).is_err(), "{text}");
        }
    }

    #[test]
    fn it_reads_back_any_time_that_squeue_prints() {
        for seconds in (1..=100_000_000).step_by(99_991) {
            let (days, hours, minutes) = (seconds / DAY, seconds % DAY / HOUR, seconds % HOUR / MINUTE);
            let text = format!("{days}-{hours:02}:{minutes:02}:{:02}", seconds % MINUTE);
            assert_eq!(time_limit(&text), Ok(Duration::from_secs(seconds)), "{text}");
        }
    }
}
