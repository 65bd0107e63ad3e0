//! One key-value head's memory of the tokens so far, and attention over it.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::{softmax, vectorized};

const WIDTH: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f32; WIDTH]);

/// Both halves are stored so that attention is a weighted sum of whole lines.
pub struct Memory {
    head_size: usize,
    /// For each run of `WIDTH` positions, a line for each dimension.
    keys: Vec<Line>,
    /// For each run of `WIDTH` dimensions, a line for each position.
    values: Vec<Vec<Line>>,
}

impl Memory {
    pub fn new(head_size: usize) -> Self {
        Self {
            head_size,
            keys: Vec::new(),
            values: vec![Vec::new(); head_size.div_ceil(WIDTH)],
        }
    }

    /// Makes `position` the last one remembered.
    pub fn store(&mut self, position: usize, key: &[f32], value: &[f32]) {
        let start = position / WIDTH * self.head_size;
        self.keys.resize(start + self.head_size, Line::zeroed());
        for (line, key) in self.keys[start..].iter_mut().zip(key) {
            line.0[position % WIDTH] = *key;
        }
        for (lines, part) in self.values.iter_mut().zip(value.chunks(WIDTH)) {
            lines.resize(position + 1, Line::zeroed());
            lines[position].0[..part.len()].copy_from_slice(part);
        }
    }

    /// Has each of one token's `queries` attend to the first `length` positions.
    pub fn attend(&self, queries: &[f32], length: usize, outputs: &mut [f32]) {
        // Queries go together to share each line read, as far as their sums fit in registers.
        let size = 3 * self.head_size;
        for (queries, outputs) in queries.chunks(size).zip(outputs.chunks_mut(size)) {
            match queries.len() / self.head_size {
                1 => self.attend_together::<1>(queries, length, outputs),
                2 => self.attend_together::<2>(queries, length, outputs),
                _ => self.attend_together::<3>(queries, length, outputs),
            }
        }
    }

    fn attend_together<const N: usize>(&self, queries: &[f32], length: usize, outputs: &mut [f32]) {
        let size = self.head_size;
        let queries: [_; N] = from_fn(|query| &queries[query * size..][..size]);
        let mut scores: [_; N] = from_fn(|_| Vec::with_capacity(length + WIDTH));
        for run in self.keys.chunks_exact(size).take(length.div_ceil(WIDTH)) {
            for (scores, sums) in scores.iter_mut().zip(&weighted_sums(queries, run)) {
                scores.extend_from_slice(sums);
            }
        }
        for scores in &mut scores {
            softmax(&mut scores[..length], (size as f32).sqrt().recip());
        }
        for (part, lines) in self.values.iter().enumerate() {
            let sums = weighted_sums(scores.each_ref().map(Vec::as_slice), &lines[..length]);
            for (output, sums) in outputs.chunks_mut(size).zip(&sums) {
                let output = &mut output[part * WIDTH..size.min((part + 1) * WIDTH)];
                output.copy_from_slice(&sums[..output.len()]);
            }
        }
    }
}

fn weighted_sums<const N: usize>(weights: [&[f32]; N], lines: &[Line]) -> [[f32; WIDTH]; N] {
    #[inline(always)]
    fn add(sums: &mut [f32; WIDTH], weight: f32, line: &Line) {
        for (sum, value) in sums.iter_mut().zip(&line.0) {
            *sum += weight * value;
        }
    }
    vectorized(
        #[inline(always)]
        || {
            // Separate variables, which the compiler keeps in registers more surely than an array.
            let [mut first, mut second, mut third] = [[0.0; WIDTH]; 3];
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
            let sums = [first, second, third];
            from_fn(|query| sums[query])
        },
    )
}
