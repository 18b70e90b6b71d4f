//! A law in words.

use itertools::Itertools;
use latentsweep_common::{counted, listed};

use super::fitted::{Law, LawStatus, LawValue, Question};
use crate::bad_choice::STOPPED_EARLY;
use crate::digits::{four_digits, to_digits};
use crate::scaling::failure_note;

impl Law {
    /// Plain text, which may hold what a user typed.
    pub fn sentence(&self) -> String {
        let (data, unknowns) = (&self.data, self.unknowns());
        let start = if self.place.is_empty() { "On".to_owned() } else { format!("At {}, on", self.place) };
        let (cells, seeds) = (counted(data.places.len(), "cell"), counted(data.seeds(), "seed"));
        let partial = if data.is_partial { " so far" } else { "" };
        let (metric, law) = (&self.metric, format!("{} = {}", self.metric, self.model.formula.text()));
        let verdict = match &self.fit {
            Ok(fit) if fit.refits.is_some() => format!(
                "{law} fits to within about {}, with {} (95% intervals, from resampling the {})",
                share(fit.miss),
                listed(unknowns.iter().map(unknown).collect(), "and"),
                if data.seeds() > 1 { "seeds" } else { "cells" },
            ),
            Ok(fit) => format!(
                "the residuals reject the form {law}: at best it misses by about {}, which is more than chance \
                 explains. So it gives no numbers; try another form, or a narrower range with --where",
                share(fit.miss)
            ),
            Err(_) if data.seeds() == 0 => {
                format!("{law} cannot be fitted, since no seed has a result in each")
            }
            Err(LawStatus::TooFewCells) => {
                let unknowns = counted(unknowns.len(), "unknown");
                format!("{law} cannot be fitted, since it takes more cells than its {unknowns}")
            }
            Err(_) => {
                format!(
                    "{law} cannot be fitted, since nothing that was tried makes it a positive number in each"
                )
            }
        };
        let (left_out, is_vague) = (
            counted(data.left_out, "cell"),
            unknowns.iter().any(|each| each.status == LawStatus::NotDetermined),
        );
        let notes = [
            (true, &*format!("{start} {cells} of {seeds}{partial}, {verdict}.")),
            (is_vague, "A wider range, more seeds or a simpler form would determine more."),
            (
                data.left_out > 0,
                &format!("Left out, for lack of a {metric} above 0 or of a variable: {left_out}."),
            ),
            (data.has_stopped_early, STOPPED_EARLY),
            (data.failed > 0, &failure_note(data.failed)),
            (data.is_one_run, "Every seed gave the very same numbers, so they count as one."),
        ];
        notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| note).join(" ")
    }

    /// The answer to `--at`, if it was asked.
    pub fn answer_sentence(&self) -> Option<String> {
        let (Question { at, solve }, answer) = (self.question.as_ref()?, self.answer()?);
        let given = self.model.variables.iter().zip(at).filter(|(name, _)| **name != answer.name);
        let given: Vec<_> = given.map(|(name, &value)| format!("{name} = {}", four_digits(value))).collect();
        let place = if given.is_empty() { String::new() } else { format!(" at {}", listed(given, "and")) };
        let gives = solve.map(|(_, target)| format!(" that gives {} = {}", self.metric, four_digits(target)));
        let subject = format!("The {}{}{place}", answer.name, gives.unwrap_or_default());
        let claim = match (answer.estimate, answer.interval) {
            (Some(value), Some(ends)) => {
                let reach = match answer.outside.filter(|&factor| factor > 1.0) {
                    Some(factor) => format!(
                        "a factor of {} outside the data, and holds only if the form does",
                        four_digits(to_digits(factor, 2))
                    ),
                    None => "within the range of the data".to_owned(),
                };
                format!("is {} (95% interval {}). That is {reach}", four_digits(value), between(ends))
            }
            (_, Some([f64::INFINITY, _] | [_, 0.0])) if solve.is_some() => {
                "does not exist: by this law, none does".to_owned()
            }
            (_, Some([low, f64::INFINITY])) if low > 0.0 => {
                format!("is not determined: it is at least {}, and there may be none", four_digits(low))
            }
            (_, Some(ends)) => format!("is not determined: it may be anywhere from {}", between(ends)),
            (_, None) => "is withheld, since the law is not determined".to_owned(),
        };
        Some(format!("{subject} {claim}."))
    }
}

fn unknown(LawValue { name, estimate, interval, .. }: &LawValue) -> String {
    match (estimate, interval) {
        (Some(value), Some(ends)) => format!("{name} = {} ({})", four_digits(*value), between(*ends)),
        (_, Some(ends)) => format!("{name} not determined (anywhere from {})", between(*ends)),
        (_, None) => format!("{name} not determined (other values fit just as well)"),
    }
}

fn between([low, high]: [f64; 2]) -> String {
    format!("{} to {}", four_digits(low), four_digits(high))
}

fn share(share: f64) -> String {
    format!("{}%", four_digits(to_digits(100.0 * share.max(1e-6), 2)))
}
