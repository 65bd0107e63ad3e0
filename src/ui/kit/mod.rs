//! The house vocabulary. Views compose these and set little styling of their own. It knows nothing of a session.

mod bidi;
mod buttons;
mod diff;
pub mod editor;
mod fields;
mod frames;
mod list;
mod split;
mod table;
mod text;
pub mod theme;
mod undo;

pub use buttons::*;
pub use diff::Diff;
pub use fields::*;
pub use frames::*;
pub use list::*;
pub use split::{Part, Split};
pub use table::{Cell, Column, Table};
pub use text::*;
pub use theme::tokens;
pub use undo::{focus_has_own_undo, in_document, is_typing};

/// Fonts, colours, and the ordering of right-to-left text.
pub fn install(ctx: &eframe::egui::Context) {
    theme::install(ctx);
    ctx.add_plugin(bidi::ReadingOrder);
}
