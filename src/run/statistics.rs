//! Percentiles, and what counts as usual among a few waits.

/// Waits vary in proportion to their length, but short ones also by a few milliseconds of jitter.
/// Their logarithms are nearly normal once this is added.
const JITTER_MS: f64 = 25.0;

/// Student's t at 97.5%, from one degree of freedom up.
const T_QUANTILES: [f64; 12] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179,
];

/// The value below which `share` of the values lie, interpolated.
pub fn percentile(values: &[f64], share: f64) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = sorted.len().checked_sub(1)? as f64 * share;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    Some(below + (above - below) * rank.fract())
}

pub fn median(values: &[f64]) -> Option<f64> {
    percentile(values, 0.5)
}

/// The upper end of the 95% prediction interval for one more wait like these. It takes two at least.
pub fn longest_usual_wait(waits_ms: &[f64]) -> Option<f64> {
    let freedom = waits_ms
        .len()
        .checked_sub(1)
        .filter(|freedom| *freedom > 0)?;
    let count = waits_ms.len() as f64;
    let logs: Vec<f64> = waits_ms
        .iter()
        .map(|wait| (wait + JITTER_MS).ln())
        .collect();
    let mean = logs.iter().sum::<f64>() / count;
    let variance = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / freedom as f64;
    let margin = t_quantile(freedom) * (variance * (1.0 + 1.0 / count)).sqrt();
    Some((mean + margin).exp() - JITTER_MS)
}

/// At 97.5%, for at least one degree of freedom.
pub fn t_quantile(freedom: usize) -> f64 {
    // Past the table, the series in 1/freedom is right to three digits.
    let series = || 1.96 + 2.372 / freedom as f64 + 2.823 / (freedom as f64).powi(2);
    T_QUANTILES.get(freedom - 1).copied().unwrap_or_else(series)
}
