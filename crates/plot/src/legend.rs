//! The legend, which stands above the plot so that it never hides data.

use crate::colour::Colour;
use crate::drawing::{Anchor, Element, Point};
use crate::font::Type;
use crate::mark::Mark;

/// In ems.
const LINE_HEIGHT: f64 = 1.35;
const GAP: f64 = 1.2;
const SAMPLE_GAP: f64 = 0.4;

/// The shapes, and the height that they take. Entries that exceed `room` are counted in a last one.
pub(crate) fn legend(
    series: &[(String, Vec<Mark>)],
    [left, top]: Point,
    room: [f64; 2],
    text: &Type,
) -> (Vec<Element>, f64) {
    let em = text.size;
    let labelled = series.iter().filter(|(label, _)| !label.is_empty());
    let mut entries: Vec<_> = labelled.map(|(label, marks)| (label.clone(), &marks[..])).collect();
    let is_wide = |mark: &Mark| matches!(mark, Mark::Line { .. });
    let sample = if entries.iter().any(|(_, marks)| marks.iter().any(is_wide)) { 1.8 * em } else { 0.7 * em };
    let indent = sample + SAMPLE_GAP * em;
    for (label, _) in &mut entries {
        *label = text.fit(label, room[0] - indent);
    }

    let widths: Vec<f64> = entries.iter().map(|(label, _)| indent + text.width(label) + GAP * em).collect();
    let columns = column_widths(&widths, room[0] + GAP * em);
    let capacity = columns.len() * ((room[1] / (LINE_HEIGHT * em)) as usize).max(1);
    if entries.len() > capacity {
        let rest = entries.split_off(capacity - 1).len();
        entries.push((format!("+{rest} more"), &[]));
    }

    let height = entries.len().div_ceil(columns.len()) as f64 * LINE_HEIGHT * em;
    let mut shapes = Vec::new();
    for (index, (label, marks)) in entries.into_iter().enumerate() {
        let x = left + columns[..index % columns.len()].iter().sum::<f64>();
        let y = top + ((index / columns.len()) as f64 + 0.5) * LINE_HEIGHT * em;
        shapes.extend(marks.iter().filter_map(|mark| mark.sample([x + sample / 2.0, y], sample / 2.0, em)));
        let start = if marks.is_empty() { x } else { x + indent };
        shapes.push(text.set(label, [start, y], Anchor::Start, 0.0, Colour::INK));
    }
    (shapes, height)
}

/// The columns of the table with the fewest rows that fits in `room`, filled as evenly as may be.
fn column_widths(widths: &[f64], room: f64) -> Vec<f64> {
    let table = |rows: usize| -> Vec<f64> {
        let count = widths.len().div_ceil(rows);
        (0..count).map(|column| widths[column..].iter().step_by(count).copied().fold(0.0, f64::max)).collect()
    };
    (1..=widths.len()).map(table).find(|columns| columns.iter().sum::<f64>() <= room).unwrap_or(vec![room])
}
