//! Fetching what fits and figures are made from.

use std::sync::Arc;

use latentsweep_common::{Campaign, Key};
use latentsweep_proto::{CALL_DEADLINE, MAX_CURVES, v1, within};
use latentsweep_statistics::{Curves, Findings};

use super::Client;
use crate::{Error, Result, wire::findings as wire};

impl Client {
    pub async fn findings(&mut self, name: &str) -> Result<Findings> {
        let request = v1::GetFindingsRequest { name: name.to_owned() };
        let response = self
            .call(CALL_DEADLINE, request, async |mut stub, request| stub.get_findings(request).await)
            .await?;
        let mut stream = response.into_inner();
        let first = within(CALL_DEADLINE, stream.message()).await?.and_then(|page| page.source);
        let source = wire::source(first.ok_or_else(|| other_release("it sent no campaign"))?)?;
        let campaign = Campaign::parse(&source).map_err(|error| other_release(&error.to_string()))?;
        let mut findings = Findings::new(source, Arc::new(campaign));
        while let Some(page) = within(CALL_DEADLINE, stream.message()).await? {
            for standing in page.trials {
                let sweep = findings.sweeps.get_mut(standing.sweep as usize);
                let sweep = sweep.ok_or_else(|| other_release("it sent a trial of no sweep"))?;
                sweep.push(standing.cell, wire::trial_status(&standing)?, wire::metrics(&standing)?);
            }
            for conclusion in page.conclusions {
                let sweep = findings.sweeps.get_mut(conclusion.sweep as usize);
                let sweep = sweep.ok_or_else(|| other_release("it sent a conclusion of no sweep"))?;
                sweep.conclude(conclusion.cell, wire::conclusion(conclusion)?);
            }
            findings.numerics.extend(page.numerics);
        }
        Ok(findings)
    }

    /// The curves of the loss, or of a reported `metric`, of those `keys` that have an outcome.
    pub async fn curves(&mut self, keys: &[Key], metric: Option<&str>) -> Result<Curves> {
        let mut curves = Curves::new();
        for keys in keys.chunks(MAX_CURVES) {
            let request = v1::GetCurvesRequest {
                keys: keys.iter().map(|key| key.0.to_vec()).collect(),
                metric: metric.map(Into::into),
            };
            let response = self
                .call(CALL_DEADLINE, request, async |mut stub, request| stub.get_curves(request).await)
                .await?;
            for curve in response.into_inner().curves {
                curves.extend([wire::curve(curve)?]);
            }
        }
        Ok(curves)
    }
}

fn other_release(reason: &str) -> Error {
    Error::Refused(format!("the coordinator may be of a later release than this program: {reason}"))
}
