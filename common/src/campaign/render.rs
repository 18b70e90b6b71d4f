//! Shows problems beside the text that caused them.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::problem::{Input, Place, Problem, Problems};
use super::source::Source;
use crate::text::wording::printable;
use crate::values::command::WantedFiles;

/// How much of a long line is shown before, inside and after a place.
const CONTEXT_BYTES: usize = 100;
const PATH_BYTES: usize = 250;

/// Every mistake in a campaign. `Display` gives the whole report, starting with `error:`.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{plain}")]
pub struct CampaignError {
    plain: String,
    styled: String,
    names_unknown_dataset: bool,
    wanted_files: Vec<WantedFiles>,
}

impl CampaignError {
    pub(super) fn new(problems: &Problems, source: &Source) -> Self {
        Self {
            plain: render(problems, source, &Level::ERROR, Renderer::plain()),
            styled: render(problems, source, &Level::ERROR, Renderer::styled()),
            names_unknown_dataset: problems.names_unknown_dataset,
            wanted_files: problems.wanted_files.clone(),
        }
    }

    /// Whether the campaign might parse if its source had a store's datasets.
    pub fn names_unknown_dataset(&self) -> bool {
        self.names_unknown_dataset
    }

    /// The files that the campaign's commands need, and that its source does not have yet.
    pub fn wanted_files(&self) -> &[WantedFiles] {
        &self.wanted_files
    }

    /// The report with ANSI colours.
    pub fn styled(&self) -> String {
        self.styled.clone()
    }
}

impl fmt::Debug for CampaignError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.plain)
    }
}

pub(super) fn render_warnings(warnings: &Problems, source: &Source) -> Option<String> {
    (!warnings.is_empty()).then(|| render(warnings, source, &Level::WARNING, Renderer::plain()))
}

fn render(problems: &Problems, source: &Source, level: &Level<'_>, renderer: Renderer) -> String {
    // Excerpts are already short, so the renderer need not cut them.
    let renderer = renderer.term_width(usize::from(u16::MAX));
    let mut in_order: Vec<_> = problems.found.iter().collect();
    in_order.sort_by_key(|problem| problem.places.first().map(|(place, _)| *place));
    let mut reports: Vec<_> =
        in_order.into_iter().map(|problem| renderer.render(&[group(problem, source, level)])).collect();
    if problems.has_more {
        reports.push(format!("There are more than these {}.", reports.len()));
    }
    reports.join("\n\n")
}

fn group<'a>(problem: &'a Problem, source: &Source, level: &Level<'a>) -> Group<'a> {
    let mut group = Group::with_title(level.clone().primary_title(&problem.message));
    for (place, label) in &problem.places {
        group = with_excerpt(group, *place, label, source);
    }
    group.elements(problem.help.iter().map(|help| Level::HELP.message(help)))
}

fn with_excerpt<'a>(group: Group<'a>, place: Place, label: &'a str, source: &Source) -> Group<'a> {
    let text = match place.input {
        Input::File => &source.text,
        Input::Argument(index) => &source.overrides[index],
    };
    let (earlier, rest) = text.split_at(text.floor_char_boundary(place.start));
    let before = earlier.rsplit('\n').next().unwrap_or_default();
    let rest = rest.split('\n').next().unwrap_or_default();
    let (inside, after) = rest.split_at(rest.floor_char_boundary(place.end.saturating_sub(place.start)));

    let line = 1 + earlier.matches('\n').count();
    let path = match place.input {
        Input::File if source.file_name.is_empty() => "campaign".to_owned(),
        Input::File => tail(&source.file_name, PATH_BYTES),
        Input::Argument(_) => "command line".to_owned(),
    };
    let (lead, inside) = (tail(before, CONTEXT_BYTES), head(inside));
    let annotation = AnnotationKind::Primary.span(lead.len()..lead.len() + inside.len());
    let snippet = Snippet::source(lead + &inside + &head(after))
        .line_start(line)
        .line_numbering(place.input == Input::File)
        .annotation(annotation.label(Some(label).filter(|label| !label.is_empty())));
    if before.len() <= CONTEXT_BYTES {
        return group.element(snippet.path(path));
    }
    // The renderer would count columns from the start of the excerpt, not of the line.
    group.element(Origin::path(path).line(line).char_column(1 + before.chars().count())).element(snippet)
}

fn head(text: &str) -> String {
    let (shown, cut) = text.split_at(text.floor_char_boundary(CONTEXT_BYTES));
    printable(shown) + if cut.is_empty() { "" } else { "…" }
}

fn tail(text: &str, bytes: usize) -> String {
    let (cut, shown) = text.split_at(text.ceil_char_boundary(text.len().saturating_sub(bytes)));
    format!("{}{}", if cut.is_empty() { "" } else { "…" }, printable(shown))
}
