//! The files of a report: its page, its figures and tables, and what reproduces them.

use latentsweep_common::{Source, TrialStatus, counted, with_separators};
use latentsweep_plot::{POINTS_PER_INCH, Page, Style};
use latentsweep_statistics::{BadChoice, CellFindings, Curves, Findings, Selection, SweepFindings, ended_at};
use serde_json::json;

use super::choices::Choices;
use super::methods;
use super::section::{CampaignReport, Section};

const CAMPAIGN_FILE: &str = "campaign.toml";

type Files = Vec<(String, Vec<u8>)>;

/// The name and bytes of each. They hold no dates or hosts, so the same findings give the same files.
pub fn report_files(
    findings: &Findings,
    curves: &Curves,
    choices: &Choices,
    style: &Style,
) -> Result<Files, BadChoice> {
    let report = CampaignReport::new(findings, curves, choices)?;
    let (mut page, mut files) = (Page::new(findings.campaign.name()), Files::new());
    page.paragraph(&progress(findings));
    for section in &report.sections {
        add_section(section, style, &mut page, &mut files);
    }
    if report.sweeps_left_out > 0 {
        page.paragraph(&format!(
            "Not drawn: {}. --sweep picks one.",
            counted(report.sweeps_left_out, "further sweep")
        ));
    }

    page.heading("Methods");
    page.paragraph(&methods::paragraph(findings, findings.sweeps.iter()));
    page.heading("Reproducing it");
    add_source(findings, &mut page, &mut files);
    page.paragraph("This command then draws the figures of this report.");
    page.preformatted(&report_command(findings, choices));
    page.paragraph("To restyle the figures, edit and run redraw.py, which draws them from their CSV files with matplotlib.");
    files.push(("redraw.py".to_owned(), include_bytes!("redraw.py").to_vec()));
    files.push(("figures.json".to_owned(), recipes(&report, style).into_bytes()));
    files.push(("index.html".to_owned(), page.html().into_bytes()));
    Ok(files)
}

fn progress(findings: &Findings) -> String {
    let trials = || findings.sweeps.iter().flat_map(|found| &found.cells).flat_map(|cell| &cell.trials);
    let count = |name: &str| trials().filter(|status| status.name() == name).count() as u64;
    let ended_in = |found: &SweepFindings, cell: &CellFindings| {
        let budget = found.sweep.cell(cell.position).max_samples;
        cell.trials.iter().filter_map(|&status| ended_at(status, budget)).count() as u64
    };
    let ended: u64 = findings
        .sweeps
        .iter()
        .flat_map(|found| found.cells.iter().map(move |cell| ended_in(found, cell)))
        .sum();
    let parts = [
        (count("reached"), "reached the threshold"),
        (count("completed"), "completed"),
        (count("exhausted") - ended, "ran out of budget"),
        (ended, "ended without reaching"),
        (count("diverged"), "diverged"),
        (count("failed"), "failed"),
        (count("pending") + count("running"), "still to finish"),
    ];
    let parts = parts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{} {what}", with_separators(*count)));
    let sweeps = findings.sweeps.len();
    let is_finished = trials().all(|&status| TrialStatus::samples(status).is_some());
    format!(
        "{}{}{}{}: {}.",
        scope(&findings.selection),
        if is_finished { "" } else { "Some trials are unfinished, so the figures are partial. " },
        counted(trials().count(), "trial"),
        if sweeps > 1 {
            format!(" in {sweeps} sweeps, where a shared trial counts in each")
        } else {
            String::new()
        },
        parts.collect::<Vec<_>>().join(", ")
    )
}

/// Says so if the report is about a part of its campaign.
fn scope(Selection { sweep, filters }: &Selection) -> String {
    let filters = filters.iter().map(|filter| format!("{} = {}", filter.key, filter.values.join(" or ")));
    let parts: Vec<_> = sweep.iter().map(|name| format!("sweep = {name}")).chain(filters).collect();
    if parts.is_empty() {
        String::new()
    } else {
        format!("This report has only the cells with {}. ", parts.join(" and "))
    }
}

fn report_command(findings: &Findings, choices: &Choices) -> String {
    let Selection { sweep, filters } = &findings.selection;
    let mut words = vec![findings.campaign.name().to_owned(), "--out=report".to_owned()];
    words.extend(sweep.iter().map(|name| format!("--sweep={name}")));
    words.extend(filters.iter().map(|filter| format!("--where={}={}", filter.key, filter.values.join(","))));
    words.extend(choices.arguments());
    format!("latentsweep report {}", words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "))
}

fn add_section(section: &Section, style: &Style, page: &mut Page, files: &mut Files) {
    page.heading(&section.title);
    section.sentences.iter().for_each(|sentence| page.paragraph(sentence));
    for chart in &section.charts {
        let drawing = chart.figure.draw(style);
        let mut own = drawing.files(&chart.name).to_vec();
        own.push((format!("{}.csv", chart.name), chart.csv.clone().into_bytes()));
        page.figure(&drawing, &chart.caption, &own.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>());
        files.extend(own);
    }
    let Some(table) = &section.table else { return };
    let file = format!("{}-table.tex", section.stem);
    page.table(&table.header.iter().map(String::as_str).collect::<Vec<_>>(), table.rows.iter().cloned());
    page.note(table.note.as_deref().unwrap_or("This table in LaTeX:"), std::slice::from_ref(&file));
    files.push((file, table.latex().into_bytes()));
}

fn add_source(findings: &Findings, page: &mut Page, files: &mut Files) {
    let Source { text, overrides, datasets, .. } = &findings.source;
    let name = findings.campaign.name();
    let file = (!text.trim().is_empty()).then(|| CAMPAIGN_FILE.to_owned());
    let kept = overrides.iter().filter(|setting| !setting.trim_start().to_lowercase().starts_with("name="));
    let arguments: Vec<_> =
        file.iter().chain(kept).chain([&format!("name={name:?}")]).map(|word| shell_word(word)).collect();
    page.paragraph(&format!(
        "With latentsweep {}, this command gives the rows of the whole campaign{}.",
        env!("CARGO_PKG_VERSION"),
        // A user's own program may not repeat itself exactly.
        if findings.campaign.has_commands() { "" } else { ", the same on any machine" },
    ));
    if findings.campaign.has_commands() {
        page.preformatted("latentsweep run code/campaign.toml");
        page.paragraph(
            "Type it in the folder that `latentsweep report` writes, which has the code but not its data.",
        );
    } else {
        page.preformatted(&format!("latentsweep run {}", arguments.join(" ")));
    }
    for (name, id) in datasets.iter().filter(|(_, id)| !id.is_archive()) {
        page.paragraph(&format!("It needs the dataset {name:?}, whose SHA-256 is {}.", id.hash()));
    }
    if let Some(file) = file {
        page.note("The campaign file:", std::slice::from_ref(&file));
        page.preformatted(text);
        files.push((file, text.clone().into_bytes()));
    }
}

/// One word of a POSIX shell.
fn shell_word(word: &str) -> String {
    let is_plain =
        word.chars().all(|character| character.is_ascii_alphanumeric() || "=,._-".contains(character));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn recipes(report: &CampaignReport, style: &Style) -> String {
    let charts = report.sections.iter().flat_map(|section| &section.charts);
    let figures: serde_json::Map<_, _> =
        charts.map(|chart| (chart.name.clone(), chart.recipe.clone())).collect();
    let inches = [style.width, style.height].map(|points| points / POINTS_PER_INCH);
    format!("{:#}\n", json!({ "inches": inches, "font_size": style.font_size, "figures": figures }))
}
