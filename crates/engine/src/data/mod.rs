//! Drawing batches: latents, the labels that they decide, and the features that they are seen through.

mod batch;
mod batches;
mod bsc;
mod floats;
mod held;
mod labels;
mod moments;
mod product;
mod reduced;
mod sampler;
mod spiked;
#[cfg(test)]
mod tests;
mod toy_dataset;

pub(crate) use self::batch::Batch;
pub(crate) use self::batches::Batches;
pub(crate) use self::bsc::Odds;
pub(crate) use self::held::SLICE_SAMPLES;
pub(crate) use self::sampler::Sampler;
pub(crate) use self::toy_dataset::ToyDataset;
