//! The arithmetic of a forward pass. A token's result never depends on which others share its pass.

mod attention;
mod kernel;
mod matrix;
mod tile;
mod vector;

pub use attention::{Line, RUN, attend, lines_in_run, remember};
pub use matrix::{Inputs, Matrix};
pub use tile::{SIDE, Tile};
pub use vector::{gate, normalize, rotate, softmax};

/// Runs `work` compiled for the widest vectors that this CPU has. It must be marked `#[inline(always)]`.
#[inline(always)]
fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the feature has just been detected.
            return unsafe { avx512(work) };
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: likewise.
            return unsafe { avx2(work) };
        }
    }
    work()
}
