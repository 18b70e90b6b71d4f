//! A matrix as CSV or TSV. It is read twice: to see what each column holds, and then for the values.

use super::survey::{Content, Survey};
use super::{OnProgress, Source};
use crate::annotations::{Annotations, Column, position};
use crate::error::{Result, listed, quoted, refuse};
use crate::matrix::Entries;
use crate::recipe::{DecimalMark, Recipe, Side};
use crate::report::Report;
use crate::text::delimited::{Record, Table};
use crate::text::{category, is_heading_of_names, number};

/// What the survey showed.
struct Layout {
    cells_in: Side,
    /// The columns that make up the matrix.
    values: Vec<usize>,
    mark: DecimalMark,
    rows: usize,
}

pub(super) fn read(
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    report: &mut Report,
    progress: OnProgress,
) -> Result<Source> {
    progress(0, 1);
    let table = Table::open(&recipe.matrix, &recipe.label)?;
    let header = table.header.clone();
    let has_label = header.iter().any(|name| name.eq_ignore_ascii_case(&recipe.label));
    // Without annotations, the cells lie along the label, which is a column or else a row.
    let own_side = if has_label { Side::Rows } else { Side::Columns };
    let known_side = recipe.cells_in.or(annotations.is_none().then_some(own_side));

    let is_aside = |name: &str| {
        known_side == Some(Side::Columns) && is_annotation(name, recipe) || is_ignored(name, recipe)
    };
    let survey = Survey::of(table, &is_aside)?;

    let names = header.iter().chain(&survey.row_names).chain(&survey.aside).map(String::as_str);
    if annotations.is_none() && !names.clone().any(|name| name.eq_ignore_ascii_case(&recipe.label)) {
        refuse!(
            "it has no column or row {}, and the recipe has no `annotations`; its columns are {}",
            quoted(&recipe.label),
            listed(&header)
        );
    }
    if let Some(unknown) =
        recipe.ignore.0.iter().find(|ignored| !names.clone().any(|name| category(name) == **ignored))
    {
        refuse!("it has no column or row {} to ignore", quoted(unknown));
    }

    let cells_in = match (known_side, annotations) {
        (None, Some(annotations)) => side_of_barcodes(&header[1..], &survey.row_names, annotations)?,
        _ => known_side.unwrap_or(own_side),
    };
    let values = value_columns(&header, &survey, cells_in, recipe, report)?;
    let mark = recipe.decimal.map_or_else(|| survey.decimal_mark(&values), Ok)?;
    let layout = Layout { cells_in, values, mark, rows: survey.row_names.len() };
    let (entries, own) = read_values(recipe, &layout, survey.name_column, &is_aside, progress)?;
    let column_names = layout.values.iter().map(|&index| header[index].clone());
    let (entries, genes, barcodes) = match cells_in {
        Side::Rows => (entries, column_names.collect(), survey.row_names),
        Side::Columns => {
            let barcodes =
                column_names.map(|name| annotations.map_or(name.clone(), |table| as_annotated(&name, table)));
            (entries.transposed(), survey.row_names, barcodes.collect())
        }
    };
    Ok(Source { entries, genes, foreign: Vec::new(), barcodes, annotations: Some(own) })
}

/// The columns that make up the matrix. The report names those that are left out.
fn value_columns(
    header: &[String],
    survey: &Survey,
    cells_in: Side,
    recipe: &Recipe,
    report: &mut Report,
) -> Result<Vec<usize>> {
    let rows_are_named = cells_in == Side::Columns || recipe.annotations.is_some();
    let first = &header[survey.name_column];
    if !is_heading_of_names(first)
        && cells_in == Side::Columns
        && matches!(survey.content(survey.name_column), Content::Numbers)
    {
        refuse!(
            "its first column, {}, holds numbers where the genes' names belong; head it `gene` if they are ids",
            quoted(first)
        );
    }
    let (mut values, mut left_out) = (Vec::new(), Vec::new());
    for (index, name) in header.iter().enumerate() {
        if rows_are_named && index == survey.name_column
            || cells_in == Side::Rows && is_annotation(name, recipe)
        {
            continue;
        }
        let holds_ids = (cells_in == Side::Rows || name.is_empty()) && is_heading_of_names(name);
        match survey.content(index) {
            Content::Numbers | Content::Flawed(..) if name.is_empty() && index > 0 => {
                refuse!("column {} has numbers but no name in the header", index + 1)
            }
            _ if holds_ids || is_ignored(name, recipe) => left_out.push(name),
            Content::NoNumbers => left_out.push(name),
            Content::Numbers => values.push(index),
            Content::Flawed(line, text) => refuse!(
                "line {line} has {} in the column {}, where other rows have numbers. Mend it, or list the column under `ignore`",
                if text.is_empty() { "no value".to_owned() } else { quoted(text) },
                quoted(name),
            ),
        }
    }
    if values.is_empty() || survey.row_names.is_empty() {
        refuse!("it has no matrix: no column below the header holds numbers");
    }
    left_out.retain(|name| !name.is_empty());
    left_out.extend(survey.aside.iter().filter(|name| !is_annotation(name, recipe)));
    if !left_out.is_empty() {
        report.note(format!("left out of the matrix: {}", listed(left_out)));
    }

    Ok(values)
}

