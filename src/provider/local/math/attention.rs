//! One key-value head's memory of the tokens so far, and attention over it.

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
        Self { head_size, keys: Vec::new(), values: vec![Vec::new(); head_size.div_ceil(WIDTH)] }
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

    /// Attends to the first `length` positions. `scores` is scratch space.
    pub fn attend(&self, query: &[f32], length: usize, scores: &mut Vec<f32>, output: &mut [f32]) {
        scores.clear();
        for run in self.keys.chunks_exact(self.head_size).take(length.div_ceil(WIDTH)) {
            scores.extend(weighted_sum(query, run));
        }
        scores.truncate(length);
        softmax(scores, (self.head_size as f32).sqrt().recip());
        for (lines, output) in self.values.iter().zip(output.chunks_mut(WIDTH)) {
            output.copy_from_slice(&weighted_sum(scores, lines)[..output.len()]);
        }
    }
}

fn weighted_sum(weights: &[f32], lines: &[Line]) -> [f32; WIDTH] {
    vectorized(
        #[inline(always)]
        || {
            let mut sums = [0.0; WIDTH];
            for (weight, line) in weights.iter().zip(lines) {
                for (sum, value) in sums.iter_mut().zip(&line.0) {
                    *sum += weight * value;
                }
            }
            sums
        },
    )
}
