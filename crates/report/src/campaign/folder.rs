//! The files of a report: its page, its figures and tables, and what reproduces them.

use std::collections::BTreeMap;

use itertools::Itertools;
use latentsweep_common::{Source, TrialStatus, counted, with_separators};
use latentsweep_plot::{Files, POINTS_PER_INCH, Page, Style};
use latentsweep_statistics::{BadChoice, Findings, Selection};
use serde_json::json;

use super::choices::Choices;
use super::curves::MetricCurves;
use super::methods;
use super::section::CampaignReport;

const CAMPAIGN_FILE: &str = "campaign.toml";

/// They hold no dates or hosts, so the same findings give the same files.
pub fn report_files(
    findings: &Findings,
    curves: &MetricCurves,
    choices: &Choices,
    style: &Style,
) -> Result<Files, BadChoice> {
    let report = CampaignReport::new(findings, curves, choices)?;
    let (mut page, mut recipes) = (Page::new(findings.campaign.name()), serde_json::Map::new());
    page.paragraph(&progress(findings));
    for section in report.sections {
        page.heading(&section.title);
        section.sentences.iter().for_each(|sentence| page.paragraph(sentence));
        for chart in section.charts {
            page.figure(&chart.figure.draw(style), &chart.caption, &chart.name, &chart.csv);
            recipes.insert(chart.name, chart.recipe);
        }
        let Some(table) = section.table else { continue };
        page.table(&table.header, table.rows.iter().cloned());
        let note = table.note.as_deref().unwrap_or("This table in LaTeX:");
        page.note(note, &format!("{}-table.tex", section.stem), table.latex());
    }
    if report.sweeps_left_out > 0 {
        let sweeps = counted(report.sweeps_left_out, "further sweep");
        page.paragraph(&format!("Not drawn: {sweeps}. --sweep picks one."));
    }

    page.heading("Methods");
    page.paragraph(&methods::paragraph(findings));
    page.heading("Reproducing it");
    add_source(findings, &mut page);
    page.paragraph("This command then draws the figures of this report.");
    page.preformatted(&report_command(findings, choices));
    page.paragraph("To restyle the figures, edit and run redraw.py, which draws them from their CSV files with matplotlib.");
    page.attach("redraw.py", include_str!("redraw.py"));
    let inches = [style.width, style.height].map(|points| points / POINTS_PER_INCH);
    let recipes = json!({ "inches": inches, "font_size": style.font_size, "figures": recipes });
    page.attach("figures.json", format!("{recipes:#}\n"));
    Ok(page.into_files())
}

/// Which part of its campaign the report is about, and how those trials stand.
fn progress(findings: &Findings) -> String {
    const UNFINISHED: (u8, &str) = (6, "still to finish");
    // Each way to stand has its place in the sentence.
    let mut counts = BTreeMap::new();
    for (sweep, found) in findings.cells() {
        let cell = sweep.cell(found.position);
        for &status in &found.trials {
            let standing = match status {
                TrialStatus::Reached { .. } => (0, "reached the threshold"),
                TrialStatus::Exhausted { samples } if samples < cell.max_samples => {
                    (3, "ended without reaching")
                }
                TrialStatus::Exhausted { .. } if cell.has_threshold() => (2, "ran out of budget"),
                TrialStatus::Exhausted { .. } | TrialStatus::Completed { .. } => (1, "completed"),
                TrialStatus::Diverged { .. } => (4, "diverged"),
                TrialStatus::Failed => (5, "failed"),
                TrialStatus::Pending | TrialStatus::Running => UNFINISHED,
            };
            *counts.entry(standing).or_insert(0) += 1;
        }
    }
    let Selection { sweep, filters } = &findings.selection;
    let sweep = sweep.iter().map(|name| format!("sweep = {name}"));
    let (scope, mut text) =
        (sweep.chain(filters.iter().map(ToString::to_string)).join(" and "), String::new());
    text.extend((!scope.is_empty()).then(|| format!("This report has only the cells with {scope}. ")));
    text.extend(counts.get(&UNFINISHED).map(|_| "Some trials are unfinished, so the figures are partial. "));
    text += &counted(counts.values().sum::<u64>(), "trial");
    if let sweeps @ 2.. = findings.sweeps.len() {
        text += &format!(" in {sweeps} sweeps, where a shared trial counts in each");
    }
    let counts =
        counts.iter().map(|((_, standing), &count)| format!("{} {standing}", with_separators(count)));
    format!("{text}: {}.", counts.format(", "))
}

fn report_command(findings: &Findings, choices: &Choices) -> String {
    let Selection { sweep, filters } = &findings.selection;
    let mut words = vec![findings.campaign.name().to_owned(), "--out=report".to_owned()];
    words.extend(sweep.iter().map(|name| format!("--sweep={name}")));
    words.extend(filters.iter().map(|filter| format!("--where={}={}", filter.key, filter.values.join(","))));
    words.extend(choices.arguments());
    format!("latentsweep report {}", words.iter().map(|word| shell_word(word)).join(" "))
}

fn add_source(findings: &Findings, page: &mut Page) {
    let Source { text, overrides, datasets, .. } = &findings.source;
    let (file, version) = ((!text.trim().is_empty()).then_some(CAMPAIGN_FILE), env!("CARGO_PKG_VERSION"));
    let claim = format!("With latentsweep {version}, this command gives the rows of the whole campaign");
    if findings.campaign.has_commands() {
        // A user's own program may not repeat itself exactly.
        page.paragraph(&format!("{claim}."));
        page.preformatted("latentsweep run code/campaign.toml");
        page.paragraph(
            "Type it in the folder that `latentsweep report` writes, which has the code but not its data.",
        );
    } else {
        let name = format!("name={:?}", findings.campaign.name());
        let kept =
            overrides.iter().filter(|setting| !setting.trim_start().to_lowercase().starts_with("name="));
        let words = file.into_iter().chain(kept.chain([&name]).map(String::as_str));
        page.paragraph(&format!("{claim}, the same on any machine."));
        page.preformatted(&format!("latentsweep run {}", words.map(shell_word).join(" ")));
    }
    for (name, id) in datasets.iter().filter(|(_, id)| !id.is_archive()) {
        page.paragraph(&format!("It needs the dataset {name:?}, whose SHA-256 is {}.", id.hash()));
    }
    if let Some(file) = file {
        page.note("The campaign file:", file, text.as_str());
        page.preformatted(text);
    }
}

/// One word of a POSIX shell.
fn shell_word(word: &str) -> String {
    let is_plain =
        word.chars().all(|character| character.is_ascii_alphanumeric() || "=,._-".contains(character));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
