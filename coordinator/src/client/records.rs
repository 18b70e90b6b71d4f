//! The call that reads all that is stored of some trials.

use latentsweep_common::{Key, Record};
use latentsweep_proto::{CALL_DEADLINE, v1};

use super::{Client, Stub};
use crate::{Error, Result};

impl Client {
    /// For those of at most `MAX_CURVES` keys that have an outcome.
    pub async fn records(&mut self, keys: &[Key]) -> Result<Vec<Record>> {
        let request =
            v1::GetCurvesRequest { keys: keys.iter().map(|key| key.0.to_vec()).collect(), metric: None };
        let gather = async |mut stub: Stub, request| {
            let (mut stream, mut outcomes) = (stub.get_outcomes(request).await?.into_inner(), Vec::new());
            while let Some(outcome) = stream.message().await? {
                outcomes.push(outcome);
            }
            Ok(outcomes)
        };
        let outcomes = self.call(CALL_DEADLINE, request, gather).await?;
        outcomes.into_iter().map(|outcome| Record::try_from(outcome).map_err(Error::Invalid)).collect()
    }
}
