//! Fetching what a coordinator knows of trials.

use std::sync::Arc;

use latentsweep_common::{Campaign, Key, Record};
use latentsweep_proto::{CALL_DEADLINE, MAX_CURVES, v1, within};
use latentsweep_statistics::{Curves, Findings};

use super::{Client, Stub, gathered};
use crate::{Error, Extents, Result, StoredProgress, queries::progress, wire::findings as wire};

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
            let request = v1::GetCurvesRequest { keys: bytes_of(keys), metric: metric.map(Into::into) };
            let response = self
                .call(CALL_DEADLINE, request, async |mut stub, request| stub.get_curves(request).await)
                .await?;
            for curve in response.into_inner().curves {
                curves.extend([wire::curve(curve)?]);
            }
        }
        Ok(curves)
    }

    /// For those of at most `MAX_CURVES` keys that have an outcome, in their order.
    pub async fn records(&mut self, keys: &[Key]) -> Result<Vec<Record>> {
        let request = v1::GetCurvesRequest { keys: bytes_of(keys), metric: None };
        let gather = async |mut stub: Stub, request| gathered(stub.get_outcomes(request).await?).await;
        let outcomes = self.call(CALL_DEADLINE, request, gather).await?;
        outcomes.into_iter().map(|outcome| Record::try_from(outcome).map_err(Error::Invalid)).collect()
    }

    /// The progress of those `keys` that have an outcome.
    pub async fn extents(&mut self, keys: &[Key]) -> Result<Extents> {
        let mut extents = Extents::new();
        for keys in keys.chunks(progress::PAGE) {
            let request = v1::GetExtentsRequest { keys: bytes_of(keys) };
            let get = async |mut stub: Stub, request| stub.get_extents(request).await;
            for v1::Extent { key, samples, is_final } in
                self.call(CALL_DEADLINE, request, get).await?.into_inner().extents
            {
                extents.insert(crate::wire::key(&key)?, StoredProgress { samples, is_final });
            }
        }
        Ok(extents)
    }
}

fn bytes_of(keys: &[Key]) -> Vec<Vec<u8>> {
    keys.iter().map(|key| key.0.to_vec()).collect()
}

fn other_release(reason: &str) -> Error {
    Error::Refused(format!("the coordinator may be of a later release than this program: {reason}"))
}
