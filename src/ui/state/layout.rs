//! Which screen, tabs and panes are showing.

use std::collections::HashSet;

use crate::lab::export;
use crate::schema::Dialect;
use crate::schema::text::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum Screen {
    #[default]
    Playground,
    Evaluate,
    #[strum(to_string = "Warm-up")]
    WarmUp,
    Matrix,
    History,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::IntoStaticStr)]
pub enum Pane {
    Files,
    #[default]
    Schema,
    Request,
    Response,
}

/// The Playground's panes, from the left.
pub const PANES: [Pane; 3] = [Pane::Schema, Pane::Request, Pane::Response];

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum SchemaTab {
    #[default]
    #[strum(to_string = "JSON")]
    Json,
    Fields,
    Weight,
    Code,
    Scratch,
}

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum RequestTab {
    #[default]
    Form,
    Body,
    Upstream,
}

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum RunTab {
    #[default]
    Answer,
    Timeline,
    Tokens,
    Raw,
}

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum EvaluateTab {
    #[default]
    Cases,
    Rules,
    Results,
    Tune,
}

/// The parts of the request's form that start one way and can be switched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fold {
    SettingsOpen,
    SystemClosed,
    SystemWhole,
    ExamplesOpen,
}

/// A part of the window that the tour can point at.
#[derive(Clone, Copy, PartialEq)]
pub enum Spot {
    Verdict,
    Figures,
    Answer,
    Problems,

    Weight,
    Results,
}

/// Something for a view to do once, in the next frame.
#[derive(Clone, PartialEq)]
pub enum Cue {
    Focus(Pane),
    Find,
    /// Select this part of the schema's text, and scroll to it.
    Reveal(Span),
    /// Follow the `$ref` at the cursor.
    FollowReference,
}

#[derive(Clone)]
pub enum LayoutChange {
    Screen(Screen),
    SchemaTab(SchemaTab),
    RequestTab(RequestTab),
    RunTab(RunTab),
    EvaluateTab(EvaluateTab),
    /// Folds the pane, or brings it back.
    ToggleFolded(Pane),
    ToggleEnlarged(Pane),
    Toggle(Fold),
    /// The user has clicked in it.
    Entered(Pane),
    OnlyDialect(Option<Dialect>),
    ExportKind(export::Kind),
    Cue(Cue),
}

#[derive(Default)]
pub struct Layout {
    pub screen: Screen,
    pub schema_tab: SchemaTab,
    pub request_tab: RequestTab,
    pub run_tab: RunTab,
    pub evaluate_tab: EvaluateTab,
    pub focused: Pane,
    pub enlarged: Option<Pane>,
    folded: HashSet<Pane>,
    folds: HashSet<Fold>,
    /// Show only this dialect's findings.
    pub only_dialect: Option<Dialect>,
    pub export_kind: export::Kind,
    pub spotlight: Option<Spot>,
    pub cue: Option<Cue>,
}

impl Layout {
    pub fn is_open(&self, pane: Pane) -> bool {
        match self.enlarged {
            Some(enlarged) if pane != Pane::Files => pane == enlarged,
            _ => !self.folded.contains(&pane),
        }
    }

    pub fn has(&self, fold: Fold) -> bool {
        self.folds.contains(&fold)
    }

    /// The pane `steps` to the right of the focused one, going round.
    pub fn next_pane(&self, steps: usize) -> Pane {
        let index = PANES
            .iter()
            .position(|pane| *pane == self.focused)
            .unwrap_or(0);
        PANES[(index + steps) % PANES.len()]
    }

    pub fn show(&mut self, pane: Pane) {
        self.folded.remove(&pane);
        if pane != Pane::Files {
            self.screen = Screen::Playground;
            self.enlarged.take_if(|enlarged| *enlarged != pane);
        }
    }

    pub fn apply(&mut self, change: LayoutChange) {
        match change {
            LayoutChange::Screen(screen) => self.screen = screen,
            LayoutChange::SchemaTab(tab) => {
                self.show(Pane::Schema);
                self.schema_tab = tab;
            }
            LayoutChange::RequestTab(tab) => {
                self.show(Pane::Request);
                self.request_tab = tab;
            }
            LayoutChange::RunTab(tab) => self.run_tab = tab,
            LayoutChange::EvaluateTab(tab) => {
                self.screen = Screen::Evaluate;
                self.evaluate_tab = tab;
            }
            LayoutChange::ToggleFolded(pane) if self.is_open(pane) => self.fold(pane),
            LayoutChange::ToggleFolded(pane) => self.show(pane),
            LayoutChange::ToggleEnlarged(pane) => {
                self.show(pane);
                self.enlarged = (self.enlarged != Some(pane)).then_some(pane);
            }
            LayoutChange::Toggle(fold) => {
                if !self.folds.remove(&fold) {
                    self.folds.insert(fold);
                }
            }
            LayoutChange::Entered(pane) => self.focused = pane,
            LayoutChange::OnlyDialect(dialect) => self.only_dialect = dialect,
            LayoutChange::ExportKind(kind) => self.export_kind = kind,
            LayoutChange::Cue(cue) => self.give(cue),
        }
    }

    fn fold(&mut self, pane: Pane) {
        self.folded.insert(pane);
        self.enlarged.take_if(|enlarged| *enlarged == pane);
        if PANES.iter().all(|other| self.folded.contains(other)) {
            self.folded
                .retain(|other| *other == pane || *other == Pane::Files);
        }
    }

    /// Brings the view that the cue is for on screen.
    fn give(&mut self, cue: Cue) {
        match cue {
            Cue::Focus(pane) => {
                // An enlarged pane hands its place on.
                self.enlarged = self.enlarged.and(Some(pane));
                self.show(pane);
                self.focused = pane;
                match pane {
                    Pane::Schema => self.schema_tab = SchemaTab::Json,
                    Pane::Request => self.request_tab = RequestTab::Form,
                    Pane::Response => self.run_tab = RunTab::Answer,
                    Pane::Files => {}
                }
            }
            Cue::Find if matches!(self.screen, Screen::History | Screen::Evaluate) => {}
            Cue::Find if self.focused != Pane::Schema => self.show(self.focused),
            Cue::Find | Cue::Reveal(_) | Cue::FollowReference => {
                self.show(Pane::Schema);
                self.focused = Pane::Schema;
                self.schema_tab = SchemaTab::Json;
            }
        }
        self.cue = Some(cue);
    }
}
