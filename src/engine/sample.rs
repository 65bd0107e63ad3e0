//! Picks a token from the model's scores.

use super::grammar::Allowed;
use super::math::softmax;
use super::{Error, Job};

const BLOCKED_SHOWN: usize = 5;
/// Blocked tokens less likely than this are not worth showing.
const NEGLIGIBLE: f32 = 1e-4;
/// Below this a temperature is as good as zero, and dividing by it is unsafe.
const COLDEST: f64 = 1e-4;

pub struct Sampler {
    temperature: Option<f64>,
    top_p: f32,
    random: fastrand::Rng,
}

impl Sampler {
    pub fn new(job: &Job) -> Self {
        Self {
            temperature: job
                .temperature
                .filter(|temperature| *temperature >= COLDEST),
            top_p: job.top_p.unwrap_or(1.0) as f32,
            random: job
                .seed
                .map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed),
        }
    }

    pub fn pick(&mut self, logits: &[f32], allowed: &Allowed) -> Result<u32, Error> {
        let scored = (0..)
            .zip(logits.iter().copied())
            .filter(|(token, logit)| allowed.has(*token) && logit.is_finite());
        let picked = match self.temperature {
            None => scored
                .reduce(|best, next| if next.1 > best.1 { next } else { best })
                .map(|(token, _)| token),
            Some(temperature) => self.draw(scored.unzip(), temperature),
        };
        picked.ok_or_else(|| Error::Failed("it gave no allowed token a finite score".to_owned()))
    }

    fn draw(
        &mut self,
        (tokens, mut chances): (Vec<u32>, Vec<f32>),
        temperature: f64,
    ) -> Option<u32> {
        softmax(&mut chances, temperature.recip() as f32);
        let mut pool: Vec<_> = tokens.into_iter().zip(chances).collect();
        if self.top_p < 1.0 {
            pool.sort_by(|a, b| b.1.total_cmp(&a.1));
            pool.truncate(reach(&pool, self.top_p) + 1);
        }
        let total: f32 = pool.iter().map(|(_, chance)| chance).sum();
        pool.get(reach(&pool, self.random.f32() * total))
            .or(pool.last())
            .map(|(token, _)| *token)
    }
}

/// The index at which the chances add up to `mass`.
fn reach(pool: &[(u32, f32)], mass: f32) -> usize {
    let sums = pool.iter().scan(0.0, |sum, (_, chance)| {
        *sum += chance;
        Some(*sum)
    });
    sums.take_while(|sum| *sum < mass).count()
}

/// The blocked tokens that the model most wanted, with the probabilities that it gave them.
pub fn likeliest_blocked(mut logits: Vec<f32>, allowed: &Allowed) -> Vec<(u32, f32)> {
    softmax(&mut logits, 1.0);
    let blocked = (0..)
        .zip(logits)
        .filter(|(token, chance)| *chance >= NEGLIGIBLE && !allowed.has(*token));
    let mut blocked: Vec<_> = blocked.collect();
    blocked.sort_by(|a, b| b.1.total_cmp(&a.1));
    blocked.truncate(BLOCKED_SHOWN);
    blocked
}
