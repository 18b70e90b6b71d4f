//! Answers in words. Limits are rounded outwards, so a sentence never claims more than its row.

use latentsweep_common::{counted, listed, with_separators};

use super::contrast::{Answer, Reason};
use super::costs::Evidence;
use super::growth::Rejected;
use crate::bad_choice::STOPPED_EARLY;
use crate::digits::four_digits;

/// What follows the name of the quantity, as in "lies between 0.41 and 0.58 (estimate 0.50; …)".
/// `size` gives the smallest difference that matters near a number.
pub(super) fn claim(answer: Answer, evidence: Evidence, size: fn(f64) -> f64) -> String {
    let Evidence { cells, seeds, planned, never_reached, diverged, below_bayes, ended, .. } = evidence;
    let seeds_used = match evidence.is_partial() {
        true => format!("partial: {} of {}", with_separators(seeds as u64), counted(planned, "seed")),
        false => counted(seeds, "seed"),
    } + if evidence.is_one_run { ", which count as one" } else { "" };
    let of_all =
        |part: usize| format!("{} of {}", with_separators(part as u64), counted(cells * seeds, "trial"));
    let causes = |causes: &[(usize, &str)]| {
        let causes = causes.iter().filter(|(count, _)| *count > 0);
        listed(causes.map(|&(count, what)| format!("{} {what}", of_all(count))).collect(), "and")
    };
    let cut_short = causes(&[
        (never_reached - ended, "ran out of budget"),
        (ended, "ended without reaching"),
        (evidence.at_first_report, "passed at the first report"),
    ]);
    let bound = |side, limit: f64, round| {
        let limit = rounded(limit, size(limit), round);
        format!("is at {side} {limit} (a bound, since {cut_short}; 95% confidence, {seeds_used})")
    };
    let reason = match answer {
        Answer::Within { value, low, high } => {
            // Where the noise of the seeds cancels, the interval's width is only rounding error.
            let spell = |real, round| rounded(real, size(real).min(high - low).max(1e-3 * size(real)), round);
            let [low, high, value] =
                [spell(low, f64::floor), spell(high, f64::ceil), spell(value, f64::round)];
            return format!("lies between {low} and {high} (estimate {value}; 95% interval, {seeds_used})");
        }
        Answer::AtLeast(low) => return bound("least", low, f64::floor),
        Answer::AtMost(high) => return bound("most", high, f64::ceil),
        Answer::OneSeed(value) => {
            return format!("is {} with no interval ({seeds_used})", rounded(value, size(value), f64::round));
        }
        Answer::Withheld(Reason::TooFewValues) => return "is withheld, since it takes two values".to_owned(),
        Answer::Withheld(Reason::NoCommonSeed) if evidence.failed > 0 => {
            "no seed has a result in every cell".into()
        }
        Answer::Withheld(Reason::NoCommonSeed) => "the first seed has not finished in every cell".into(),
        Answer::Withheld(Reason::Unbounded) => cut_short + ", and they leave no bound on either side",
        Answer::Withheld(Reason::OneSeedNeverReached) => cut_short + ", and a bound takes two seeds",
        Answer::Withheld(Reason::NoFiniteCost) => {
            causes(&[
                (diverged, "diverged"),
                (below_bayes, "had a threshold below the Bayes loss"),
                (evidence.without_metric, "ended with no value above 0 for it"),
            ]) + ", which no budget would change"
        }
    };
    format!("is withheld, since {reason} ({seeds_used})")
}

/// What the user can change to get a better answer, as sentences that follow a claim.
pub(super) fn advice(evidence: Evidence, is_blurred: bool) -> String {
    let advice = [
        (is_blurred, "The gaps between the reports decide this answer, so report more often."),
        (
            evidence.ended > 0,
            "A loop that ends shows only that it needs more samples than it used, so let it run longer.",
        ),
        (
            evidence.is_one_run,
            "Every seed gave the very same numbers, so there is no interval; check that the program uses its seed.",
        ),
        (evidence.has_stopped_early, STOPPED_EARLY),
        (evidence.failed > 0, &failure_note(evidence.failed)),
    ];
    advice.iter().filter(|(applies, _)| *applies).flat_map(|(_, sentence)| [" ", sentence]).collect()
}

