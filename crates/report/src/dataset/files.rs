//! A dataset's report as figures, tables and a page.

use itertools::Itertools;
use latentsweep_common::{Nouns, with_separators};
use latentsweep_plot::{Axis, Colour, Figure, Files, HeatMap, Mark, Marker, Page, Ramp, Style};

use super::neighbours::perplexity;
use super::{DatasetReport, Snr};
use crate::rows::{Field, csv};

/// Up to this many genes are named on the axes.
const MAX_NAMED_GENES: usize = 25;
/// The map's points are painted in this many rounds, each with every class, so that no class buries the others.
const LAYERS: usize = 8;

/// What the report calls things.
pub struct Names<'a> {
    pub dataset: &'a str,
    pub nouns: Nouns,
    /// By rank.
    pub genes: &'a [String],
    /// By label, each with its number of examples.
    pub classes: Vec<(&'a str, usize)>,
}

impl DatasetReport {
    pub fn files(&self, names: &Names, style: &Style) -> Files {
        let Nouns { example, feature } = names.nouns;
        let (examples, features) = (title(example), title(feature));
        let mut page = Page::new(names.dataset);
        page.paragraph(&self.introduction(names));
        let classes = names.classes.iter().map(|&(name, examples)| vec![name.to_owned(), count(examples)]);
        page.table(&["Class", &examples], classes);

        page.heading(&examples);
        page.figure(
            &self.map_figure(names).draw(style),
            &self.map_caption(names),
            "tsne",
            &self.map_csv(names),
        );
        page.heading(&features);
        let (drawing, caption) =
            (self.correlation_figure(names).draw(style), self.correlation_caption(names));
        page.figure(&drawing, &caption, "correlation", &self.correlation_csv(names));

        page.heading("Signal-to-noise ratio");
        page.paragraph(&format!(
            "The SNR is the share of the top {feature}s' variance that latent factors explain, without the use of labels. \
             The factors are the principal components that stand above those of independent {feature}s. \
             The last column is the share of the variance that lies between the classes.",
        ));
        let top = format!("Top {feature}s");
        page.table(&[&top, "Factors", "SNR", "Between classes"], self.snr.iter().map(snr_row));
        page.attach("snr.csv", self.snr_csv());
        page.into_files()
    }

    fn introduction(&self, names: &Names) -> String {
        let Nouns { example, feature } = names.nouns;
        let total: usize = names.classes.iter().map(|&(_, examples)| examples).sum();
        let used = if self.examples.len() < total {
            format!("{} random", count(self.examples.len()))
        } else {
            "all".to_owned()
        };
        format!(
            "The dataset has {}. This report uses {used} {example}s, the top {} {feature}s and seed {}, \
             and was made by latentsweep {}.",
            names.nouns.sizes(total, names.genes.len()),
            count(self.correlations.len()),
            self.seed,
            env!("CARGO_PKG_VERSION"),
        )
    }

    fn map_figure(&self, names: &Names) -> Figure {
        // The coordinates mean nothing, so the axes have no ticks.
        let axis = |label| Axis::linear(label).ticks_at([]);
        let mut figure = Figure::new(axis("t-SNE 1"), axis("t-SNE 2"));
        let size = (28.0 / (self.map.len() as f64).sqrt()).clamp(0.3, 0.9);
        let mark = |class, points| {
            // Shape is needed only where colours repeat.
            let (colour, marker) = (Colour::series(class), Marker::series(class / Colour::COUNT));
            Mark::Points { points, colour, marker, size, opacity: 0.7 }
        };
        for (class, &(name, _)) in names.classes.iter().enumerate() {
            figure.add(name, [mark(class, Vec::new())]);
        }
        let per_layer = self.map.len().div_ceil(LAYERS);
        for (points, labels) in self.map.chunks(per_layer).zip(self.labels.chunks(per_layer)) {
            let mut classes = vec![Vec::new(); names.classes.len()];
            for (point, &label) in points.iter().zip(labels) {
                classes[usize::from(label)].push(point.map(f64::from));
            }
            figure.add("", classes.into_iter().enumerate().map(|(class, points)| mark(class, points)));
        }
        figure
    }

    fn map_caption(&self, names: &Names) -> String {
        let Nouns { example, feature } = names.nouns;
        format!(
            "t-SNE of {} {}{example}s, coloured by class, from {} principal components of the standardised {feature}s at perplexity {}. \
             Neighbours are kept together, but the sizes of clusters and the gaps between them mean little.",
            count(self.map.len()),
            if self.map.len() < self.examples.len() { "random " } else { "" },
            self.components,
            perplexity(self.map.len()),
        )
    }

