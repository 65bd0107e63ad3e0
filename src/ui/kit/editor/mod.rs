//! A code editor whose cost per frame follows what is on screen, not the size of the text.

mod buffer;
mod complete;
mod find;
mod keys;
mod layout;
mod lexer;
mod paint;
mod viewer;

use eframe::egui::util::undoer::Undoer;
use eframe::egui::{
    self, EventFilter, Id, Pos2, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2,
};

use super::frames::flat;
use super::list::Item;
use super::text::caption;
use super::theme::{self, tokens};
use super::undo;
use crate::schema::text::Span;
use crate::ui::tone::Tone;
use buffer::Buffer;
pub use complete::keyword_at;
use layout::Wrapping;
pub use lexer::Language;
use paint::Placed;
pub use viewer::Viewer;

const ROW_HEIGHT: f32 = 20.0;
const MARGIN: f32 = 6.0;

/// How to show an editor this frame.
pub struct View<'a> {
    /// Its accessible name.
    pub name: &'a str,
    /// Shown while it is empty.
    pub hint: &'a str,
    pub language: Language,
    pub read_only: bool,
    pub line_numbers: bool,
    pub underlines: &'a [(Span, Tone)],
    pub marked: &'a [Span],
    /// Where an answer's values stand in it, and the one that is pointed at.
    pub sources: &'a [Span],
    pub pointed: Option<Span>,
    /// Switches schema completion on, with the `$ref` values to offer.
    pub references: Option<&'a [String]>,
    /// Given pasted text and whether it would replace everything: whether the caller wants it instead.
    pub intercepts_paste: Option<fn(&str, bool) -> bool>,
}

impl<'a> View<'a> {
    pub fn json(name: &'a str) -> Self {
        let language = Language::Json;
        Self {
            name,
            hint: "",
            language,
            read_only: false,
            line_numbers: false,
            underlines: &[],
            marked: &[],
            sources: &[],
            pointed: None,
            references: None,
            intercepts_paste: None,
        }
    }

    /// In prose, Tab moves on to the next control.
    fn takes_tab(&self) -> bool {
        !self.read_only && self.language != Language::Plain
    }

    pub fn read_only(name: &'a str, language: Language) -> Self {
        Self {
            language,
            read_only: true,
            ..Self::json(name)
        }
    }
}

#[derive(Default)]
pub struct Output {
    pub response: Option<Response>,
    /// The offset under the pointer.
    pub hovered: Option<usize>,
    /// The offset clicked with Ctrl or Cmd held.
    pub followed: Option<usize>,
    /// A paste that the caller wanted for itself.
    pub pasted: Option<String>,
    pub is_changed: bool,
    /// The change is a cut or a paste, and not typing.
    pub was_pasted: bool,
    pub refused_paste: bool,
}

pub struct Editor {
    buffer: Buffer,
    /// For text that is no part of a document.
    own_history: Option<Undoer<String>>,
    id: Id,
    rows: layout::Rows,
    wrapping: Wrapping,
    /// The column that moving up and down aims for.
    column: Option<usize>,
    follow_cursor: bool,
    jump: bool,
    find: Option<find::Find>,
    suggestions: Vec<complete::Suggestion>,
    chosen: usize,
    /// The cursor is between the quotes that a completion wrote.
    in_template: bool,
    /// The revision that the suggestions were made for.
    shown_revision: u64,
    colored: ((u64, Span), Vec<(lexer::Kind, Span)>),
    brackets: ((u64, usize), Option<[usize; 2]>),
}

impl Default for Editor {
    fn default() -> Self {
        Self::new(String::new())
    }
}

impl Editor {
    pub fn new(text: String) -> Self {
        let buffer = Buffer::new(text);
        Self {
            id: Id::unique(("editor", buffer.revision())),
            buffer,
            rows: layout::Rows::default(),
            wrapping: Wrapping {
                columns: 80,
                hang: 2,
            },
            own_history: None,
            column: None,
            follow_cursor: false,
            jump: false,
            find: None,
            suggestions: Vec::new(),
            chosen: 0,
            in_template: false,
            shown_revision: 0,
            colored: Default::default(),
            brackets: Default::default(),
        }
    }

    pub fn with_own_undo() -> Self {
        Self {
            own_history: Some(Undoer::default()),
            ..Self::default()
        }
    }

    pub fn text(&self) -> &str {
        self.buffer.text()
    }

    pub fn revision(&self) -> u64 {
        self.buffer.revision()
    }

