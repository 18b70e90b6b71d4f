//! Numbers as spreadsheets write them, with either decimal mark, with thousands grouped, and as money or per cent.

use crate::recipe::DecimalMark;

/// The value of `text`, if it is a well-formed number under `mark`.
pub(crate) fn parse(text: &str, mark: DecimalMark) -> Option<f64> {
    // This keeps out `inf`, which Rust reads as a number, and spares most words the slow path.
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (decimal, grouping) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    if !text.contains(grouping)
        && let Ok(value) = text.parse()
    {
        return Some(value);
    }
    let text = text.trim_matches(['$', '€', '£', '¥', '%', ' ', '\u{a0}']).replace('\u{2212}', "-");
    let (whole, fraction) = text.split_once(decimal).unwrap_or((&text, ""));
    let is_separator = |c| c == grouping || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '\u{2019}');
    let mut groups = whole.trim_start_matches(['-', '+']).split(is_separator);
    let first = groups.next()?;
    let leads_groups = (1..=3).contains(&first.len()) && !first.starts_with('0');
    if !groups
        .all(|group| leads_groups && group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return None;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{}{point}{fraction}", whole.replace(is_separator, "")).parse().ok()
}

pub(crate) fn is_number(text: &str) -> bool {
    parse(text, DecimalMark::Point).or_else(|| parse(text, DecimalMark::Comma)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_number_only_under_the_marks_that_fit_it() {
        let cases = [
            ("12", Some(12.0), Some(12.0)),
            ("1.5", Some(1.5), None),
            ("-1,5e2", None, Some(-150.0)),
            ("0,125", None, Some(0.125)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("1.234,5", None, Some(1234.5)),
            ("1,234,567.5", Some(1_234_567.5), None),
            ("\u{2212}1\u{a0}234", Some(-1234.0), Some(-1234.0)),
            ("$1,200.5", Some(1200.5), None),
            ("inf", None, None),
            ("1 2", None, None),
            ("1.2.3", None, None),
            (",", None, None),
        ];
        for (text, point, comma) in cases {
            assert_eq!(
                (parse(text, DecimalMark::Point), parse(text, DecimalMark::Comma)),
                (point, comma),
                "{text}"
            );
        }
    }
}
