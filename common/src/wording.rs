//! Small pieces of messages.

use std::collections::BTreeSet;

use crate::number::with_separators;
use crate::value::Value;

const MAX_QUOTED_CHARS: usize = 40;

/// Longer lists of values are given by their ends, or their count.
const MAX_LISTED_VALUES: usize = 4;

/// Text from outside, made short and safe for a terminal.
pub(crate) fn quoted(text: &str) -> String {
    if text.is_empty() {
        return "empty".to_owned();
    }
    format!("`{}`", shortened(text))
}

pub(crate) fn shortened(text: &str) -> String {
    shortened_to(text, MAX_QUOTED_CHARS)
}

/// As [`printable`], but with `…` in place of what lies beyond `max_chars`.
pub fn shortened_to(text: &str, max_chars: usize) -> String {
    let mut chars = text.chars();
    let shown: String = chars.by_ref().take(max_chars).collect();
    format!("{}{}", printable(&shown), if chars.next().is_some() { "…" } else { "" })
}

/// Text from outside, on one line and with nothing that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.replace('\t', " ").replace(is_control, "\u{fffd}")
}

/// Whether a character steers a terminal, breaks a line or reorders the text around it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// "`a`, `b` or `c`".
pub(crate) fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    listed(words.into_iter().map(quoted).collect(), "or")
}

/// "a, b and c", with any conjunction.
pub(crate) fn listed(words: Vec<String>, conjunction: &str) -> String {
    match words.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {conjunction} {last}", others.join(", ")),
        _ => words.concat(),
    }
}

/// Such as "0.1 or 0.2", and "90 to 1,200" for many.
pub fn listed_values(values: &BTreeSet<Value>) -> String {
    match values.first().zip(values.last()).filter(|_| values.len() > MAX_LISTED_VALUES) {
        Some((first, last)) if first.number().and(last.number()).is_some() => {
            format!("{} to {}", first.readable(), last.readable())
        }
        Some(_) => format!("one of {} values", with_separators(values.len() as u64)),
        None => listed(values.iter().map(Value::readable).collect(), "or"),
    }
}

/// The candidate that `text` is most likely a misspelling of.
pub fn nearest<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let text = text.chars().take(MAX_QUOTED_CHARS).collect::<String>().to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&text, candidate), candidate))
        // A slip in every four letters is allowed. Any more, and `depth` would be taken for `delta`.
        .filter(|(distance, candidate)| *distance <= (candidate.len().max(text.len()) / 4).max(1))
        .filter(|(distance, candidate)| *distance < candidate.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slip_gets_a_suggestion_and_another_word_gets_none() {
        let keys = ["d", "lr", "delta", "width", "batch", "seeds", "max_samples", "threshold"];
        for (typed, meant) in
            [("detla", "delta"), ("Widht", "width"), ("treshhold", "threshold"), ("maxsample", "max_samples")]
        {
            assert_eq!(super::nearest(typed, keys), Some(meant));
        }
        for other in ["depth", "beta", "decay", "steps", "n", "wd", "min_examples"] {
            assert_eq!(super::nearest(other, keys), None, "{other}");
        }
    }
}
