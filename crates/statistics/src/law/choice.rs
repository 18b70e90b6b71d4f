//! What a user asks of `law`, checked against a campaign.

use itertools::Itertools;
use latentsweep_common::{Formula, quoted, some_of, with_separators};

use super::data::{Data, gather, number};
use super::fitted::{Fit, Law, Question};
use super::model::{MAX_UNKNOWNS, Model};
use crate::bad_choice::{BadChoice, STOPPED_EARLY};
use crate::findings::{Findings, SweepFindings};
use crate::scaling::{measured, setting};
use crate::selection::key_name;

/// The most cells in all the laws of one question, and the most laws. Each law is refitted a few hundred times.
const MAX_CELLS: usize = 5000;
const MAX_LAWS: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct LawChoice {
    pub formula: String,
    pub metric: String,
    /// The variable whose value is sought.
    pub solve: Option<String>,
    /// A value for each other variable and, with `solve`, the metric's target.
    pub at: Vec<(String, f64)>,
}

impl LawChoice {
    /// One for each set of cells that differ only in the formula's variables.
    pub fn laws(&self, findings: &Findings) -> Result<Vec<Law>, BadChoice> {
        let sweeps = measured(findings, Some(&self.metric))?;
        let model = self.model(&sweeps)?;
        let columns = findings.campaign.columns();
        let all = gather(&sweeps, columns, &model.variables, &self.metric);
        if all.iter().all(|data| data.places.iter().all_equal()) {
            let left_out: usize = all.iter().map(|data| data.left_out).sum();
            let unusable =
                format!(", among the cells that have a {} above 0 for each seed", quoted(&self.metric));
            let among = if left_out > 0 { unusable.as_str() } else { "" };
            let has_stopped = all.iter().any(|data| data.has_stopped_early);
            let help = if has_stopped {
                format!(". {STOPPED_EARLY}")
            } else {
                format!("; {}", findings.what_varies())
            };
            return Err(self.refusal(format!("reads no key that varies{among}{help}")));
        }
        if all.len() > MAX_LAWS || all.iter().map(|data| data.places.len()).sum::<usize>() > MAX_CELLS {
            let cells = with_separators(MAX_CELLS as u64);
            return Err(self.refusal(format!(
                "can be fitted to at most {cells} cells, in at most {MAX_LAWS} laws; --where picks some"
            )));
        }
        let differs = |&index: &usize| !all.iter().map(|data| &data.settings[index]).all_equal();
        let telling = (0..columns.len()).filter(differs).collect_vec();
        let law = |data: Data| {
            let setting = |&index: &usize| Some(setting(columns[index], data.settings[index].as_ref()?));
            let (place, question) =
                (telling.iter().filter_map(setting).join(", "), self.question(&model, &data)?);
            let (metric, fit) = (self.metric.clone(), Fit::of(&model, &data));
            Ok(Law { metric, model: model.clone(), data, fit, question, place })
        };
        all.into_iter().map(law).collect()
    }

    fn model(&self, sweeps: &[&SweepFindings]) -> Result<Model, BadChoice> {
        let formula = Formula::parse(&self.formula).map_err(|reason| self.refusal(reason))?;
        let mut model = Model { formula: formula.clone(), variables: Vec::new(), unknowns: Vec::new() };
        for name in formula.names().unique() {
            if name == self.metric {
                return Err(self.refusal(format!("reads {}, which is what it is fitted to", quoted(name))));
            }
            let has_it = |found: &&SweepFindings| {
                found.cells.iter().any(|each| number(&found.sweep.cell(each.position), each, name).is_some())
            };
            let names = if sweeps.iter().any(has_it) { &mut model.variables } else { &mut model.unknowns };
            names.push(name.to_owned());
        }
        // Fitting `n` where the key is `N` would leave that axis out of the law without a word.
        for key in sweeps.iter().flat_map(|found| found.sweep.axes()).flat_map(|axis| axis.parameters) {
            let is_slip = |name: &&String| {
                name.eq_ignore_ascii_case(key_name(key)) && model.variable(key_name(key)).is_none()
            };
            if let Some(name) = model.unknowns.iter().find(is_slip) {
                let (name, key) = (quoted(name), key_name(key));
                return Err(self.refusal(format!(
                    "would fit {name}; write `{key}` for that key, or use another letter"
                )));
            }
        }
        if !(1..=MAX_UNKNOWNS).contains(&model.unknowns.len()) {
            let unknowns = some_of(&model.unknowns);
            return Err(self.refusal(format!(
                "must have 1 to {MAX_UNKNOWNS} names to fit that are no keys or metrics, and has {unknowns}"
            )));
        }
        Ok(model)
    }

    fn question(&self, model: &Model, data: &Data) -> Result<Option<Question>, BadChoice> {
        if self.solve.is_none() && self.at.is_empty() {
            return Ok(None);
        }
        let refusal = BadChoice::BadQuestion;
        let variable = |name: &str| {
            let variables = some_of(&model.variables);
            model.variable(name).ok_or_else(|| {
                refusal(format!("{} is no variable of the law; those are {variables}", quoted(name)))
            })
        };
        let sought = self.solve.as_deref().map(variable).transpose()?;
        let (mut at, mut target) = (vec![None; model.variables.len()], None);
        for (name, value) in &self.at {
            let slot =
                if *name == self.metric && sought.is_some() { &mut target } else { &mut at[variable(name)?] };
            if slot.replace(*value).is_some() || self.solve.as_ref() == Some(name) {
                return Err(refusal(format!("{} is given twice, in --at or --solve", quoted(name))));
            }
        }
        let missing = |name: &str| refusal(format!("--at needs a value for {}", quoted(name)));
        let value = |(index, given): (usize, Option<f64>)| {
            let [least, most] = data.range(index);
            // A variable that has one value in the cells keeps it.
            given
                .or((least >= most || sought == Some(index)).then_some(most))
                .ok_or_else(|| missing(&model.variables[index]))
        };
        if sought.is_some() && target.is_none() {
            return Err(missing(&self.metric));
        }
        Ok(Some(Question {
            at: at.into_iter().enumerate().map(value).try_collect()?,
            solve: sought.zip(target),
        }))
    }

    fn refusal(&self, reason: String) -> BadChoice {
        BadChoice::BadFormula(self.formula.clone(), reason)
    }
}
