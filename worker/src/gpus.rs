//! Which of the machine's GPUs a worker uses.

use std::str::FromStr;

use latentsweep_common::Space;
use latentsweep_cuda::{CardError, Device, devices};
use latentsweep_proto::MAX_GPUS;

/// A choice of GPUs. As text it is `auto`, `all`, `none`, or device numbers such as `0,1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gpus {
    /// Every device that the driver shows, which may be none.
    Auto,
    /// The same, but there must be one.
    All,
    None,
    /// Numbered as the driver shows them, so from 0 within `CUDA_VISIBLE_DEVICES`.
    Only(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GpusError {
    #[error("expected `auto`, `all`, `none`, or up to {MAX_GPUS} different device numbers such as `0,1`")]
    Malformed,
    #[error("no GPU was found: {0}")]
    NoneFound(CardError),
    #[error("there is no GPU {index}: {found}")]
    Absent { index: u32, found: String },
}

impl FromStr for Gpus {
    type Err = GpusError;

    fn from_str(text: &str) -> Result<Self, GpusError> {
        match text.trim().to_lowercase().as_str() {
            // A script that passes on an unset variable has chosen nothing.
            "auto" | "" => Ok(Self::Auto),
            "all" => Ok(Self::All),
            "none" => Ok(Self::None),
            list => {
                let indices: Result<Vec<u32>, _> =
                    list.split(',').map(|index| index.trim().parse()).collect();
                let are_distinct =
                    |indices: &Vec<u32>| (1..indices.len()).all(|at| !indices[..at].contains(&indices[at]));
                let indices =
                    indices.ok().filter(|indices| indices.len() <= MAX_GPUS && are_distinct(indices));
                indices.map(Self::Only).ok_or(GpusError::Malformed)
            }
        }
    }
}

impl Gpus {
    /// Finds the devices without opening any.
    pub(crate) fn find(&self) -> Result<Vec<Device>, GpusError> {
        match self {
            Self::None => Ok(Vec::new()),
            Self::Auto | Self::All => match devices() {
                Ok(devices) => Ok(devices.into_iter().take(MAX_GPUS).collect()),
                Err(error) if *self == Self::All => Err(GpusError::NoneFound(error)),
                Err(CardError::NoDriver) => Ok(Vec::new()),
                Err(error) => {
                    tracing::warn!("no GPU will be used: {error}");
                    Ok(Vec::new())
                }
            },
            Self::Only(indices) => {
                let visible = devices();
                indices.iter().map(|&index| named(index, &visible)).collect()
            }
        }
    }
}

/// A card as the coordinator hears of it, before any executor has offered to use it.
pub(crate) fn describe(card: &Device) -> latentsweep_common::Device {
    let size = Space { slots: card.trials as u32, memory: card.memory_bytes };
    latentsweep_common::Device { model: card.name.clone(), size, ..Default::default() }
}

/// What a child's `CUDA_VISIBLE_DEVICES` must say for it to see this card. Our own may renumber the cards.
pub(crate) fn name_for_children(card: &Device) -> String {
    let ours = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or_default();
    let listed = ours.split_terminator(',').nth(card.index as usize);
    listed.map_or(card.index.to_string(), |name| name.trim().to_owned())
}

fn named(index: u32, visible: &Result<Vec<Device>, CardError>) -> Result<Device, GpusError> {
    let absent = |found| GpusError::Absent { index, found };
    let devices = visible.as_ref().map_err(|error| absent(error.to_string()))?;
    devices.iter().find(|device| device.index == index).cloned().ok_or_else(|| {
        let listed: Vec<_> =
            devices.iter().map(|device| format!("{} ({})", device.index, device.name)).collect();
        absent(format!("the driver shows {}", listed.join(", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_is_read_as_people_type_it() {
        for (text, gpus) in [("Auto", Gpus::Auto), ("none", Gpus::None), (" 2, 0", Gpus::Only(vec![2, 0]))] {
            assert_eq!(text.parse(), Ok(gpus));
        }
        for text in ["any", "0,0", "0,", "-1", "0-3", "0 1", "99999999999"] {
            assert_eq!(text.parse::<Gpus>(), Err(GpusError::Malformed), "{text}");
        }
    }
}
