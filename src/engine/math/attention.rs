//! One key-value head's memory of a run of tokens, and attention over many such runs.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::vector::softmax;
use super::vectorized;

/// Positions in a run. Three queries' sums of this width fit in the registers of AVX2.
pub const RUN: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line([f32; RUN]);

/// Both halves of a run are stored so that attention is a weighted sum of whole lines: the keys as a line for each
/// dimension, and then for every `RUN` dimensions the values as a line for each position.
pub fn lines_in_run(head_size: usize) -> usize {
    head_size + head_size.next_multiple_of(RUN)
}

/// `position` is within the run.
pub fn remember(run: &mut [Line], position: usize, key: &[f32], value: &[f32]) {
    let (keys, values) = run.split_at_mut(key.len());
    for (line, key) in keys.iter_mut().zip(key) {
        line.0[position] = *key;
    }
    for (lines, part) in values.chunks_mut(RUN).zip(value.chunks(RUN)) {
        lines[position].0[..part.len()].copy_from_slice(part);
    }
}

/// Has each of one token's `queries`, of `size` values, attend to the first `length` positions in `runs`.
pub fn attend(runs: &[&[Line]], size: usize, queries: &[f32], length: usize, outputs: &mut [f32]) {
    let runs = &runs[..length.div_ceil(RUN)];
    // Queries go together to share each line read, as far as their sums fit in registers.
    for (queries, outputs) in queries.chunks(3 * size).zip(outputs.chunks_mut(3 * size)) {
        match queries.len() / size {
            1 => attend_together::<1>(runs, size, queries, length, outputs),
            2 => attend_together::<2>(runs, size, queries, length, outputs),
            _ => attend_together::<3>(runs, size, queries, length, outputs),
        }
    }
}

fn attend_together<const N: usize>(
    runs: &[&[Line]],
    size: usize,
    queries: &[f32],
    length: usize,
    outputs: &mut [f32],
) {
    let queries: [_; N] = from_fn(|query| &queries[query * size..][..size]);
    let mut scores: [_; N] = from_fn(|_| Vec::with_capacity(length + RUN));
    for run in runs {
        let mut sums = [[0.0; RUN]; N];
        add_weighted(&mut sums, queries, &run[..size]);
        for (scores, sums) in scores.iter_mut().zip(&sums) {
            scores.extend_from_slice(sums);
        }
    }
    for scores in &mut scores {
        softmax(&mut scores[..length], (size as f32).sqrt().recip());
    }
    for first in (0..size).step_by(RUN) {
        let mut sums = [[0.0; RUN]; N];
        for (run, start) in runs.iter().zip((0..length).step_by(RUN)) {
            let lines = &run[size + first..][..RUN.min(length - start)];
            add_weighted(&mut sums, from_fn(|query| &scores[query][start..]), lines);
        }
        for (output, sums) in outputs.chunks_mut(size).zip(&sums) {
            let output = &mut output[first..size.min(first + RUN)];
            output.copy_from_slice(&sums[..output.len()]);
        }
    }
}

fn add_weighted<const N: usize>(sums: &mut [[f32; RUN]; N], weights: [&[f32]; N], lines: &[Line]) {
    #[inline(always)]
    fn add(sums: &mut [f32; RUN], weight: f32, line: &Line) {
        for (sum, value) in sums.iter_mut().zip(&line.0) {
            *sum = weight.mul_add(*value, *sum);
        }
    }
    vectorized(
        #[inline(always)]
        || {
            // Separate variables, which the compiler keeps in registers more surely than an array.
            let (mut first, mut second, mut third) = (sums[0], sums[1 % N], sums[2 % N]);
            let mut weights = weights;
            for weights in &mut weights {
                *weights = &weights[..lines.len()];
            }
            for (index, &line) in lines.iter().enumerate() {
                add(&mut first, weights[0][index], &line);
                if let Some(weights) = weights.get(1) {
                    add(&mut second, weights[index], &line);
                }
                if let Some(weights) = weights.get(2) {
                    add(&mut third, weights[index], &line);
                }
            }
            sums.copy_from_slice(&[first, second, third][..N]);
        },
    );
}