    fn map_csv(&self, names: &Names) -> String {
        let row = |((&example, &label), &[x, y]): ((&usize, &u16), &[f32; 2])| {
            let class = names.classes[usize::from(label)].0.to_owned();
            vec![Field::Count(example as u64), Field::Text(class), four_decimals(x), four_decimals(y)]
        };
        let mapped = self.examples.iter().zip(&self.labels).zip(&self.map);
        csv(
            ["cell", "class", "tsne_1", "tsne_2"],
            mapped.sorted_by_key(|&((example, _), _)| example).map(row),
        )
    }

    /// In hierarchical order. A gene that never varies has no correlation.
    fn ordered_row(&self, gene: usize) -> impl Iterator<Item = Option<f32>> {
        let varies = |gene: usize| self.correlations[gene][gene] > 0.0;
        self.gene_order
            .iter()
            .map(move |&other| (varies(gene) && varies(other)).then(|| self.correlations[gene][other]))
    }

    fn correlation_figure(&self, names: &Names) -> Figure {
        let genes = self.gene_order.len();
        let axis = match genes {
            ..=MAX_NAMED_GENES => {
                Axis::categories("", self.gene_order.iter().map(|&gene| names.genes[gene].clone()))
            }
            _ => {
                Axis::linear(format!("Top {} {}s, clustered", count(genes), names.nouns.feature)).ticks_at([])
            }
        };
        let end = genes as f64 - 0.5;
        let mut figure = Figure::new(axis.clone().between(-0.5, end), axis.between(end, -0.5));
        let values = self.gene_order.iter().flat_map(|&gene| self.ordered_row(gene));
        let limit = self.colour_limit();
        let label = if limit < 1.0 { "Pearson correlation, clipped" } else { "Pearson correlation" };
        figure.square = true;
        figure.heat_map = Some(HeatMap {
            columns: genes,
            values: values.map(|value| value.map_or(f64::NAN, f64::from)).collect(),
            ramp: Ramp::Diverging,
            bar: Axis::linear(label).between(-limit, limit),
        });
        figure
    }

    /// A round bound on 99 in 100 correlations. Counts are so noisy that a scale to 1 would show little.
    fn colour_limit(&self) -> f64 {
        let pairs = || self.correlations.iter().enumerate().flat_map(|(gene, row)| &row[..gene]);
        let beyond = |limit: f64| pairs().filter(|&&value| f64::from(value.abs()) > limit).count();
        [0.2, 0.4, 0.6].into_iter().find(|&limit| 100 * beyond(limit) < pairs().count()).unwrap_or(1.0)
    }

    fn correlation_caption(&self, names: &Names) -> String {
        let feature = names.nouns.feature;
        let mut caption = format!(
            "Correlations between {feature}s, in the order of average-linkage clustering on 1 − r. \
             A block on the diagonal is a group of {feature}s that vary together."
        );
        let limit = self.colour_limit();
        if limit < 1.0 {
            caption += &format!(" Colours stop at ±{limit}, which fewer than 1% of pairs exceed.");
        }
        if self.correlations.iter().enumerate().any(|(gene, row)| row[gene] == 0.0) {
            caption += &format!(" {} that never vary are grey.", title(feature));
        }
        caption
    }

    fn correlation_csv(&self, names: &Names) -> String {
        let name = |&gene: &usize| names.genes[gene].as_str();
        let row = |gene: &usize| {
            let values = self.ordered_row(*gene).map(|value| value.map_or(Field::Withheld, four_decimals));
            [Field::Text(name(gene).to_owned())].into_iter().chain(values).collect()
        };
        csv(["gene"].into_iter().chain(self.gene_order.iter().map(name)), self.gene_order.iter().map(row))
    }

    fn snr_csv(&self) -> String {
        let row = |snr: &Snr| {
            let counts = [snr.genes, snr.factors].map(|count| Field::Count(count as u64));
            [counts, [snr.latent, snr.between_classes].map(four_decimals)].concat()
        };
        csv(["genes", "factors", "snr", "between_classes"], self.snr.iter().map(row))
    }
}

/// As in "Genes".
fn title(noun: &str) -> String {
    format!("{}{}s", noun[..1].to_uppercase(), &noun[1..])
}

fn snr_row(snr: &Snr) -> Vec<String> {
    let [latent, between] = [snr.latent, snr.between_classes].map(|share| format!("{share:.2}"));
    vec![snr.genes.to_string(), snr.factors.to_string(), latent, between]
}

fn four_decimals(real: impl Into<f64>) -> Field {
    Field::Exact((real.into() * 1e4).round() / 1e4)
}

fn count(count: usize) -> String {
    with_separators(count as u64)
}
