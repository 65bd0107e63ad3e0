//! How far a score can be trusted. Cases are what is resampled, since the values of one case go wrong together.

use serde::Serialize;

use crate::run::{percentile, t_quantile};

/// Up to this many cases every half-sample is tried, and beyond it as many as that makes.
const EXHAUSTIVE_CASES: usize = 12;
/// More cases than this are resampled in groups, so that the time stays flat.
const MAX_GROUPS: usize = 1000;
/// Each end of a 95% interval.
const TAIL: f64 = 0.025;
/// How many standard errors a difference has to be, to be found four times in five.
const ERRORS_TO_SETTLE: f64 = 2.8;

/// One case's part of a pooled score, which is the sum of the parts over the sum of the wholes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub part: f64,
    pub whole: f64,
}

impl Share {
    pub fn plus(self, other: Self) -> Self {
        Self {
            part: self.part + other.part,
            whole: self.whole + other.whole,
        }
    }

    /// With nothing to get right, nothing is wrong.
    fn ratio(self) -> f64 {
        if self.whole > 0.0 {
            self.part / self.whole
        } else {
            1.0
        }
    }
}

fn pooled(shares: impl Iterator<Item = Share>) -> Share {
    shares.fold(Share::default(), Share::plus)
}

/// The 95% interval of a pooled score. It is Wilson's, for as many trials as would vary as the cases do, so it has width even at 1.
pub fn interval(shares: &[Share]) -> Option<[f64; 2]> {
    let total = pooled(shares.iter().copied());
    let cases = shares.iter().filter(|share| share.whole > 0.0).count();
    if cases == 0 {
        return None;
    }
    let (score, count) = (total.ratio(), cases as f64);
    let squares: f64 = shares
        .iter()
        .map(|share| (share.part - score * share.whole).powi(2))
        .sum();
    let variance = squares / total.whole.powi(2) * count / (count - 1.0).max(1.0);
    // No more trials than there are values, of which F1's terms count each twice.
    let trials = if variance > 1e-12 {
        (score * (1.0 - score) / variance).min((total.whole / 2.0).max(count))
    } else {
        count
    };
    let spread = t_quantile(cases.max(2) - 1).powi(2) / trials;
    let margin = (spread * score * (1.0 - score) + spread.powi(2) / 4.0).sqrt();
    Some(
        [-margin, margin]
            .map(|end| ((score + spread / 2.0 + end) / (1.0 + spread)).clamp(0.0, 1.0)),
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Better,
    Worse,
    Unclear,
}

#[derive(Clone, Copy, Debug)]
pub struct Difference {
    pub before: f64,
    pub after: f64,
    pub interval: [f64; 2],
    pub standing: Standing,
    /// About how many cases would show a difference of this size, where these do not.
    pub cases_to_settle: Option<usize>,
}

impl Difference {
    /// Each pair is one case, before and after. There has to be one.
    ///
    /// The interval comes from the difference within random halves of the cases, which is the test that swaps each
    /// case's two sides, turned round. Unlike a bootstrap or a t-test, it holds its level with few cases or few changes.
    pub fn of(pairs: &[[Share; 2]]) -> Self {
        let [before, after] =
            [0, 1].map(|side| pooled(pairs.iter().map(|pair| pair[side])).ratio());
        let mut groups = vec![[Share::default(); 2]; pairs.len().min(MAX_GROUPS)];
        for (index, pair) in pairs.iter().enumerate() {
            let group = &mut groups[index % MAX_GROUPS];
            *group = [group[0].plus(pair[0]), group[1].plus(pair[1])];
        }
        let halves = half_sample_differences(&groups);
        // The empty half says nothing, so it counts against both ends.
        let end = |empty: f64| {
            let mut all: Vec<f64> = halves.iter().map(|half| half.unwrap_or(empty)).collect();
            all.sort_by(|a, b| {
                if empty < 0.0 {
                    a.total_cmp(b)
                } else {
                    b.total_cmp(a)
                }
            });
            all[(TAIL * all.len() as f64) as usize]
        };
        let interval = [end(-1.0), end(1.0)];
        let standing = match interval {
            [low, _] if low > 1e-12 => Standing::Better,
            [_, high] if high < -1e-12 => Standing::Worse,
            _ => Standing::Unclear,
        };
        let cases_to_settle = if standing == Standing::Unclear {
            cases_to_settle(pairs, &halves, after - before)
        } else {
            None
        };
        Self {
            before,
            after,
            interval,
            standing,
            cases_to_settle,
        }
    }

    pub fn size(&self) -> f64 {
        self.after - self.before
    }
}

fn half_sample_differences(groups: &[[Share; 2]]) -> Vec<Option<f64>> {
    // A fixed seed, so that the same evaluations always get the same verdict.
    let mut random = fastrand::Rng::with_seed(1);
    let difference = |number: usize| {
        let mut sides = [Share::default(); 2];
        let mut is_empty = true;
        for chunk in groups.chunks(64) {
            let chosen = if groups.len() <= EXHAUSTIVE_CASES {
                number as u64
            } else {
                random.u64(..)
            };
            for (_, group) in chunk
                .iter()
                .enumerate()
                .filter(|(bit, _)| chosen >> bit & 1 == 1)
            {
                sides = [sides[0].plus(group[0]), sides[1].plus(group[1])];
                is_empty = false;
            }
        }
        (!is_empty).then(|| sides[1].ratio() - sides[0].ratio())
    };
    (0..1 << groups.len().min(EXHAUSTIVE_CASES))
        .map(difference)
        .collect()
}

/// `None` where there is no difference to show. One under 0.01 is taken as that.
fn cases_to_settle(pairs: &[[Share; 2]], halves: &[Option<f64>], difference: f64) -> Option<usize> {
    /// Fewer changed cases than this can all go one way by chance.
    const FEWEST_CHANGES: usize = 6;
    let changed = pairs
        .iter()
        .filter(|[before, after]| before != after)
        .count();
    let halves: Vec<f64> = halves.iter().flatten().copied().collect();
    let error = (percentile(&halves, 0.84)? - percentile(&halves, 0.16)?) / 2.0;
    let by_spread =
        pairs.len() as f64 * (ERRORS_TO_SETTLE * error / difference.abs().max(0.01)).powi(2);
    let needed = (by_spread as usize)
        .max((FEWEST_CHANGES * pairs.len()).checked_div(changed)?)
        .max(pairs.len() + 1);
    // To two digits, since it is a rough figure.
    Some(needed.next_multiple_of(10_usize.pow(needed.ilog10().saturating_sub(1))))
}
