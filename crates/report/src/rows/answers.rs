//! Fits, comparisons, laws and boundaries as rows. A table leaves the sentences out of its rows, and gives them apart.

use latentsweep_common::{Campaign, Value, printable};
use latentsweep_statistics::{Answer, BoundaryAnswer, Comparison, Evidence, Fit, Law, LawValue, Scope};

use super::columns::word_column;
use super::encoder::Format;
use super::field::{Column, Field, interned};
use super::formats::encode;
use super::metrics::unused_name;
use super::terminal::wrapped;

pub fn fit_rows(campaign: &Campaign, fits: &[Fit], format: Format) -> Vec<u8> {
    let verdict = |rejected: Option<bool>| {
        rejected.map_or(Field::Withheld, |rejected| text(if rejected { "rejected" } else { "possible" }))
    };
    let rows = fits.iter().map(|fit| {
        let end = |end: usize| {
            // Programs get one type for the column, and people get the value as they wrote it.
            let value = fit.range.as_ref().map(|range| range[end].clone());
            if format.is_table() {
                value.into()
            } else {
                value.and_then(|it| it.number()).map(Value::Real).into()
            }
        };
        let mut row = start(campaign, &fit.scope);
        row.extend([("along", text(fit.axis())), ("from", end(0)), ("to", end(1))]);
        row.push(("cells", Field::Count(fit.evidence.cells as u64)));
        row.extend(evidence(fit.evidence));
        row.extend(
            ["exponent", "exponent_lo", "exponent_hi"]
                .into_iter()
                .zip(answer(fit.exponent, f64::NEG_INFINITY)),
        );
        row.extend([
            ("constant", verdict(fit.rejected.constant)),
            ("logarithmic", verdict(fit.rejected.logarithmic)),
            ("power", verdict(fit.rejected.power)),
        ]);
        row.extend((!format.is_table()).then(|| ("sentence", Field::Text(fit.sentence()))));
        row.extend(shortfalls(fit.evidence));
        row.push(("monotone", verdict(fit.rejected.monotone)));
        row.push(("exponential", verdict(fit.rejected.exponential)));
        row.extend(["factor", "factor_lo", "factor_hi"].into_iter().zip(answer(fit.factor, 0.0)));
        row.extend(later_columns(campaign, fit.evidence, fit.metric.as_deref()));
        row
    });
    finish(format, rows, fits.iter().map(|fit| (fit.scope.sweep.name(), fit.sentence())))
}

pub fn comparison_rows(campaign: &Campaign, comparisons: &[Comparison], format: Format) -> Vec<u8> {
    let rows = comparisons.iter().map(|comparison| {
        // As text, since one column may hold the values of several keys.
        let values =
            comparison.values().map(|value| value.map_or(Field::Withheld, |value| text(&value.label())));
        let mut row = start(campaign, &comparison.scope);
        row.push(("key", text(comparison.scope.parameter().name())));
        row.extend(["setting", "baseline"].into_iter().zip(values));
        row.push(("scope", text(if comparison.is_pooled { "pooled" } else { "pair" })));
        row.push(("pairs", Field::Count(comparison.pairs() as u64)));
        row.extend(evidence(comparison.evidence));
        row.extend(["ratio", "ratio_lo", "ratio_hi"].into_iter().zip(answer(comparison.ratio, 0.0)));
        row.extend((!format.is_table()).then(|| ("sentence", Field::Text(comparison.sentence()))));
        row.extend(shortfalls(comparison.evidence));
        row.extend(later_columns(campaign, comparison.evidence, comparison.metric.as_deref()));
        row
    });
    let pooled = comparisons.iter().filter(|comparison| comparison.is_pooled);
    finish(format, rows, pooled.map(|comparison| (comparison.scope.sweep.name(), comparison.sentence())))
}

/// A row for each unknown of each law, and then one for the answer to `--at`.
pub fn law_rows(campaign: &Campaign, laws: &[Law], format: Format) -> Vec<u8> {
    let row = |law: &Law, value: LawValue, sentence: &str| {
        let [low, high] = value.interval.map_or([None; 2], |ends| ends.map(Some));
        let reals = [value.estimate, low, high, value.outside]
            .map(|real| real.map_or(Field::Withheld, Field::Metric));
        let mut own = vec![("name", Field::Name(value.name))];
        own.extend(["estimate", "lo", "hi", "outside"].into_iter().zip(reals));
        own.push(("status", text(value.status.into())));
        own.extend(
            [("cells", law.cells().len()), ("n", law.data.seeds())]
                .map(|(name, count)| (name, Field::Count(count as u64))),
        );
        own.extend((!format.is_table()).then(|| ("sentence", text(sentence))));
        let is_taken = |name: &str| own.iter().any(|(own, _)| *own == name);
        let settings = campaign.columns().iter().zip(&law.data.settings);
        let settings =
            settings.map(|(key, value)| (interned(&unused_name(key.name(), is_taken)), value.clone().into()));
        let start: Vec<Column> =
            [("sweep", Field::Name(law.data.sweeps.join(", ")))].into_iter().chain(settings).collect();
        [start, own].concat()
    };
    let rows = laws.iter().flat_map(|law| {
        let sentence = law.sentence();
        let answer =
            law.answer().zip(law.answer_sentence()).map(|(answer, sentence)| row(law, answer, &sentence));
        law.unknowns().into_iter().map(move |unknown| row(law, unknown, &sentence)).chain(answer)
    });
    let sentences = laws.iter().flat_map(|law| {
        let sweep = if let [only] = &law.data.sweeps[..] { only } else { campaign.name() };
        [law.sentence()].into_iter().chain(law.answer_sentence()).map(move |sentence| (sweep, sentence))
    });
    finish(format, rows, sentences)
}