fn is_annotation(name: &str, recipe: &Recipe) -> bool {
    recipe.columns().any(|column| column.eq_ignore_ascii_case(name))
}

fn is_ignored(name: &str, recipe: &Recipe) -> bool {
    name.eq_ignore_ascii_case("total") || recipe.ignore.0.contains(&category(name))
}

fn is_annotated(name: &str, annotations: &Annotations) -> bool {
    let name = category(name);
    annotations.columns.iter().any(|column| column.contains(&name))
}

/// R writes the barcode `AAAC-1` as `AAAC.1` when it heads a column.
fn as_annotated(name: &str, annotations: &Annotations) -> String {
    let dashed = name.replace('.', "-");
    if !is_annotated(name, annotations) && is_annotated(&dashed, annotations) {
        dashed
    } else {
        name.to_owned()
    }
}

fn side_of_barcodes(header: &[String], row_names: &[String], annotations: &Annotations) -> Result<Side> {
    let share = |names: &[String]| {
        let known = names.iter().filter(|name| is_annotated(&as_annotated(name, annotations), annotations));
        known.count() as f64 / names.len().max(1) as f64
    };
    match (share(row_names), share(header)) {
        (rows, columns) if rows > 2.0 * columns => Ok(Side::Rows),
        (rows, columns) if columns > 2.0 * rows => Ok(Side::Columns),
        (0.0, _) => refuse!(
            "the annotations name neither its rows, such as {}, nor its columns, such as {}",
            listed(row_names.iter().take(2)),
            listed(header.iter().take(2)),
        ),
        _ => refuse!(
            "the annotations name both its rows and its columns; set `cells_in` to \"rows\" or \"columns\""
        ),
    }
}

/// The matrix as it lies in the file, and the columns or rows beside it that describe the cells.
fn read_values(
    recipe: &Recipe,
    layout: &Layout,
    name_column: usize,
    is_aside: &dyn Fn(&str) -> bool,
    progress: OnProgress,
) -> Result<(Entries, Annotations)> {
    let mut table = Table::open(&recipe.matrix, &recipe.label)?;
    let mut entries = Entries::new(layout.rows as u64, layout.values.len() as u64)?;
    let mut described = Vec::new();
    if layout.cells_in == Side::Rows && recipe.annotations.is_none() {
        let header = table.header.iter().map(String::as_str);
        described = recipe.columns().map(|name| position(header.clone(), name)).collect::<Result<_>>()?;
        described.sort_unstable();
        described.dedup();
    }
    let mut columns: Vec<_> = described.iter().map(|&index| Column::new(&table.header[index])).collect();
    let (mut record, mut row) = (Record::default(), 0);
    while table.read(&mut record)? {
        let name = record.field(name_column);
        if is_aside(&name) {
            if layout.cells_in == Side::Columns {
                let mut column = Column::new(&name);
                layout.values.iter().for_each(|&index| column.push(&record.field(index)));
                columns.push(column);
            }
            continue;
        }
        described.iter().zip(&mut columns).for_each(|(&index, column)| column.push(&record.field(index)));
        for (column, &index) in (0..).zip(&layout.values) {
            let text = record.field(index);
            let Some(value) = number::parse(&text, layout.mark) else {
                refuse!(
                    "line {} has {}, which does not fit the decimal mark of the rest",
                    record.line(),
                    quoted(&text)
                );
            };
            entries.push(row, column, value)?;
        }
        row += 1;
        progress(row, layout.rows as u64);
    }
    if row != layout.rows as u64 {
        refuse!("it changed while it was being read");
    }
    Ok((entries, Annotations { columns }))
}
