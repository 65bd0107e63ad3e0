//! What can be done now. Each command names the document or run that is on screen.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};
use strum::VariantArray;

use super::entry::{Entry, Group};
use crate::ui::state::command::{
    Action, Command, EvaluateAction, FileAction, FileCommand, HistoryCommand, RunAction,
    StoredChange, WindowCommand,
};
use crate::ui::state::dialog::{Dialog, FixScope, Naming, Purpose, Question};
use crate::ui::state::document::Document;
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::file::Trouble;
use crate::ui::state::history::Erasure;
use crate::ui::state::input::{InputSource, Sections};
use crate::ui::state::jobs::{Kind, Sending};
use crate::ui::state::layout::{
    Cue, EvaluateTab, Fold, LayoutChange, PANES, Pane, RequestTab, RunTab, SchemaTab, Screen,
};
use crate::ui::state::link::Standing;
use crate::ui::state::rewrite::Rewrite;
use crate::ui::state::session::Session;
use crate::workspace::merge::Side;

pub const RUN: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Enter);
pub const PALETTE: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::K);

pub fn groups(session: &Session) -> [Group; 8] {
    let document = session.documents.current();
    let group = |name, entries| Group { name, entries };
    [
        group("File", file(session, document)),
        group(
            "Edit",
            edit(session, document)
                .into_iter()
                .chain(source(document))
                .collect(),
        ),
        group("Request", request(document)),
        group("Run", run(session, document)),
        group("Evaluate", super::evaluate::entries(session, document)),
        group("Results", results(session)),
        group("Go", go(session)),
        group("View", view(session)),
    ]
}

pub fn rename(document: &Document) -> Option<Command> {
    (!document.file.is_example).then_some(Command::Open(Dialog::Name(Naming::Move(document.id))))
}

/// It asks first, if there is anything to lose.
pub fn discard(document: &Document) -> Option<Command> {
    if document.is_dirty() {
        Some(Command::Open(Dialog::Confirm(Question::Discard(
            document.id,
        ))))
    } else {
        (!document.file.has_original())
            .then_some(Command::On(document.id, Action::File(FileAction::Discard)))
    }
}

fn file(session: &Session, document: &Document) -> Vec<Entry> {
    let (id, path) = (document.id, document.file.path.clone());
    let on = |action| Command::On(id, Action::File(action));
    let ask = |purpose| Command::Files(FileCommand::Ask(purpose));
    let duplicate = if path.is_some() {
        Command::Open(Dialog::Name(Naming::Duplicate(id)))
    } else {
        on(FileAction::Duplicate)
    };
    let new_in_folder = session
        .documents
        .folder()
        .map(|folder| Command::Open(Dialog::Name(Naming::NewIn(folder.to_owned()))));
    let discard_label = if document.file.has_original() {
        "Discard unsaved changes…"
    } else {
        "Close and discard…"
    };
    let mut entries = vec![
        Entry::new("New schema", Command::Files(FileCommand::New)).ctrl(Key::N),
        Entry::new("New file in the folder…", new_in_folder),
        Entry::new(
            "New from sample, request or curl…",
            Command::Open(Dialog::Import),
        )
        .ctrl_shift(Key::N),
        Entry::new("Open file…", ask(Purpose::OpenFile)).ctrl(Key::O),
        Entry::new("Open folder…", ask(Purpose::OpenFolder)).ctrl_shift(Key::O),
        Entry::new("Save", on(FileAction::Save)).ctrl(Key::S),
        Entry::new("Save as…", ask(Purpose::SaveSchema(id))).ctrl_shift(Key::S),
        Entry::new("Rename or move…", rename(document)).key(Key::F2),
        Entry::new("Duplicate…", duplicate),
        Entry::new(
            "Reveal in the file manager",
            path.clone()
                .map(|path| Command::Files(FileCommand::Reveal(path))),
        ),
        Entry::new(
            "Move to the trash…",
            Command::Open(Dialog::Confirm(Question::Trash(id))),
        )
        .only_if(path.is_some()),
        Entry::new(discard_label, discard(document)),
    ];
    if matches!(document.file.trouble, Some(Trouble::Conflict(_))) {
        entries.extend([
            Entry::new("Conflict: keep mine", on(FileAction::Resolve(Side::Ours))),
            Entry::new(
                "Conflict: take the disk's",
                on(FileAction::Resolve(Side::Theirs)),
            ),
            Entry::new("Conflict: compare…", Command::Open(Dialog::Conflict(id))),
        ]);
    }
    for folder in &session.recent_folders {
        let label = format!("Open recent: {}", folder.display());
        entries.push(Entry::new(
            label,
            Command::Files(FileCommand::Open(folder.clone())),
        ));
    }
    entries.push(Entry::new(
        "Show the log file",
        Command::Files(FileCommand::Reveal(session.log_file.clone())),
    ));
    entries.push(Entry::new("Quit", Command::Window(WindowCommand::Quit)).ctrl(Key::Q));
    entries
}

