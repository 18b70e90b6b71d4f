//! Small pieces of messages.

const MAX_QUOTED_CHARS: usize = 40;
const MAX_LISTED_NAMES: usize = 40;

/// Text from outside, made short and safe for a terminal.
pub fn quoted(text: &str) -> String {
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
pub fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    listed(words.into_iter().map(quoted).collect(), "or")
}

/// The first few of `names`, quoted, and how many more there are.
pub fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(MAX_LISTED_NAMES).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        _ if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "a, b and c", with any conjunction.
pub fn listed(words: Vec<String>, conjunction: &str) -> String {
    match words.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {conjunction} {last}", others.join(", ")),
        _ => words.concat(),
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

/// The same JSON as one word. Compact JSON has spaces only inside its strings.
pub(crate) fn without_spaces(json: &str) -> String {
    json.replace(' ', "\\u0020")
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
