//! A classifier's prediction and loss, from its logits.

/// A class whose logit is this far below the largest gets no probability, which keeps subnormal numbers out.
const NEGLIGIBLE_LOGIT: f32 = -30.0;

/// The first class with the largest logit.
pub(super) fn prediction(logits: &[f32]) -> usize {
    (1..logits.len()).fold(0, |best, class| if logits[class] > logits[best] { class } else { best })
}

/// Gives the loss, and replaces each logit with `share` times the loss's slope by it.
pub(super) fn cross_entropy(logits: &mut [f32], label: usize, share: f32) -> f32 {
    let largest = logits[prediction(logits)];
    let shortfall = largest - logits[label];
    for logit in &mut *logits {
        let gap = *logit - largest;
        *logit = if gap < NEGLIGIBLE_LOGIT { 0.0 } else { libm::expf(gap) };
    }
    // The label's slope is p - 1, which would round to 0 when p is near 1. So it is taken as minus the others' sum.
    let own = std::mem::take(&mut logits[label]);
    let others: f32 = logits.iter().sum();
    logits[label] = -others;
    let scale = share / (own + others);
    logits.iter_mut().for_each(|odds| *odds *= scale);
    libm::logf(own + others) + shortfall
}