pub(crate) fn failure_note(seeds: usize) -> String {
    let seeds = counted(seeds, "seed");
    format!(
        "Left out: {seeds} with a failed trial. That biases the answer if failures are related to results."
    )
}

/// What a result is about, as in "the exponent of …".
pub(super) fn subject(metric: Option<&str>) -> &str {
    metric.unwrap_or("the samples")
}

/// What the data say of the forms of growth, if anything.
pub(super) fn verdict(rejected: Rejected, exponent: Answer, noun: &str) -> Option<String> {
    let falls = exponent.limits().is_some_and(|[_, high]| high < 0.0);
    let logarithmic = if falls { "logarithmic decline" } else { "logarithmic growth" };
    let reject = format!("the data reject a constant {noun}");
    let average = "so the exponent is only an average slope";
    Some(match (rejected.constant?, rejected.logarithmic.zip(rejected.power)) {
        (false, _) => exponent.value().map(|_| format!("the data do not rule out a constant {noun}"))?,
        (_, None) => format!("{reject}, and allow no test of the form of its change"),
        (_, Some((false, false))) => format!("{reject}, and cannot tell {logarithmic} from a power law"),
        (_, Some((true, false))) => format!("{reject} and {logarithmic}, but not a power law"),
        (_, Some((false, true))) => format!("{reject} and a power law, but not {logarithmic}, {average}"),
        (_, Some((true, true))) => format!("neither a constant, a logarithm nor a power law fits, {average}"),
    })
}

/// How a fixed factor for each step fares against a power law.
pub(super) fn exponential_verdict(rejected: Rejected) -> Option<&'static str> {
    Some(match (rejected.exponential?, rejected.power?) {
        (false, false) => "the data cannot tell an exponential from a power law",
        (false, true) => "an exponential fits, where a power law does not",
        (true, _) => "the data reject an exponential, so that is only an average",
    })
}

/// To two decimals, or to as many as show two digits of `size`.
fn rounded(real: f64, size: f64, round: fn(f64) -> f64) -> String {
    let decimals = if size > 1e-14 { (1.0 - libm::floor(libm::log10(size))).clamp(2.0, 12.0) } else { 2.0 };
    if real.abs() >= 1e7 {
        let unit = libm::exp10(libm::floor(libm::log10(real.abs())) - 2.0);
        return four_digits(round(real / unit) * unit);
    }
    let scale = libm::exp10(decimals);
    // Adding zero takes the sign off -0.
    format!("{:.*}", decimals as usize, round(real * scale) / scale + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_round_outwards_and_keep_their_sign() {
        let evidence = Evidence { cells: 2, seeds: 5, planned: 5, ..Evidence::default() };
        let spelt = |[low, value, high]: [f64; 3], size| {
            let claim = claim(Answer::Within { value, low, high }, evidence, size);
            claim.replace("lies between ", "").replace("; 95% interval, 5 seeds)", "")
        };
        assert_eq!(spelt([0.419, 0.5, 0.581], |_| 1.0), "0.41 and 0.59 (estimate 0.50");
        assert_eq!(spelt([-0.0301, -0.0001, 0.0201], |_| 1.0), "-0.031 and 0.021 (estimate 0.000");
        assert_eq!(spelt([0.5 - 1e-15, 0.5, 0.5 + 1e-15], |_| 1.0), "0.4999 and 0.5001 (estimate 0.5000");
        assert_eq!(spelt([1.0; 3], |factor| factor - 1.0), "1.00 and 1.00 (estimate 1.00");
        assert_eq!(spelt([0.00129, 2.0, 12_345_678.0], f64::abs), "0.0012 and 1.24e7 (estimate 2.00");
    }
}