pub fn boundary_rows(campaign: &Campaign, answers: &[BoundaryAnswer<'_>], format: Format) -> Vec<u8> {
    let rows = answers.iter().map(|answer| {
        let (boundary, [trained, assumed]) = (answer.boundary, answer.counts());
        let [low, high] = boundary.interval.map_or([None; 2], |ends| ends.map(Some));
        let values = [boundary.value, low, high].map(|real| real.map_or(Field::Withheld, Field::Metric));
        let side =
            boundary.value.and(boundary.reaches_below()).map(|below| if below { "below" } else { "above" });
        let mut row = start(campaign, &answer.scope);
        row.push(("along", text(answer.scope.parameter().name())));
        row.extend(["boundary", "boundary_lo", "boundary_hi"].into_iter().zip(values));
        row.extend([word_column("reaches", side), ("status", text(boundary.status.into()))]);
        let counts = [("values", boundary.line.len()), ("trained", trained), ("assumed", assumed)];
        row.extend(counts.map(|(name, count)| (name, Field::Count(count as u64))));
        row.push(("planned", Field::Count(boundary.seeds)));
        row.extend((!format.is_table()).then(|| ("sentence", Field::Text(answer.sentence()))));
        row
    });
    finish(format, rows, answers.iter().map(|answer| (answer.scope.sweep.name(), answer.sentence())))
}

fn finish<'a>(
    format: Format,
    rows: impl Iterator<Item = Vec<Column>>,
    sentences: impl Iterator<Item = (&'a str, String)>,
) -> Vec<u8> {
    let rows = encode(format, rows);
    let sentences = sentences.map(|(sweep, sentence)| printable(&format!("{sweep}: {sentence}")));
    match format {
        Format::Table => {
            rows.into_iter().chain(sentences.flat_map(|line| format!("\n{line}\n").into_bytes())).collect()
        }
        Format::Terminal => {
            let paragraph = |line: String| wrapped(&line.split(' ').collect::<Vec<_>>(), " ") + "\n";
            sentences.map(paragraph).flat_map(String::into_bytes).chain(rows).collect()
        }
        _ => rows,
    }
}

/// The columns that results start with. One whose value differs between the cells is empty.
fn start(campaign: &Campaign, scope: &Scope) -> Vec<Column> {
    let values = campaign.columns().iter().zip(scope.shared(campaign.columns()));
    let values = values.map(|(parameter, value)| (parameter.name(), value.into()));
    [("sweep", Field::Name(scope.sweep.name().to_owned()))].into_iter().chain(values).collect()
}

fn evidence(evidence: Evidence) -> [Column; 3] {
    let seeds = if evidence.is_partial() { Field::PartialCount } else { Field::Count };
    [
        ("planned", Field::Count(evidence.planned as u64)),
        ("n", seeds(evidence.seeds as u64)),
        ("never_reached", Field::Count(evidence.never_reached as u64)),
    ]
}

fn shortfalls(evidence: Evidence) -> [Column; 2] {
    [("diverged", evidence.diverged), ("below_bayes", evidence.below_bayes)]
        .map(|(name, count)| (name, Field::Count(count as u64)))
}

/// Those that only a user's program or `--metric` brings.
fn later_columns(
    campaign: &Campaign,
    evidence: Evidence,
    metric: Option<&str>,
) -> impl Iterator<Item = Column> {
    let ended = campaign.has_commands().then_some(("ended", Field::Count(evidence.ended as u64)));
    ended.into_iter().chain(metric.map(|metric| ("of", Field::Name(metric.to_owned()))))
}

/// The value and its limits. `least` stands for no lower limit.
fn answer(answer: Answer, least: f64) -> [Field; 3] {
    let [low, high] = answer.limits().map_or([None; 2], |[low, high]| [Some(low.max(least)), Some(high)]);
    [answer.value(), low, high].map(|real| real.map_or(Field::Withheld, Field::Measure))
}

fn text(text: &str) -> Field {
    Field::Text(text.to_owned())
}