fn source(document: &Document) -> Vec<Entry> {
    let edit = |edit| Command::On(document.id, Action::Edit(Edit::Lab(edit)));
    let link = document.absolute_link();
    let trust = match &document.link_state.standing {
        Standing::Untrusted(folder) => Some(Command::Open(Dialog::Confirm(Question::Trust(
            folder.clone(),
        )))),
        _ => None,
    };
    let sdk = if document.lab().sdk.is_some() {
        "Take the schema as it is written"
    } else {
        "Take the schema as OpenAI's SDK sends it"
    };
    vec![
        Entry::new(sdk, edit(LabEdit::Sdk(document.other_sdk_choice()))),
        Entry::new("Unlink from the source", edit(LabEdit::Unlink)).only_if(link.is_some()),
        Entry::new(
            "Open the source in your editor",
            link.map(|link| Command::Files(FileCommand::Edit(link.file))),
        ),
        Entry::new("Trust this folder…", trust),
    ]
}

fn edit(session: &Session, document: &Document) -> Vec<Entry> {
    use crate::schema::fields::Edit as FieldEdit;
    let on = |action| Command::On(document.id, action);
    let cue = |cue| Command::Layout(LayoutChange::Cue(cue));
    let shows_document = session.layout.screen != Screen::History;
    let shows_fields = session.layout.screen == Screen::Playground
        && session.layout.schema_tab == SchemaTab::Fields;
    let field = |label, edit| {
        let rewrite = Rewrite::Field(document.selected_field.clone(), edit);
        Entry::new(label, on(Action::Rewrite(rewrite))).only_if(shows_fields)
    };
    let fix = Dialog::Fix(
        document.id,
        FixScope::Dialects(session.targets_of(document)),
    );
    vec![
        Entry::new("Undo", on(Action::Undo))
            .ctrl(Key::Z)
            .only_if(shows_document),
        Entry::new("Redo", on(Action::Redo))
            .ctrl_shift(Key::Z)
            .only_if(shows_document),
        Entry::new("Find", cue(Cue::Find)).ctrl(Key::F),
        Entry::new("Format schema", on(Action::Rewrite(Rewrite::Format))).ctrl_shift(Key::F),
        Entry::new("Go to $ref", cue(Cue::FollowReference)).key(Key::F12),
        Entry::new("Fix for providers…", Command::Open(fix))
            .ctrl(Key::Period)
            .only_if(document.link().is_none()),
        field("Add a field", FieldEdit::Add),
        field("Remove the field", FieldEdit::Remove),
        field("Move the field up", FieldEdit::MoveUp),
        field("Move the field down", FieldEdit::MoveDown),
    ]
}

