//! Under Evaluate: keeping the scores current, labelling from answers, and acting on an evaluation.

use std::sync::Arc;

use super::controller::{Controller, failure};
use crate::lab::evaluate::{Assessment, Findings, conditions, examples, rename};
use crate::lab::report::Subject;
use crate::provider::catalog::Choice;
use crate::run::{Case, Conditions, Verdict, template};
use crate::schema::text::counted;
use crate::ui::state::answer_sheet::label_of;
use crate::ui::state::command::{Action, Command, EvaluateAction};
use crate::ui::state::dialog::Dialog;
use crate::ui::state::document::{Document, DocumentId};
use crate::ui::state::edit::{Edit, LabEdit};
use crate::ui::state::estimate::{Settings, Setup};
use crate::ui::state::event::Event;
use crate::ui::state::input::InputSource;
use crate::ui::state::jobs::Kind;
use crate::ui::state::restore::schema_text;
use crate::ui::state::scored::{Board, Shown, Sources};
use crate::ui::state::session::{ScoredBasis, Session};
use crate::ui::state::snapshot::Snapshot;
use crate::ui::state::versions::{Step, Version};
use crate::ui::tone::Tone;
use crate::workspace::{Contents, LabFile};

/// How many examples are added when the user names none.
const USUAL_EXAMPLES: usize = 8;

fn sources(session: &Session, document: &Document) -> Sources {
    let jobs = session.jobs.get(&document.id);
    let route = |choice: &Choice| {
        let default = session
            .catalog()
            .and_then(|catalog| catalog.default_model(&choice.provider));
        (choice.provider.clone(), choice.model.clone().or(default))
    };
    Sources {
        document: document.id,
        snapshot: document.snapshot(),
        review: document.review.clone(),
        last_run: jobs.and_then(|jobs| jobs.last_run().cloned()),
        is_running: session
            .experiment(document.id, Kind::Cases)
            .is_some_and(|experiment| experiment.is_running),
        unstored: jobs.map(|jobs| jobs.unstored.clone()).unwrap_or_default(),
        loaded: session
            .scored
            .latest()
            .map(|scored| scored.loaded.clone())
            .unwrap_or_default(),
        routes: session
            .experiment_settings
            .other_routes
            .iter()
            .chain([&document.choice()])
            .map(route)
            .collect(),
    }
}

impl Controller {
    pub fn refresh_scores(&mut self) {
        let document = self.session.documents.current();
        let sources = Arc::new(sources(&self.session, document));
        let basis = self.session.basis_of(document);
        let key = ScoredBasis {
            document: basis.clone(),
            path: document.file.path.clone(),
            shown: document.review.shown,
            against: document.review.against,
            last_run: sources
                .last_run
                .as_ref()
                .map(|results| (results.done(), sources.is_running)),
        };
        let (session, gateway) = (&mut self.session, &self.gateway);
        let scored = session.scored.refresh(&self.tasks, key, || {
            let (sources, gateway) = (sources.clone(), gateway.clone());
            async move || sources.score(&gateway.history)
        });
        let Some(scored) = scored.filter(|scored| scored.document == sources.document) else {
            return;
        };

        let filter = &sources.review.filter;
        session.board.refresh(
            &self.tasks,
            (Arc::as_ptr(&scored).addr(), filter.clone()),
            || {
                let (scored, filter) = (scored.clone(), filter.clone());
                async move || Board::new(scored, &filter)
            },
        );
        if session.scored.is_current() {
            let key = (basis, scored.entries.len());
            session.figures.refresh(&self.tasks, key, || {
                let gateway = gateway.clone();
                async move || sources.figures(&gateway.history, &scored.entries)
            });
        }
    }

    pub fn refresh_stray(&mut self) {
        let document = self.session.documents.current();
        let key = self.session.basis_of(document);
        self.session.stray.refresh(&self.tasks, key, || {
            let (id, snapshot) = (document.id, document.snapshot());
            async move || Some((id, rename::stray(&snapshot.schema().ok()?, snapshot.lab())?))
        });
    }