    pub fn cursor(&self) -> usize {
        self.buffer.cursor()
    }

    /// Shows `text`. If that is a change, the cursor goes to where it begins.
    pub fn follow(&mut self, text: &str) {
        let before = self.revision();
        self.buffer.replace_all(text);
        if self.revision() != before {
            self.follow_cursor = true;
            self.jump = true;
        }
    }

    /// Selects `span` and scrolls it to the middle.
    pub fn reveal(&mut self, span: Span) {
        self.buffer.select(span);
        (self.follow_cursor, self.jump) = (true, true);
    }

    pub fn focus(&self, ui: &Ui) {
        ui.memory_mut(|memory| memory.request_focus(self.id));
    }

    /// The height of the whole text, as it was last laid out.
    pub fn height(&self) -> f32 {
        self.rows.all.len() as f32 * ROW_HEIGHT + 2.0 * MARGIN
    }

    /// Fills the space that is left.
    pub fn ui(&mut self, ui: &mut Ui, view: &View) -> Output {
        self.find_bar(ui);
        if self.shown_revision != self.buffer.revision() {
            self.suggestions.clear();
        }
        let area = egui::ScrollArea::vertical()
            .id_salt(self.id)
            .auto_shrink(false)
            .animated(false);
        let before = self.revision();
        let mut output = area
            .min_scrolled_height(0.0)
            .show_viewport(ui, |ui, viewport| self.contents(ui, view, viewport))
            .inner;
        output.is_changed = self.revision() != before;
        if let Some(history) = &mut self.own_history
            && (self.shown_revision != self.buffer.revision() || history.is_in_flux())
        {
            history.feed_state(ui.input(|input| input.time), &self.buffer.text().to_owned());
        }
        self.shown_revision = self.buffer.revision();
        output
    }

    fn contents(&mut self, ui: &mut Ui, view: &View, viewport: Rect) -> Output {
        let mut output = Output::default();
        let has_focus = ui.memory(|memory| memory.has_focus(self.id));
        if has_focus {
            let filter = EventFilter {
                tab: view.takes_tab(),
                horizontal_arrows: true,
                vertical_arrows: true,
                escape: !view.read_only,
            };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(self.id, filter));
            self.handle_events(
                ui,
                view,
                (viewport.height() / ROW_HEIGHT) as usize,
                &mut output,
            );
        }
        let column_width = ui.fonts_mut(|fonts| fonts.glyph_width(&theme::code(), '0'));
        // Sized by the text's length, which unlike its lines is known before they are counted.
        let digits = (self.buffer.text().len() / 8).max(10).ilog10() + 1;
        let gutter = if view.line_numbers {
            digits as f32 * column_width + 20.0
        } else {
            MARGIN
        };
        self.wrapping = Wrapping {
            columns: (((ui.available_width() - gutter - 10.0) / column_width) as usize).max(12),
            hang: if view.language == Language::Plain {
                0
            } else {
                2
            },
        };
        self.rows
            .update(self.buffer.text(), self.buffer.revision(), self.wrapping);
        let count = self.rows.all.len();
        let size = vec2(
            ui.available_width(),
            (count as f32 * ROW_HEIGHT + 2.0 * MARGIN).max(viewport.height()),
        );
        let rect = ui.allocate_space(size).1;
        let response = ui
            .interact(rect, self.id, Sense::click_and_drag())
            .on_hover_cursor(egui::CursorIcon::Text);
        let origin = rect.min + vec2(gutter, MARGIN);
        undo::claim(&response, self.own_history.is_some());
        if self.text().is_empty() {
            let hint = ui.painter().layout(
                view.hint.to_owned(),
                egui::FontId::proportional(13.0),
                tokens(ui).faint,
                rect.right() - origin.x - MARGIN,
            );
            ui.painter()
                .galley(origin + vec2(2.0, 2.0), hint, tokens(ui).faint);
        }
        let row_at = |y: f32| (((y - MARGIN) / ROW_HEIGHT).max(0.0) as usize).min(count - 1);
        let visible = row_at(viewport.top())..row_at(viewport.bottom()) + 1;
        let placed = self.place(ui, view, visible.clone(), origin, column_width);
        let on_screen = placed
            .first()
            .zip(placed.last())
            .map_or(0..0, |(first, last)| first.span.start..last.span.end);
        response.widget_info(|| WidgetInfo {
            current_text_value: Some(self.buffer.text()[on_screen.clone()].to_owned()),
            ..WidgetInfo::labeled(Role::MultilineTextInput, true, view.name)
        });

