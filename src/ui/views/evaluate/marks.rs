//! The colours of the five outcomes of a value.

use eframe::egui::Color32;
use strum::VariantArray;

use crate::score::{Mark, Tally};
use crate::ui::kit::theme::Tokens;

pub fn color(colors: &Tokens, mark: Mark) -> Color32 {
    match mark {
        Mark::Right => colors.good,
        Mark::Absent => colors.canvas.lerp_to_gamma(colors.good, 0.4),
        Mark::Wrong => colors.bad,
        Mark::Invented => colors.warn,
        Mark::Omitted => colors.violet,
    }
}

/// The longest first, so that each shows only its own part.
pub fn bars(colors: &Tokens, tally: &Tally) -> Vec<(f32, Color32)> {
    let mut so_far = 0;
    let bar = |mark: &Mark| {
        so_far += tally[*mark];
        (so_far as f32 / tally.total() as f32, color(colors, *mark))
    };
    let mut bars: Vec<_> = Mark::VARIANTS
        .iter()
        .filter(|mark| tally[**mark] > 0)
        .map(bar)
        .collect();
    bars.reverse();
    bars
}

pub fn figure(f1: Option<f64>) -> String {
    f1.map_or("–".into(), |f1| format!("{f1:.2}"))
}