fn request(document: &Document) -> Vec<Entry> {
    let lab = document.lab();
    let on = |action| Command::On(document.id, action);
    let edit = |edit| on(Action::Edit(Edit::Lab(edit)));
    let sections = Sections::of(lab);
    let case = match document.source() {
        InputSource::Own => None,
        InputSource::Case(index) => Some(index),
    };
    let step = |by| {
        document
            .source()
            .stepped(by, lab.cases.len())
            .map(|source| on(Action::UseInput(source)))
    };
    let has_unfinished_body = document.version().unfinished_body().is_some();
    let mut entries = vec![
        Entry::new("Next case", step(1)).ctrl(Key::CloseBracket),
        Entry::new("Previous case", step(-1)).ctrl(Key::OpenBracket),
        Entry::new("Use my own input", on(Action::UseInput(InputSource::Own)))
            .only_if(case.is_some()),
        Entry::new("Add an example", edit(LabEdit::AddExample)),
        Entry::new(
            "Add an instruction around the input",
            edit(LabEdit::AddInstruction),
        )
        .only_if(sections.instruction.is_none()),
        Entry::new(
            "Remove the case that is shown",
            case.map(|index| edit(LabEdit::RemoveCases(vec![index]))),
        ),
        Entry::new("Add a rule", edit(LabEdit::AddRule)),
        Entry::new(
            "Discard the unfinished body",
            on(Action::Edit(Edit::DiscardBody)),
        )
        .only_if(has_unfinished_body),
    ];
    const MOST_LISTED: usize = 12;
    for index in (0..sections
        .instruction
        .map_or(sections.examples.end, |last| last + 1))
        .take(MOST_LISTED)
    {
        let label = format!("Remove {}", sections.name_of(index));
        entries.push(Entry::new(label, edit(LabEdit::RemoveMessage(index))));
    }
    for index in (0..lab.rules.len()).take(MOST_LISTED) {
        entries.push(Entry::new(
            format!("Remove rule {}", index + 1),
            edit(LabEdit::RemoveRule(index)),
        ));
    }
    entries
}

fn run(session: &Session, document: &Document) -> Vec<Entry> {
    let on = |action| Command::On(document.id, action);
    let send_or_start = match session.shown_experiment() {
        Some((id, kind)) => Some(Command::On(id, Action::Start(kind))),
        None => {
            (session.layout.screen == Screen::Playground).then(|| on(Action::Send(Sending::Plain)))
        }
    };
    let is_running = session.jobs.values().any(|jobs| jobs.is_running());
    vec![
        Entry::new("Send or start", send_or_start).on(RUN),
        Entry::new("Cancel the running calls", Command::CancelAll).only_if(is_running),
        Entry::new(
            "Run the same prompt unconstrained",
            on(Action::Send(Sending::Unconstrained)),
        ),
        Entry::new(
            "Send to several routes…",
            Command::Open(Dialog::SideBySide(document.id)),
        ),
        Entry::new(
            "Shrink a rejected schema…",
            Command::Open(Dialog::Shrink(document.id)),
        ),
        Entry::new("Measure cold again", on(Action::MeasureCold))
            .only_if(session.layout.screen == Screen::WarmUp),
        Entry::new(
            "Make rehearsal cold again",
            Command::Stored(StoredChange::ResetRehearsal),
        ),
        Entry::new(
            "Wallet and ledger…",
            Command::Open(Dialog::Wallet(session.purse_of(document))),
        ),
        Entry::new(
            "Providers and prices…",
            Command::Open(Dialog::Providers(document.id)),
        )
        .ctrl(Key::Comma),
    ]
}

fn results(session: &Session) -> Vec<Entry> {
    let on_run = |action| {
        session
            .shown_run()
            .map(|run| Command::Run(run.clone(), action))
    };
    let erase = |erasure| Command::Open(Dialog::Confirm(Question::Erase(erasure)));
    let history = &session.history;
    let shows_history = session.layout.screen == Screen::History;
    let report = match (session.shown_experiment(), session.shown_run()) {
        (Some((id, Kind::Cases)), _) if session.shows_results() => {
            Command::On(id, Action::Evaluate(EvaluateAction::Report))
        }
        (Some((id, kind)), _) => Command::On(id, Action::Report(kind)),
        (None, Some(run)) => Command::ReportOn(vec![run.clone()]),
        (None, None) if shows_history => Command::ReportOn(history.selected_runs().to_vec()),
        (None, None) => Command::ReportOn(Vec::new()),
    };
    let earlier = session
        .earlier_runs
        .current()
        .and_then(|earlier| earlier.runs.first());
    vec![
        Entry::new("Save the run as a case", on_run(RunAction::SaveAsCase)),
        Entry::new("Restore the run", on_run(RunAction::Restore)),
        Entry::new("Rerun the run", on_run(RunAction::Rerun)),
        Entry::new(
            "Open this schema's last run",
            earlier.map(|run| Command::History(HistoryCommand::Open(run.number))),
        ),
        Entry::new("Export report…", report).ctrl(Key::E),
        Entry::new(
            "Delete the chosen runs…",
            erase(Erasure::Runs(history.selected.clone())),
        )
        .only_if(shows_history && !history.selected.is_empty()),
        Entry::new(
            "Delete this experiment's runs…",
            history
                .filter
                .batch
                .map(|batch| erase(Erasure::Experiment(batch.id))),
        ),
        Entry::new("Delete all runs…", erase(Erasure::All)),
        Entry::new(
            "Switch history on or off",
            Command::Stored(StoredChange::ToggleHistory),
        ),
    ]
}