        let offset_at = |editor: &Self, at: Pos2| {
            if at.y > origin.y + count as f32 * ROW_HEIGHT {
                return editor.buffer.text().len();
            }
            let index = row_at(at.y - rect.top());
            let row = placed.get(index.wrapping_sub(visible.start));
            let column =
                row.map_or(0, |row| row.characters_before(at.x)) + editor.rows.all[index].hang;
            editor.rows.offset_at(editor.buffer.text(), index, column)
        };
        let is_on_text = |at: &Pos2| {
            placed.iter().any(|row| {
                row.rect_of(&row.span)
                    .is_some_and(|rect| rect.contains(*at))
            })
        };
        output.hovered = response
            .hover_pos()
            .filter(is_on_text)
            .map(|at| offset_at(self, at - vec2(column_width / 2.0, 0.0)));
        if let Some(at) = response.interact_pointer_pos() {
            self.point(ui, &response, offset_at(self, at), &mut output);
        }
        self.paint(ui, view, &placed, visible.start, origin.x, has_focus);

        let cursor_row = self.rows.index_of(self.buffer.cursor());
        if std::mem::take(&mut self.follow_cursor) {
            let row = Rect::from_min_size(
                pos2(origin.x, origin.y + cursor_row as f32 * ROW_HEIGHT),
                vec2(1.0, ROW_HEIGHT),
            );
            let centres = std::mem::take(&mut self.jump) && !visible.contains(&cursor_row);
            ui.scroll_to_rect_animation(
                row.expand(MARGIN),
                centres.then_some(egui::Align::Center),
                egui::style::ScrollAnimation::none(),
            );
        }
        if has_focus
            && !view.read_only
            && let Some(row) = placed.get(cursor_row.wrapping_sub(visible.start))
        {
            self.cursor_ui(ui, row);
        }
        Output {
            response: Some(response),
            ..output
        }
    }

    fn point(&mut self, ui: &Ui, response: &Response, offset: usize, output: &mut Output) {
        let (pressed, modifiers) =
            ui.input(|input| (input.pointer.primary_pressed(), input.modifiers));
        response.request_focus();
        (self.column, self.follow_cursor, self.in_template) = (None, response.dragged(), false);
        self.suggestions.clear();
        if response.triple_clicked() {
            self.buffer.select(self.buffer.line_at(offset));
        } else if response.double_clicked() {
            self.buffer.select(self.buffer.word_at(offset));
        } else if response.clicked() && modifiers.command {
            output.followed = Some(offset);
        } else if pressed || response.dragged() {
            self.buffer.move_to(offset, !pressed || modifiers.shift);
        }
    }

    /// The cursor, and the suggestions under it.
    fn cursor_ui(&mut self, ui: &mut Ui, row: &Placed) {
        let Some(cursor) = row.rect_of(&(self.buffer.cursor()..self.buffer.cursor())) else {
            return;
        };
        ui.painter().vline(
            cursor.left(),
            cursor.y_range().shrink(2.0),
            ui.visuals().text_cursor.stroke,
        );
        let ime = egui::output::IMEOutput {
            rect: ui.clip_rect(),
            cursor_rect: cursor,
            purpose: egui::IMEPurpose::Normal,
            should_interrupt_composition: false,
        };
        ui.output_mut(|output| output.ime = Some(ime));
        let Some(help) = self
            .suggestions
            .get(self.chosen)
            .map(|suggestion| suggestion.help)
        else {
            return;
        };
        let area = egui::Area::new(self.id.with("suggestions"))
            .order(egui::Order::Foreground)
            .fixed_pos(cursor.left_bottom());
        area.show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.set_width(280.0);
                ui.spacing_mut().item_spacing.y = 0.0;
                let mut pressed = None;
                for (index, suggestion) in self.suggestions.iter().enumerate() {
                    // On the press: by the release, the editor would have lost the focus.
                    if Item::new(&suggestion.label, "", index == self.chosen)
                        .show(ui)
                        .is_pointer_button_down_on()
                    {
                        pressed = Some(index);
                    }
                }
                if !help.is_empty() {
                    flat(tokens(ui).surface)
                        .inner_margin(8)
                        .show(ui, |ui| caption(ui, help));
                }
                if let Some(index) = pressed {
                    self.accept(index);
                    self.focus(ui);
                }
            });
        });
    }
}