    pub fn act_under_evaluate(&mut self, id: DocumentId, action: EvaluateAction) {
        let Some(document) = self.session.documents.get(id) else {
            return;
        };
        match action {
            EvaluateAction::AddExamples(indexes) => {
                return self.add_examples(id, document.snapshot(), indexes);
            }
            EvaluateAction::AcceptTuning => return self.accept_tuning(id),
            _ => {}
        }
        let Some(board) = self.session.board_of(document) else {
            return;
        };
        let review = &document.review;
        let (open, next, previous) = (
            board.open_case(review),
            board.case_after(review),
            board.case_before(review),
        );
        let scored = board.scored.clone();
        let Some(shown) = &scored.shown else { return };
        match (action, open) {
            (EvaluateAction::NextCase, _) => self.open_case(id, next.or(open)),
            (EvaluateAction::PreviousCase, _) => self.open_case(id, previous.or(open)),
            (EvaluateAction::Accept, Some(case)) => {
                match answer_as_label(document, shown, case, true) {
                    Ok((index, labelled)) => {
                        self.edit(id, Edit::Lab(LabEdit::Label(index, labelled)));
                        self.session.say(
                            Tone::Good,
                            format!("The answer is now the label of case {}.", index + 1),
                        );
                        self.open_case(id, next.or(open));
                    }
                    Err(why) => self.session.say(Tone::Warn, why),
                }
            }
            (EvaluateAction::Correct, Some(case)) => {
                match answer_as_label(document, shown, case, false) {
                    Ok((index, labelled)) => {
                        self.session.open_dialog(Dialog::Label(id, index, labelled))
                    }
                    Err(why) => self.session.say(Tone::Warn, why),
                }
            }
            (EvaluateAction::Continue, _) => {
                self.go_on(id, document.snapshot(), shown.assessment.clone())
            }
            (EvaluateAction::RunFailed, _) => {
                self.run_failed(id, document.snapshot(), shown.assessment.clone())
            }
            (EvaluateAction::Restore, _) => self.restore_evaluation(id, shown),
            (EvaluateAction::Report, _) => self.spawn(async move |_| {
                let findings = scored.shown.as_ref().map(|shown| Findings {
                    routes: vec![Assessment::clone(&shown.assessment)],
                    notes: shown.notes.clone(),
                    warnings: shown.warnings.clone(),
                });
                Event::Ready(Command::Open(Dialog::Report(Arc::new(
                    Subject::Evaluation(findings.unwrap_or_default()),
                ))))
            }),
            _ => {}
        }
    }

    fn open_case(&mut self, id: DocumentId, case: Option<usize>) {
        if let Some(document) = self.session.documents.get_mut(id) {
            document.review.open_case(case);
        }
    }

    fn add_examples(&mut self, id: DocumentId, snapshot: Snapshot, indexes: Vec<usize>) {
        let outbox = self.outbox.clone();
        self.spawn(async move |_| {
            let lab = snapshot.lab();
            let is_example = template::is_example_in(&lab.request.messages);
            let mut cases: Vec<Arc<Case>> = match indexes.is_empty() {
                true => lab.cases.clone(),
                false => indexes.iter().filter_map(|index| lab.cases.get(*index).cloned()).collect(),
            };
            cases.retain(|case| !is_example(case));
            let made = snapshot.schema().and_then(|schema| examples::messages(&lab.request.messages, &schema, &cases).map_err(|error| error.to_string()));
            let mut pairs: Vec<_> = match made {
                Ok(pairs) => pairs.into_iter().flatten().collect(),
                Err(why) => return failure(why),
            };
            if indexes.is_empty() {
                // Spread over the whole set, since cases are often sorted by kind. At least half stay to be scored.
                let step = (pairs.len() / USUAL_EXAMPLES).max(2);
                pairs = pairs.into_iter().step_by(step).take(USUAL_EXAMPLES).collect();
            }
            if pairs.is_empty() {
                return failure("No example was added. That takes a case which is not one already, and whose label is a whole valid answer.");
            }
            let told = format!("Added {} to the messages. Those cases are left out of the scores. Run again to see if it helps.", counted(pairs.len(), "example"));
            outbox.send(Event::Ready(Command::On(id, Action::Edit(Edit::Lab(LabEdit::AddExamples(pairs))))));
            Event::Ready(Command::Say(Tone::Good, told))
        });
    }

    /// Makes the calls that it lacks, with its own schema and messages, whatever the document has now.
    fn go_on(&mut self, id: DocumentId, snapshot: Snapshot, assessment: Arc<Assessment>) {
        let conditions = &assessment.evaluation.conditions;
        let lab = LabFile {
            cases: assessment.evaluation.cases.to_vec(),
            ..lab_as_in(conditions, snapshot.lab())
        };
        let contents = Contents {
            text: schema_text(Some(conditions.schema.clone())),
            lab: LabFile { sdk: None, ..lab },
        };
        let snapshot = Snapshot {
            version: Version::new(&contents),
            source: InputSource::Own,
            parsed: None,
            is_named_schema: true,
            ..snapshot
        };
        let settings = Settings {
            other_routes: Vec::new(),
            repeat: Some(conditions.repeat),
            ..self.session.experiment_settings.clone()
        };
        let batch = conditions.batch;
        self.start_with(id, Kind::Cases, snapshot, settings, move |mut setup| {
            let route = &assessment.evaluation.conditions.route;
            if let Setup::Cases(suite) = &mut setup {
                if suite.routes[0].target.route.key() != route.key() {
                    return Err(format!(
                        "{} no longer leads to {}.",
                        route.provider,
                        route.host()
                    ));
                }
                suite.go_on_from(0, assessment.evaluation.clone());
            }
            Ok(setup)
        });
        if let Some(document) = self.session.documents.get_mut(id) {
            document.review.shown = Some(batch);
        }
    }