fn go(session: &Session) -> Vec<Entry> {
    let layout = &session.layout;
    let focus = |pane| Command::Layout(LayoutChange::Cue(Cue::Focus(pane)));
    let neighbour = |step| {
        session
            .documents
            .neighbour(step)
            .map(|other| Command::On(other.id, Action::Select))
    };
    let mut entries = Vec::new();
    for (screen, key) in
        Screen::VARIANTS
            .iter()
            .zip([Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5])
    {
        let label = format!("Go to {}", <&str>::from(screen));
        entries.push(Entry::new(label, Command::Layout(LayoutChange::Screen(*screen))).ctrl(key));
    }
    entries.extend([
        Entry::new("Go to the input", focus(Pane::Request)).ctrl(Key::I),
        Entry::new("Go to the schema's text", focus(Pane::Schema)).ctrl(Key::J),
        Entry::new("Go to the answer", focus(Pane::Response)).ctrl(Key::L),
        Entry::new("Next pane", focus(layout.next_pane(1))).key(Key::F6),
        Entry::new("Previous pane", focus(layout.next_pane(PANES.len() - 1)))
            .on(KeyboardShortcut::new(Modifiers::SHIFT, Key::F6)),
        Entry::new("Next schema", neighbour(1)).ctrl(Key::PageDown),
        Entry::new("Previous schema", neighbour(-1)).ctrl(Key::PageUp),
        Entry::new("Search commands", Command::Open(Dialog::Palette)).on(PALETTE),
    ]);
    entries
}

fn tab_entries<T: VariantArray + Copy + Into<&'static str>>(
    of: &str,
    change: fn(T) -> LayoutChange,
) -> impl Iterator<Item = Entry> {
    T::VARIANTS.iter().map(move |tab| {
        Entry::new(
            format!("{of}: {}", (*tab).into()),
            Command::Layout(change(*tab)),
        )
    })
}

fn view(session: &Session) -> Vec<Entry> {
    let layout = &session.layout;
    let arrange = Command::Layout;
    let tour = if session.is_tour {
        "End the tour"
    } else {
        "Guided tour"
    };
    let mut entries = vec![
        Entry::new(
            "Enlarge this pane, or put it back",
            arrange(LayoutChange::ToggleEnlarged(layout.focused)),
        )
        .ctrl(Key::M),
        Entry::new(
            "Fold or unfold the files",
            arrange(LayoutChange::ToggleFolded(Pane::Files)),
        )
        .ctrl(Key::B),
    ];
    for pane in PANES {
        let label = format!("Fold or unfold the {}", <&str>::from(pane).to_lowercase());
        entries.push(Entry::new(label, arrange(LayoutChange::ToggleFolded(pane))));
    }
    entries.extend([
        Entry::new(
            "Show or hide the settings",
            arrange(LayoutChange::Toggle(Fold::SettingsOpen)),
        ),
        Entry::new(
            "Show or hide the system message",
            arrange(LayoutChange::Toggle(Fold::SystemClosed)),
        ),
        Entry::new(
            "Show or hide the examples",
            arrange(LayoutChange::Toggle(Fold::ExamplesOpen)),
        ),
        Entry::new(
            "Switch dark and light",
            Command::Window(WindowCommand::ToggleTheme),
        ),
        Entry::new(
            "Presentation zoom",
            Command::Window(WindowCommand::TogglePresentation),
        )
        .key(Key::F5),
        Entry::new(tour, Command::Window(WindowCommand::ToggleTour)).key(Key::F1),
    ]);
    entries.extend(tab_entries::<SchemaTab>("Schema", LayoutChange::SchemaTab));
    entries.extend(tab_entries::<RequestTab>(
        "Request",
        LayoutChange::RequestTab,
    ));
    entries.extend(tab_entries::<RunTab>("Response", LayoutChange::RunTab));
    entries.extend(tab_entries::<EvaluateTab>(
        "Evaluate",
        LayoutChange::EvaluateTab,
    ));
    entries
}
