//! Which of a file's features belong in the dataset.

use std::collections::BTreeSet;

use latentsweep_common::{counted, quoted, some_of};

use crate::error::{Result, refuse};
use crate::recipe::Recipe;
use crate::summary::ImportSummary;
use crate::text::{is_missing, plain};

/// What a file says of its features. `types` and `genomes` are empty if it does not give them.
#[derive(Debug, Default)]
pub(crate) struct Features {
    pub names: Vec<String>,
    pub types: Vec<String>,
    pub genomes: Vec<String>,
}

pub(crate) fn is_gene_type(kind: &str) -> bool {
    plain(kind).eq_ignore_ascii_case("Gene Expression")
}

impl Features {
    /// The ascending positions of the features that are wanted: the genes of the chosen genomes, unless ignored.
    pub(crate) fn wanted(&self, recipe: &Recipe, summary: &mut ImportSummary) -> Result<Vec<usize>> {
        recipe.refuse_idle_patterns(self.names.iter(), "feature")?;
        let mut wanted: Vec<_> = (0..self.names.len()).collect();
        if self.types.iter().any(|kind| is_gene_type(kind)) {
            let is_other = |feature: usize| !is_gene_type(&self.types[feature]);
            self.leave_out(&mut wanted, is_other, "of another type than gene expression", summary);
        }
        let genome_of = self.genome_of(&wanted);
        let genomes = wanted.iter().map(|&feature| genome_of[feature]).filter(|genome| !is_missing(genome));
        let genomes: BTreeSet<_> = genomes.collect();
        let chosen = choose_genomes(&genomes, recipe)?;
        let is_other =
            |feature: usize| genomes.contains(genome_of[feature]) && !chosen.contains(&genome_of[feature]);
        self.leave_out(&mut wanted, is_other, "of another genome", summary);
        let is_ignored = |feature: usize| recipe.ignores(&self.names[feature]);
        self.leave_out(&mut wanted, is_ignored, "listed under `ignore`", summary);
        Ok(wanted)
    }

    pub(crate) fn leave_out(
        &self,
        wanted: &mut Vec<usize>,
        test: impl Fn(usize) -> bool,
        reason: &str,
        summary: &mut ImportSummary,
    ) {
        let dropped: Vec<_> = wanted.extract_if(.., |feature| test(*feature)).collect();
        if !dropped.is_empty() {
            let names = some_of(dropped.iter().map(|&feature| &self.names[feature]));
            summary.note(format!("dropped {} {reason}: {names}", counted(dropped.len(), "feature")));
        }
    }

    /// Each feature's genome, or an empty text. Where a file has no list of them, Cell Ranger starts every gene's name
    /// with its genome, padded to one width: `GRCh38_A` and `mm10___B`.
    fn genome_of(&self, genes: &[usize]) -> Vec<&str> {
        const MAX_GENOMES: usize = 4;
        if !self.genomes.is_empty() {
            return self.genomes.iter().map(String::as_str).collect();
        }
        fn prefix(name: &str) -> (&str, usize) {
            let (genome, rest) = name.split_once('_').unwrap_or_default();
            (genome, genome.len() + rest.len() - rest.trim_start_matches('_').len())
        }
        let prefixes: BTreeSet<_> = genes.iter().map(|&gene| prefix(&self.names[gene])).collect();
        let width = prefixes.first().map_or(0, |&(_, width)| width);
        let are_genomes = prefixes.len() <= MAX_GENOMES
            && prefixes.iter().all(|&(genome, other)| genome.len() >= 3 && other == width);
        self.names.iter().map(|name| if are_genomes { prefix(name).0 } else { "" }).collect()
    }
}

/// The genomes that the recipe names, which it must do if there are several.
pub(crate) fn choose_genomes<'a>(genomes: &BTreeSet<&'a str>, recipe: &Recipe) -> Result<Vec<&'a str>> {
    if recipe.genomes.is_empty() && genomes.len() > 1 {
        refuse!("it has several genomes; set `genome` to one of {}, or to a list of them", some_of(genomes));
    }
    if let Some(unknown) = recipe.genomes.iter().find(|genome| !genomes.contains(genome.as_str())) {
        refuse!("it has no genome {}; it has {}", quoted(unknown), some_of(genomes));
    }
    let is_chosen =
        |genome: &&str| recipe.genomes.is_empty() || recipe.genomes.iter().any(|other| other == genome);
    Ok(genomes.iter().copied().filter(is_chosen).collect())
}