    fn run_failed(&mut self, id: DocumentId, snapshot: Snapshot, assessment: Arc<Assessment>) {
        self.start_with(
            id,
            Kind::Cases,
            snapshot,
            self.session.experiment_settings.clone(),
            move |mut setup| {
                if let Setup::Cases(suite) = &mut setup {
                    suite
                        .only_failed_in(&assessment)
                        .map_err(|error| error.to_string())?;
                }
                Ok(setup)
            },
        );
    }

    fn accept_tuning(&mut self, id: DocumentId) {
        let proposal = self
            .session
            .tuning(id)
            .and_then(|tuning| tuning.proposal.clone());
        let experiment = self
            .session
            .jobs
            .get_mut(&id)
            .and_then(|jobs| jobs.experiments.get_mut(&Kind::Tune));
        let (Some(proposal), Some(experiment), Some(document)) =
            (proposal, experiment, self.session.documents.get_mut(id))
        else {
            return;
        };
        if experiment.basis.is_another_draft_than(&document.snapshot()) {
            return self.session.say(Tone::Warn, "Not accepted: the schema or the messages have changed since the search began, and that would be lost.");
        }
        let mut contents = document.version().contents();
        proposal.apply(&mut contents);
        let link = document.link().map(ToString::to_string);
        if link.is_some() {
            contents.text = document.text().to_string();
            // It would name a field that the class does not have yet.
            contents.lab.matching.clone_from(&document.lab().matching);
        }
        document.change(Step::once("accepting the tuned version"), |version| {
            version.set_contents(&contents)
        });
        experiment.accepted = Some(document.revision());
        match link {
   Some(link) if proposal.changes_schema() => self.session.say(Tone::Warn, format!("Took the tuned messages. They expect the changes listed for {link}, so make those there.")),
   _ => self.session.say(Tone::Good, "Took the tuned version. Undo takes that back."),
 }
    }

    /// The cases, their labels and the matching stay as they are.
    fn restore_evaluation(&mut self, id: DocumentId, shown: &Shown) {
        let Some(document) = self.session.documents.get_mut(id) else {
            return;
        };
        let (conditions, name) = (&shown.assessment.evaluation.conditions, shown.entry.name());
        let has_its_schema = document
            .snapshot()
            .schema()
            .is_ok_and(|schema| schema == conditions.schema);
        let link = document.link().map(ToString::to_string);
        let text = match has_its_schema || link.is_some() {
            true => document.text().to_string(),
            false => schema_text(Some(conditions.schema.clone())),
        };
        let contents = Contents {
            text,
            lab: lab_as_in(conditions, document.lab()),
        };
        document.change(Step::once(format!("restoring {name}")), |version| {
            version.set_contents(&contents)
        });
        match link {
            Some(link) if !has_its_schema => {
                self.session.say(Tone::Warn, format!("Restored the messages, settings and rules of {name}. Its schema differs too: change that in {link}."));
            }
            _ => self.session.say(Tone::Good, format!("Restored the schema, messages, settings and rules of {name}. Undo takes that back.")),
        }
    }
}

/// `present` with the route, request and rules that an evaluation had.
fn lab_as_in(conditions: &Conditions, present: &LabFile) -> LabFile {
    let LabFile {
        provider,
        model,
        mut request,
        rules,
        ..
    } = conditions::lab_of(conditions);
    request.time_budget_seconds = present.request.time_budget_seconds;
    let input = if template::any_takes_input(&request.messages) {
        present.input.clone()
    } else {
        String::new()
    };
    LabFile {
        provider,
        model,
        request,
        rules,
        input,
        ..present.clone()
    }
}

/// The index of the document's case, and that case labelled with its answer. To be corrected, one that has a label keeps it.
fn answer_as_label(
    document: &Document,
    shown: &Shown,
    case: usize,
    is_accepted: bool,
) -> Result<(usize, Arc<Case>), &'static str> {
    let asked = &shown.assessment.evaluation.cases[case];
    let own =
        shown.in_document[case].and_then(|index| Some((index, document.lab().cases.get(index)?)));
    let (index, own) = own
        .filter(|(_, own)| own.asks_the_same_as(asked))
        .ok_or("That input is no longer among the cases.")?;
    let attempt = &shown
        .call(case, document.review.repeat)
        .ok_or("That case has no answer.")?
        .attempt;
    let expect = match label_of(&attempt.answer) {
        Some(label)
            if is_accepted && matches!(attempt.verdict, Verdict::Valid | Verdict::RuleFailed) =>
        {
            label
        }
        _ if is_accepted => {
            return Err("An answer that is not valid cannot be a label. Correct it.");
        }
        Some(label) if own.expect.is_empty() => label,
        _ => own.expect.clone(),
    };
    Ok((
        index,
        Arc::new(Case {
            expect,
            ..Case::clone(own)
        }),
    ))
}
