//! Whose Ctrl+Z it is. A box that edits the document leaves it to the document's one history,
//! and any other, such as a search box, keeps its own.

use eframe::egui::{Context, Id, Response};

#[derive(Clone, Copy)]
struct Claim {
    widget: Id,
    has_own_undo: bool,
}

fn key() -> Id {
    Id::unique("undo claim")
}

pub(super) fn claim(response: &Response, has_own_undo: bool) {
    if response.has_focus() {
        response.ctx.data_mut(|data| {
            data.insert_temp(
                key(),
                Claim {
                    widget: response.id,
                    has_own_undo,
                },
            )
        });
    }
}

/// Marks a text box as one that edits the document.
pub fn in_document(response: Response) -> Response {
    claim(&response, false);
    response
}

pub fn focus_has_own_undo(ctx: &Context) -> bool {
    let focused = ctx.memory(|memory| memory.focused());
    match ctx.data(|data| data.get_temp::<Claim>(key())) {
        Some(claim) if Some(claim.widget) == focused => claim.has_own_undo,
        _ => ctx.text_edit_focused(),
    }
}

/// Whether the focus is in a text box or an editor.
pub fn is_typing(ctx: &Context) -> bool {
    let claimed = ctx
        .data(|data| data.get_temp::<Claim>(key()))
        .map(|claim| claim.widget);
    ctx.text_edit_focused()
        || (claimed.is_some() && claimed == ctx.memory(|memory| memory.focused()))
}
