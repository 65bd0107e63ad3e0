//! A bar chart of durations, as inline SVG.

use super::escape;
use crate::run::duration;

const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 180.0;
/// Above this many bars, their labels would collide.
const MOST_LABELS: usize = 12;

/// Each bar is milliseconds and a CSS class.
pub fn bars(bars: &[(f64, &'static str)], caption: &str) -> String {
    let longest = bars.iter().map(|bar| bar.0).fold(0.001, f64::max);
    let step = WIDTH / bars.len().max(6) as f64;
    let caption = escape(caption);
    let mut svg = format!(
        "<figure><svg viewBox=\"0 -20 {WIDTH} {}\" role=\"img\" aria-label=\"{caption}\">",
        HEIGHT + 42.0
    );
    for (index, (ms, class)) in bars.iter().enumerate() {
        let (height, middle) = (
            (ms / longest * HEIGHT).max(1.0),
            (index as f64 + 0.5) * step,
        );
        let (x, y, width, label) = (
            middle - step * 0.35,
            HEIGHT - height,
            step * 0.7,
            duration(*ms),
        );
        svg += &format!(
            "<rect class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" rx=\"2\"><title>{label}</title></rect>"
        );
        if bars.len() <= MOST_LABELS {
            svg += &format!(
                "<text x=\"{middle:.1}\" y=\"{:.1}\">{label}</text>",
                y - 6.0
            );
            svg += &format!(
                "<text x=\"{middle:.1}\" y=\"{}\">{}</text>",
                HEIGHT + 16.0,
                index + 1
            );
        }
    }
    svg + &format!("</svg><figcaption>{caption}</figcaption></figure>\n")
}
