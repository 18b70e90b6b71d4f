//! What a pass through several layers needs besides the dense products.

use super::Cpu;
use super::row::{Row, Strip, TILE, strips};
use super::transpose::{COLUMNS, ROWS, Transpose};
use super::units::PartialOutput;

/// `outputs[sample][k] += weights[k]·activations[sample]`, over one or two tiles.
///
/// `activations` has a row for each sample, tile by tile. The second of the `weights` may be empty.
pub(crate) fn add_outputs(cpu: Cpu, outputs: &mut [f32], activations: &[Row], weights: [&[Row]; 2]) {
    let (first, second) = activations.split_at(outputs.len() / weights[0].len());
    dispatch!(cpu, |simd| {
        for (sample, outputs) in outputs.chunks_exact_mut(weights[0].len()).enumerate() {
            for (k, output) in outputs.iter_mut().enumerate() {
                let mut partial = PartialOutput::default();
                partial.add::<_, false>(simd, &first[sample], &weights[0][k]);
                if let Some(activations) = second.get(sample) {
                    partial.add::<_, false>(simd, activations, &weights[1][k]);
                }
                *output += partial.total();
            }
        }
    });
}

/// Multiplies the activation's derivatives in `rows` by the loss's `slopes` by the activations, which gives its slopes
/// by the preactivations. Under `RELU` the rows hold the activations instead. `total` is the sum of the new rows.
pub(crate) fn chain<const RELU: bool>(cpu: Cpu, total: &mut Row, rows: &mut [Row], slopes: &[Row]) {
    dispatch!(cpu, |simd| {
        for strip in strips(simd) {
            let mut sum = Strip::<_>::splat(simd, 0.0);
            for (row, slopes) in rows.iter_mut().zip(slopes) {
                let (value, slope) = (Strip::load(simd, row, strip), Strip::load(simd, slopes, strip));
                let chained = if RELU { slope.gated_by(value) } else { slope.mul(value) };
                chained.store(row, strip);
                sum = sum.add(chained);
            }
            sum.store(total, strip);
        }
    });
}

/// `out[j][k] = rows[k][j]`, for at most a tile of `rows`. The missing ones count as zeros.
pub(crate) fn transpose(cpu: Cpu, out: &mut [Row; TILE], rows: &[Row]) {
    dispatch!(cpu, |simd| {
        for part in 0..TILE / ROWS {
            let rows: [_; ROWS] = std::array::from_fn(|k| rows.get(part * ROWS + k).unwrap_or(&Row::ZERO));
            for (index, out) in out.as_chunks_mut::<COLUMNS>().0.iter_mut().enumerate() {
                let columns = simd.columns(rows.map(|row| &row.0.as_chunks().0[index]));
                for (out, column) in out.iter_mut().zip(columns) {
                    out.0.as_chunks_mut().0[part] = column;
                }
            }
        }
    });
}
