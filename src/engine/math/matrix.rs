//! Matrices of 8-bit weights, multiplied by a batch of tokens in one trip through memory.

use std::ops::Deref;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::kernel::Kernel;
use super::tile::{Block, SIDE, Tile};
use super::vectorized;

/// The quantised values of a batch of tokens, one token after another.
pub struct Inputs {
    blocks: Vec<Block>,
    tokens: usize,
}

impl Inputs {
    /// Has `fill` write `columns` values for each item, and quantises them.
    pub fn new<T: Send>(
        items: impl IndexedParallelIterator<Item = T>,
        columns: usize,
        fill: impl Fn(T, &mut [f32]) + Sync,
    ) -> Self {
        let (tokens, width) = (items.len(), columns.div_ceil(SIDE));
        let mut blocks = vec![Block::zeroed(); tokens * width];
        let scratch = || vec![[0.0; SIDE]; width];
        blocks
            .par_chunks_mut(width)
            .zip(items)
            .with_min_len(2)
            .for_each_init(scratch, |values, (blocks, item)| {
                fill(item, &mut values.as_flattened_mut()[..columns]);
                vectorized(
                    #[inline(always)]
                    || {
                        for (block, values) in blocks.iter_mut().zip(values) {
                            *block = Block::new(values);
                        }
                    },
                );
            });
        Self { blocks, tokens }
    }
}

/// Products, by band and then token, which lets each thread write its own stretch.
pub struct Outputs {
    values: Vec<[f32; SIDE]>,
    tokens: usize,
}

impl Outputs {
    /// One token's products, followed by padding.
    pub fn of(&self, token: usize) -> Vec<f32> {
        self.values[token..]
            .iter()
            .step_by(self.tokens)
            .copied()
            .collect::<Vec<_>>()
            .into_flattened()
    }

    /// Adds each token's products to its `sums`.
    pub fn add_to(&self, sums: &mut [Vec<f32>]) {
        sums.par_iter_mut()
            .enumerate()
            .with_min_len(4)
            .for_each(|(token, sums)| {
                for (sum, value) in sums.iter_mut().zip(self.of(token)) {
                    *sum += value;
                }
            });
    }
}

pub struct Matrix {
    tiles: Box<dyn Deref<Target = [Tile]> + Send + Sync>,
    /// Tiles in a band.
    width: usize,
    kernel: Kernel,
}

impl Matrix {
    /// `tiles` is asked for as many as the shape needs.
    pub fn new<T: Deref<Target = [Tile]> + Send + Sync + 'static>(
        rows: usize,
        columns: usize,
        tiles: impl FnOnce(usize) -> Option<T>,
    ) -> Option<Self> {
        let width = columns.div_ceil(SIDE);
        Some(Self {
            tiles: Box::new(tiles(rows.div_ceil(SIDE) * width)?),
            width,
            kernel: Kernel::fastest(),
        })
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let band = &self.tiles[row / SIDE * self.width..][..self.width];
        band.iter()
            .flat_map(move |tile| (0..SIDE).map(move |column| tile.weight(row % SIDE, column)))
    }

    pub fn multiply(&self, inputs: &Inputs) -> Outputs {
        self.multiply_bands(inputs, |_| true)
    }

    /// Leaves the products zero in bands that are not `wanted`.
    pub fn multiply_bands(
        &self,
        inputs: &Inputs,
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Outputs {
        let mut values = vec![[0.0; SIDE]; self.tiles.len() / self.width * inputs.tokens];
        let bands = self
            .tiles
            .par_chunks(self.width)
            .zip(values.par_chunks_mut(inputs.tokens))
            .enumerate();
        bands
            .with_max_len(8)
            .filter(|(index, _)| wanted(*index))
            .for_each(|(_, (band, outputs))| {
                self.kernel.multiply(band, &inputs.blocks, outputs);
            });
        Outputs {
            values,
            tokens: inputs.tokens,
        }
    }
}
