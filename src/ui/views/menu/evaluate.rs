//! What can be done with cases and evaluations.

use std::sync::Arc;

use eframe::egui::Key;

use super::entry::Entry;
use crate::lab::tune::Stage;
use crate::run::EVERY_FIELD;
use crate::ui::state::command::{Action, Command, EvaluateAction, FileCommand, StoredChange};
use crate::ui::state::dialog::{Dialog, Export, Purpose, Question};
use crate::ui::state::document::Document;
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::history::Erasure;
use crate::ui::state::layout::{EvaluateTab, Screen};
use crate::ui::state::scored::Shown;
use crate::ui::state::session::Session;

fn shown(session: &Session) -> Option<&Shown> {
    session
        .board_of(session.documents.current())?
        .scored
        .shown
        .as_ref()
}

pub fn entries(session: &Session, document: &Document) -> Vec<Entry> {
    let (id, lab) = (document.id, document.lab());
    let on = |action| Command::On(id, Action::Evaluate(action));
    let edit = |edit| Command::On(id, Action::Edit(Edit::Lab(edit)));
    let shows_cases = session.layout.screen == Screen::Evaluate
        && session.layout.evaluate_tab == EvaluateTab::Cases;
    let chosen = if shows_cases {
        document.review.chosen(lab.cases.len())
    } else {
        Vec::new()
    };
    let has_chosen = !chosen.is_empty();
    let field = document
        .review
        .filter
        .field
        .clone()
        .unwrap_or(EVERY_FIELD.into());
    let on_case = |label, action, key| {
        Entry::new(label, on(action))
            .key(key)
            .only_if(shown(session).is_some())
    };
    let mut entries = vec![
        Entry::new("Add a case", edit(LabEdit::AddCases(vec![Arc::default()]))),
        Entry::new(
            "Import cases…",
            Command::Files(FileCommand::Ask(Purpose::ImportCases(id))),
        ),
        Entry::new(
            "Remove the chosen cases",
            edit(LabEdit::RemoveCases(chosen.clone())),
        )
        .only_if(has_chosen),
        Entry::new(
            "Use the chosen cases as examples",
            on(EvaluateAction::AddExamples(chosen)),
        )
        .only_if(has_chosen),
        Entry::new(
            "Add some cases as examples",
            on(EvaluateAction::AddExamples(Vec::new())),
        )
        .only_if(!lab.cases.is_empty()),
        Entry::new(
            "Copy the cases into the lab file",
            edit(LabEdit::CaseFile(None)),
        )
        .only_if(lab.case_file.is_some()),
        Entry::new("Matching…", Command::Open(Dialog::Matching(id, field))),
        Entry::new(
            "Settings of the run…",
            Command::Open(Dialog::RunSettings(id)),
        ),
        Entry::new("Accept the tuned version", on(EvaluateAction::AcceptTuning)).only_if(
            session
                .tuning(id)
                .is_some_and(|tuning| tuning.proposal.is_some() && tuning.stage == Stage::Ended),
        ),
        on_case("Next answer", EvaluateAction::NextCase, Key::ArrowDown),
        on_case(
            "Previous answer",
            EvaluateAction::PreviousCase,
            Key::ArrowUp,
        ),
        on_case(
            "Accept the answer as its label",
            EvaluateAction::Accept,
            Key::A,
        ),
        on_case("Correct the label…", EvaluateAction::Correct, Key::E),
        Entry::new("What changed…", shown(session).and_then(what_changed)),
    ];
    entries.extend(of_evaluation(session));
    entries
}

pub fn what_changed(shown: &Shown) -> Option<Command> {
    let both = [&shown.against.as_ref()?.entry, &shown.entry];
    Some(Command::Open(Dialog::Changes(
        both.map(|entry| entry.listed.conditions.clone()),
    )))
}

/// What can be done with the one that is shown, once it has ended.
pub fn of_evaluation(session: &Session) -> Vec<Entry> {
    let Some(shown) = shown(session).filter(|shown| !shown.is_running) else {
        return Vec::new();
    };
    let on = |action| Command::On(session.documents.current().id, Action::Evaluate(action));
    let (listed, summary) = (&shown.entry.listed, &shown.assessment.summary);
    let export = |ending: &str, export: fn(_) -> Export| {
        Command::Files(FileCommand::Ask(Purpose::Export(
            format!("{}{ending}", listed.conditions.name),
            export(shown.assessment.clone()),
        )))
    };
    let pin = if listed.is_baseline {
        "Unpin the baseline"
    } else {
        "Pin as the baseline"
    };
    vec![
        Entry::new("Continue the evaluation", on(EvaluateAction::Continue))
            .only_if(listed.is_unfinished()),
        Entry::new("Run the failed cases again", on(EvaluateAction::RunFailed))
            .only_if(summary.passed < summary.finished),
        Entry::new(
            "Name the evaluation…",
            listed
                .id
                .map(|id| Command::Open(Dialog::Title(id, listed.title.clone()))),
        ),
        Entry::new(
            pin,
            listed
                .id
                .map(|id| Command::Stored(StoredChange::Baseline(id, !listed.is_baseline))),
        )
        .only_if(!listed.conditions.is_check),
        Entry::new(
            "Restore its schema and messages",
            on(EvaluateAction::Restore),
        ),
        Entry::new(
            "Export the evaluation's report…",
            on(EvaluateAction::Report),
        ),
        Entry::new(
            "Export the evaluation as CSV…",
            export("-results.csv", Export::Csv),
        ),
        Entry::new(
            "Export the evaluation as JUnit XML…",
            export("-results.xml", Export::Junit),
        ),
        Entry::new(
            "Save the evaluation as a file to commit…",
            export(".evaluation.json", Export::Evaluation),
        ),
        Entry::new(
            "Delete the evaluation…",
            Command::Open(Dialog::Confirm(Question::Erase(Erasure::Experiment(
                shown.entry.batch(),
            )))),
        ),
    ]
}
