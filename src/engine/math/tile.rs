//! The two operands of the kernels: a tile of weights, and a block of one token's values.

use bytemuck::{Pod, Zeroable};
use half::f16;

use super::vector::{ROUNDER, larger, reduce};

/// Rows and columns in a tile. A band is the tiles of `SIDE` whole rows.
pub const SIDE: usize = 32;

/// Weights are stored plus this, as x86's byte products want one side unsigned.
pub const BIAS: u8 = 128;

/// One Q8_0 block from each of `SIDE` rows, interleaved so that a vector load serves many rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Tile {
    /// Each row's scale, as the bits of an `f16`.
    pub(super) scales: [u16; SIDE],
    /// By group of four columns, then row, then column.
    pub(super) weights: [[[u8; 4]; SIDE]; SIDE / 4],
}

impl Tile {
    /// Rearranges `SIDE` rows of Q8_0 blocks, each a scale and then its weights.
    pub fn band(blocks: &[u8]) -> Vec<Self> {
        let (blocks, _) = blocks.as_chunks::<{ 2 + SIDE }>();
        let mut tiles = vec![Self::zeroed(); blocks.len() / SIDE];
        for (row, blocks) in blocks.chunks_exact(tiles.len()).enumerate() {
            for (tile, [low, high, weights @ ..]) in tiles.iter_mut().zip(blocks) {
                tile.scales[row] = u16::from_ne_bytes([*low, *high]);
                for (group, weights) in tile.weights.iter_mut().zip(weights.as_chunks::<4>().0) {
                    group[row] = weights.map(|weight| weight ^ BIAS);
                }
            }
        }
        tiles
    }

    pub(super) fn weight(&self, row: usize, column: usize) -> f32 {
        let weight = (self.weights[column / 4][row][column % 4] ^ BIAS).cast_signed();
        f16::from_bits(self.scales[row]).to_f32() * f32::from(weight)
    }
}

/// `SIDE` of a token's values, quantised.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    pub values: [[i8; 4]; SIDE / 4],
    pub scale: f32,
    /// What cancels the weights' `BIAS` in a dot product.
    pub offset: i32,
}

impl Block {
    #[inline(always)]
    pub fn new(values: &[f32; SIDE]) -> Self {
        let scale = reduce(values, f32::MIN_POSITIVE * 127.0, f32::abs, larger) / 127.0;
        let inverse = scale.recip();
        let mut rounded = [0; SIDE];
        for (rounded, value) in rounded.iter_mut().zip(values) {
            *rounded = (value * inverse + ROUNDER).to_bits() as i8;
        }
        let sum: i32 = rounded.iter().map(|value| i32::from(*value)).sum();
        Self {
            values: bytemuck::cast(rounded),
            scale,
            offset: -i32::from(BIAS) * sum,
        }
    }
}
