//! The inner loop of a matrix product, once for each instruction set.
//! Each sums a tile in exact integers, so they differ only in how they round the final scaling.

use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

use super::tile::{Block, SIDE, Tile};

/// As many tokens as leave their sums in registers.
const GROUP: usize = 6;

/// Multiplies a band by a fixed number of tokens. The last argument is the share of the next band to prefetch.
type Routine = unsafe fn(&[Tile], &[Block], &mut [[f32; SIDE]], Share);

#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
struct Share {
    first_line: usize,
    lines: usize,
}

/// The routines for groups of 1 to `GROUP` tokens, in instructions that this CPU has.
#[derive(Clone, Copy)]
pub struct Kernel(&'static [Routine; GROUP]);

macro_rules! kernel {
    ($($name:ident)::+) => {
        Kernel(&[$($name)::+::<1>, $($name)::+::<2>, $($name)::+::<3>, $($name)::+::<4>, $($name)::+::<5>, $($name)::+::<6>])
    };
}

impl Kernel {
    pub fn fastest() -> Self {
        Self::available()[0]
    }

    fn available() -> Vec<Self> {
        let kernels = [
            #[cfg(target_arch = "x86_64")]
            (is_x86_feature_detected!("avx512vnni"), kernel!(x86::avx512)),
            #[cfg(target_arch = "x86_64")]
            (x86::has_avx2(), kernel!(x86::avx2)),
            #[cfg(target_arch = "aarch64")]
            (
                std::arch::is_aarch64_feature_detected!("dotprod"),
                kernel!(arm::dotprod),
            ),
            (true, kernel!(portable)),
        ];
        kernels
            .into_iter()
            .filter_map(|(available, kernel)| available.then_some(kernel))
            .collect()
    }

    /// Writes each token's products with `band`.
    pub fn multiply(self, band: &[Tile], inputs: &[Block], outputs: &mut [[f32; SIDE]]) {
        let groups = outputs.len().div_ceil(GROUP);
        let size = outputs.len().div_ceil(groups);
        // Every group fetches part of the next band, so that memory and arithmetic overlap throughout.
        let lines = (size_of::<Tile>() / 64).div_ceil(groups);
        for (index, (inputs, outputs)) in inputs
            .chunks(size * band.len())
            .zip(outputs.chunks_mut(size))
            .enumerate()
        {
            let share = Share {
                first_line: index * lines * band.len(),
                lines,
            };
            // SAFETY: a kernel is only handed out once its instructions have been detected.
            unsafe { self.0[outputs.len() - 1](band, inputs, outputs, share) };
        }
    }
}

#[inline(always)]
fn by_token<const TOKENS: usize>(inputs: &[Block], width: usize) -> [&[Block]; TOKENS] {
    // A plain loop shows the compiler each length, which takes the bounds checks out of the kernels.
    let mut rows = [&inputs[..width]; TOKENS];
    for (token, row) in rows.iter_mut().enumerate() {
        *row = &inputs[token * width..][..width];
    }
    rows
}

#[inline(always)]
fn scales(tile: &Tile) -> [f32; SIDE] {
    let mut scales = [0.0; SIDE];
    tile.scales
        .reinterpret_cast::<f16>()
        .convert_to_f32_slice(&mut scales);
    scales
}

fn portable<const TOKENS: usize>(
    band: &[Tile],
    inputs: &[Block],
    outputs: &mut [[f32; SIDE]],
    _: Share,
) {
    outputs.fill([0.0; SIDE]);
    for (index, tile) in band.iter().enumerate() {
        let scales = scales(tile);
        for (input, totals) in by_token::<TOKENS>(inputs, band.len())
            .iter()
            .zip(&mut *outputs)
        {
            let block = &input[index];
            let mut sums = [block.offset; SIDE];
            for (rows, values) in tile.weights.iter().zip(block.values) {
                for (sum, weights) in sums.iter_mut().zip(rows) {
                    *sum += (0..4)
                        .map(|column| i32::from(weights[column]) * i32::from(values[column]))
                        .sum::<i32>();
                }
            }
            for row in 0..SIDE {
                totals[row] += sums[row] as f32 * (scales[row] * block.scale);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use bytemuck::{cast, cast_mut, cast_ref};

    use super::super::tile::BIAS;
    use super::{Block, SIDE, Share, Tile, by_token};

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c")
    }

    #[inline]
    #[target_feature(enable = "sse")]
    fn prefetch(band: &[Tile], share: Share, tile: usize) {
        let next = band.as_ptr_range().end.cast::<i8>();
        for line in 0..share.lines {
            _mm_prefetch::<_MM_HINT_T1>(
                next.wrapping_add(64 * (share.first_line + tile * share.lines + line)),
            );
        }
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn avx512<const TOKENS: usize>(
        band: &[Tile],
        inputs: &[Block],
        outputs: &mut [[f32; SIDE]],
        share: Share,
    ) {
        let inputs = by_token::<TOKENS>(inputs, band.len());
        let mut totals = [[_mm512_setzero_ps(); 2]; TOKENS];
        for (index, tile) in band.iter().enumerate() {
            prefetch(band, share, index);
            let mut sums = [[_mm512_setzero_si512(); 2]; TOKENS];
            for token in 0..TOKENS {
                sums[token] = [_mm512_set1_epi32(inputs[token][index].offset); 2];
            }
            for (group, weights) in tile.weights.iter().enumerate() {
                // SAFETY: both types are 128 bytes for which any value is valid.
                let weights = unsafe { transmute::<[[u8; 4]; SIDE], [__m512i; 2]>(*weights) };
                for token in 0..TOKENS {
                    let values = _mm512_set1_epi32(cast(inputs[token][index].values[group]));
                    for half in 0..2 {
                        sums[token][half] =
                            _mm512_dpbusd_epi32(sums[token][half], weights[half], values);
                    }
                }
            }
            for (half, scales) in cast::<_, [__m256i; 2]>(tile.scales).into_iter().enumerate() {
                let scales = _mm512_cvtph_ps(scales);
                for token in 0..TOKENS {
                    let scales = _mm512_mul_ps(scales, _mm512_set1_ps(inputs[token][index].scale));
                    let total = &mut totals[token][half];
                    *total = _mm512_fmadd_ps(_mm512_cvtepi32_ps(sums[token][half]), scales, *total);
                }
            }
        }
        for (output, totals) in outputs.iter_mut().zip(totals) {
            // SAFETY: as above.
            *output = unsafe { transmute::<[__m512; 2], [f32; SIDE]>(totals) };
        }
    }

    #[target_feature(enable = "avx2,fma,f16c")]
    pub fn avx2<const TOKENS: usize>(
        band: &[Tile],
        inputs: &[Block],
        outputs: &mut [[f32; SIDE]],
        share: Share,
    ) {
        let inputs = by_token::<TOKENS>(inputs, band.len());
        outputs.fill([0.0; SIDE]);
        for (index, tile) in band.iter().enumerate() {
            prefetch(band, share, index);
            for (quarter, scales) in cast::<_, [__m128i; 4]>(tile.scales).into_iter().enumerate() {
                let mut sums = [_mm256_setzero_si256(); TOKENS];
                for (group, weights) in tile.weights.iter().enumerate() {
                    // Biased weights would overflow the 16-bit products, so their sign moves to the values.
                    let weights = cast(cast_ref::<_, [[u8; 32]; 4]>(weights)[quarter]);
                    let weights = _mm256_xor_si256(weights, _mm256_set1_epi8(BIAS.cast_signed()));
                    for token in 0..TOKENS {
                        let values = _mm256_set1_epi32(cast(inputs[token][index].values[group]));
                        let pairs = _mm256_maddubs_epi16(
                            _mm256_abs_epi8(weights),
                            _mm256_sign_epi8(values, weights),
                        );
                        sums[token] = _mm256_add_epi32(
                            sums[token],
                            _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)),
                        );
                    }
                }
                for token in 0..TOKENS {
                    let scales = _mm256_mul_ps(
                        _mm256_cvtph_ps(scales),
                        _mm256_set1_ps(inputs[token][index].scale),
                    );
                    let total = &mut cast_mut::<_, [[f32; 8]; 4]>(&mut outputs[token])[quarter];
                    *total = cast(_mm256_fmadd_ps(
                        _mm256_cvtepi32_ps(sums[token]),
                        scales,
                        cast(*total),
                    ));
                }
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;
    use std::mem::transmute;

    use bytemuck::{cast, cast_mut};

    use super::super::tile::BIAS;
    use super::{Block, SIDE, Share, Tile, by_token, scales};

    /// Adds the dot product of each four bytes to its lane. The intrinsic for this is not stable yet.
    #[inline]
    #[target_feature(enable = "neon,dotprod")]
    fn dot(mut sums: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
        // SAFETY: the instruction touches only these registers.
        unsafe {
            std::arch::asm!(
                "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
                inout(vreg) sums, in(vreg) a, in(vreg) b,
                options(pure, nomem, nostack),
            );
        }
        sums
    }

    #[target_feature(enable = "neon,dotprod")]
    pub fn dotprod<const TOKENS: usize>(
        band: &[Tile],
        inputs: &[Block],
        outputs: &mut [[f32; SIDE]],
        _: Share,
    ) {
        let inputs = by_token::<TOKENS>(inputs, band.len());
        outputs.fill([0.0; SIDE]);
        for (index, tile) in band.iter().enumerate() {
            // SAFETY: every transmute here is between plain numbers of equal size, valid with any bits.
            let scales = unsafe { transmute::<[f32; SIDE], [[float32x4_t; 4]; 2]>(scales(tile)) };
            for (half, scales) in scales.into_iter().enumerate() {
                let mut sums = [[vdupq_n_s32(0); 4]; TOKENS];
                for (group, weights) in tile.weights.iter().enumerate() {
                    let weights =
                        unsafe { transmute::<[[u8; 4]; SIDE], [[int8x16_t; 4]; 2]>(*weights) }
                            [half];
                    for token in 0..TOKENS {
                        let values = vreinterpretq_s8_s32(vdupq_n_s32(cast(
                            inputs[token][index].values[group],
                        )));
                        for (sum, weights) in sums[token].iter_mut().zip(weights) {
                            *sum = dot(
                                *sum,
                                veorq_s8(weights, vdupq_n_s8(BIAS.cast_signed())),
                                values,
                            );
                        }
                    }
                }
                for token in 0..TOKENS {
                    let totals = &mut cast_mut::<_, [[[f32; 4]; 4]; 2]>(&mut outputs[token])[half];
                    for ((total, sum), scales) in totals.iter_mut().zip(sums[token]).zip(scales) {
                        let scales = vmulq_n_f32(scales, inputs[token][index].scale);
                        let before = unsafe { transmute::<[f32; 4], float32x4_t>(*total) };
                        let after = vfmaq_f32(before, vcvtq_f32_s32(sum), scales);
                        *total = unsafe { transmute::<float32x4_t, [f32; 4]>(after) };
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A whole-model test reaches only the fastest kernel of the machine that runs it.
    #[test]
    fn every_kernel_of_this_cpu_matches_plain_arithmetic() {
        const WIDTH: usize = 3;
        let mut random = fastrand::Rng::with_seed(1);
        let mut extreme = || [-127, 127, random.i8(-127..)][random.usize(..3)];
        let weights: Vec<[i8; SIDE]> = (0..SIDE * WIDTH)
            .map(|_| std::array::from_fn(|_| extreme()))
            .collect();
        let scale = |block: usize| f16::from_f32((1 + block % 7) as f32 / 1024.0);
        let blocks = weights.iter().enumerate();
        let blocks = blocks
            .map(|(block, row)| [&scale(block).to_ne_bytes(), bytemuck::bytes_of(row)].concat());
        let band = Tile::band(&blocks.flatten().collect::<Vec<_>>());
        for tokens in 1..=2 * GROUP + 1 {
            let values =
                (0..tokens * WIDTH).map(|_| std::array::from_fn(|_| f32::from(extreme()) / 8.0));
            let values: Vec<[f32; SIDE]> = values.collect();
            let inputs: Vec<_> = values.iter().map(Block::new).collect();
            for kernel in Kernel::available() {
                let mut outputs = vec![[f32::NAN; SIDE]; tokens];
                kernel.multiply(&band, &inputs, &mut outputs);
                for (index, product) in outputs.as_flattened().iter().enumerate() {
                    let (token, row) = (index / SIDE, index % SIDE);
                    let terms = (0..WIDTH * SIDE).map(|column| {
                        let block = row * WIDTH + column / SIDE;
                        let weight =
                            f32::from(weights[block][column % SIDE]) * scale(block).to_f32();
                        weight * values[token * WIDTH + column / SIDE][column % SIDE]
                    });
                    assert!(
                        (product - terms.sum::<f32>()).abs() < 1e-3,
                        "token {token} of {tokens}, row {row}"
                    );
                }
            }
        }
    }
}
