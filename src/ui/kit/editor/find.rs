//! The find bar. It ignores the case of ASCII letters.

use eframe::egui::{Key, Ui};
use lucide_icons::Icon;

use super::Editor;
use crate::schema::text::{Span, grouped};
use crate::ui::kit::buttons::icon_button;
use crate::ui::kit::fields::text_box;
use crate::ui::kit::frames::padded;
use crate::ui::kit::text::caption;

#[derive(Default)]
pub struct Find {
    query: String,
    wants_focus: bool,
    searched: (u64, String),
    pub matches: Vec<Span>,
}

impl Editor {
    pub fn open_find(&mut self) {
        let selected = &self.buffer.text()[self.buffer.selection()];
        let find = self.find.get_or_insert_default();
        if (1..100).contains(&selected.len()) {
            selected.clone_into(&mut find.query);
        }
        find.wants_focus = true;
    }

    pub(super) fn find_bar(&mut self, ui: &mut Ui) {
        let Some(mut find) = self.find.take() else {
            return;
        };
        let selection = self.buffer.selection();
        let (mut from, mut backwards, mut closes) = (None, false, false);
        padded(ui, |ui| {
            ui.horizontal(|ui| {
                let field = ui
                    .add(
                        text_box(&mut find.query, "Find")
                            .desired_width((ui.available_width() - 170.0).max(50.0)),
                    )
                    .accessible_name("Find in the text");
                if field.changed() {
                    from = Some(selection.start);
                }
                let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                closes = field.lost_focus()
                    && ui.input_mut(|input| input.consume_key(Default::default(), Key::Escape));
                if std::mem::take(&mut find.wants_focus) || entered {
                    field.request_focus();
                }
                backwards = icon_button(ui, Icon::ChevronUp, "Previous match").clicked()
                    || (entered && ui.input(|input| input.modifiers.shift));
                if icon_button(ui, Icon::ChevronDown, "Next match").clicked()
                    || entered
                    || backwards
                {
                    from = Some(selection.start + usize::from(!backwards));
                }
                closes |= icon_button(ui, Icon::X, "Close find").clicked();
                if find.searched.0 != self.buffer.revision() || find.searched.1 != find.query {
                    find.searched = (self.buffer.revision(), find.query.clone());
                    let (text, query) = (
                        self.buffer.text().to_ascii_lowercase(),
                        find.query.to_ascii_lowercase(),
                    );
                    let found = text.match_indices(&query).take_while(|_| !query.is_empty());
                    find.matches = found.map(|(at, _)| at..at + query.len()).collect();
                }
                let place = find
                    .matches
                    .binary_search_by_key(&selection.start, |span| span.start)
                    .map_or(0, |index| index + 1);
                caption(ui, format!("{place} of {}", grouped(find.matches.len())));
            });
        });
        if let Some(from) = from
            && !find.matches.is_empty()
        {
            let (next, count) = (
                find.matches.partition_point(|span| span.start < from),
                find.matches.len(),
            );
            self.reveal(find.matches[(next + count - usize::from(backwards)) % count].clone());
            ui.request_repaint();
        }
        if closes {
            self.focus(ui);
        } else {
            self.find = Some(find);
        }
    }
}
