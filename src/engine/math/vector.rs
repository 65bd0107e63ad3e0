//! Operations on one token's values, written so that the compiler turns them into vector code.

use super::vectorized;

const LANES: usize = 16;
/// Adding this leaves a small float's nearest integer in the low bits of the sum.
pub const ROUNDER: f32 = 12_582_912.0;

/// Folds in independent lanes, since the compiler may not reorder a float sum by itself.
#[inline(always)]
pub fn reduce(
    values: &[f32],
    start: f32,
    map: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], map(chunk[lane]));
        }
    }
    lanes
        .into_iter()
        .chain(rest.iter().map(|value| map(*value)))
        .fold(start, join)
}

#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// e to the `x`, within a few parts in a million. Unlike `f32::exp` it vectorises.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let power = x.clamp(-60.0, 60.0) * std::f32::consts::LOG2_E;
    let rounded = power + ROUNDER;
    let rest = (power - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms
        .into_iter()
        .fold(1.0 / 720.0, |sum: f32, term| sum * rest + term);
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// Replaces scores with the probabilities of `scale` times those scores.
pub fn softmax(values: &mut [f32], scale: f32) {
    vectorized(
        #[inline(always)]
        || {
            let top = reduce(values, f32::NEG_INFINITY, |value| value, larger);
            for value in values.iter_mut() {
                *value = exp((*value - top) * scale);
            }
            let share = reduce(values, 0.0, |value| value, |a, b| a + b).recip();
            for value in values.iter_mut() {
                *value *= share;
            }
        },
    );
}

/// Root-mean-square normalisation.
pub fn normalize(values: &[f32], weights: &[f32], epsilon: f32, output: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            let squares = reduce(values, 0.0, |value| value * value, |a, b| a + b);
            let scale = (squares / values.len() as f32 + epsilon).sqrt().recip();
            for ((output, value), weight) in output.iter_mut().zip(values).zip(weights) {
                *output = value * scale * weight;
            }
        },
    );
}

/// SwiGLU: each value times the SiLU of its gate.
pub fn gate(gates: &[f32], values: &[f32], output: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            for ((output, gate), value) in output.iter_mut().zip(gates).zip(values) {
                *output = value * gate / (1.0 + exp(-gate));
            }
        },
    );
}

/// Rotary position embedding of consecutive heads, given each pair's sine and cosine.
pub fn rotate(heads: &mut [f32], angles: &[(f32, f32)]) {
    for head in heads.chunks_exact_mut(2 * angles.len()) {
        let (firsts, seconds) = head.split_at_mut(angles.len());
        for ((first, second), (sin, cos)) in firsts.iter_mut().zip(seconds).zip(angles) {
            (*first, *second) = (*first * cos - *second * sin, *second * cos + *first * sin);
        }
    }
}
