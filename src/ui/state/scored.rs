//! A document's evaluations, and the one on screen scored under the document's present labels.

use std::collections::HashMap;
use std::sync::Arc;

use super::document::DocumentId;
use super::review::{BatchId, CaseFilter, CaseStanding, Review};
use super::snapshot::Snapshot;
use crate::history::{History, Listed, Owner};
use crate::lab::evaluate::{
    Assessment, CaseChange, Comparison, Incomparable, Judged, Results, conditions, relabelled,
};
use crate::run::{Case, Evaluation, Route, local_time};
use crate::schema::text::listed;
use crate::store::StoreError;
use crate::workspace::{LabFile, project};

/// The list's figures are scored again for the newest evaluations, up to this many answers in all.
const MAX_RESCORED_ANSWERS: usize = 20_000;

/// The F1 of each evaluation.
pub type Figures = HashMap<BatchId, Option<f64>>;

/// One row in the list of evaluations.
#[derive(Clone)]
pub struct Entry {
    pub listed: Listed,
    /// What changed since the one before.
    pub headline: String,
}

impl Entry {
    pub fn batch(&self) -> BatchId {
        self.listed.conditions.batch
    }

    /// "#7", or the time of one that is not stored.
    pub fn name(&self) -> String {
        match self.listed.id {
            Some(id) => format!("#{id}"),
            None => local_time(self.listed.conditions.started)[11..].to_owned(),
        }
    }
}

pub struct Scored {
    pub document: DocumentId,
    /// Newest first.
    pub entries: Vec<Entry>,
    pub shown: Option<Shown>,
    /// Why history could not be read.
    pub problem: Option<String>,
    /// As history gave them, so that a corrected label need not read them again.
    pub loaded: Arc<[Evaluation]>,
}

pub struct Shown {
    pub entry: Entry,
    pub assessment: Arc<Assessment>,
    pub against: Option<Against>,
    pub is_running: bool,
    pub outdated: Option<String>,
    /// For each of its cases, the index of the document's that asks the same.
    pub in_document: Vec<Option<usize>>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Against {
    pub entry: Entry,
    pub assessment: Assessment,
    pub comparison: Result<Comparison, Incomparable>,
}

/// All that [`Scored`] is worked out from, besides history.
pub struct Sources {
    pub document: DocumentId,
    pub snapshot: Snapshot,
    pub review: Review,
    /// This window's last run of the cases.
    pub last_run: Option<Arc<Results>>,
    pub is_running: bool,
    /// Its earlier ones that are not in history, oldest first.
    pub unstored: Vec<Arc<Evaluation>>,
    pub loaded: Arc<[Evaluation]>,
    /// The provider and model of each route that a run would take now.
    pub routes: Vec<(String, Option<String>)>,
}

impl Sources {
    fn in_memory(&self) -> impl DoubleEndedIterator<Item = &Evaluation> {
        let last = self
            .last_run
            .iter()
            .flat_map(|results| &results.evaluations);
        self.unstored
            .iter()
            .map(|evaluation| &**evaluation)
            .chain(last.filter(|evaluation| self.is_running || evaluation.id.is_none()))
    }

    fn entries(&self, mut all: Vec<Listed>) -> Vec<Entry> {
        for evaluation in self.in_memory() {
            let answered = evaluation
                .attempts
                .iter()
                .filter(|attempt| attempt.verdict.is_answered())
                .count();
            match all
                .iter_mut()
                .find(|listed| listed.conditions.batch == evaluation.conditions.batch)
            {
                Some(listed) => listed.answered = answered,
                None => all.insert(
                    0,
                    Listed {
                        id: evaluation.id,
                        conditions: evaluation.conditions.clone(),
                        title: String::new(),
                        is_baseline: false,
                        planned: evaluation.planned(),
                        answered,
                        f1: None,
                        passed: None,
                    },
                ),
            }
        }
        let entry = |(index, listed): (usize, &Listed)| Entry {
            listed: listed.clone(),
            headline: conditions::headline(Listed::before(&all, index), &listed.conditions),
        };
        all.iter().enumerate().map(entry).collect()
    }

    /// `read` gets those that came from history.
    fn load(
        &self,
        history: &History,
        entry: &Entry,
        read: &mut Vec<Evaluation>,
    ) -> Result<Option<Evaluation>, StoreError> {
        let is_it = |evaluation: &&Evaluation| evaluation.conditions.batch == entry.batch();
        if let Some(own) = self.in_memory().rfind(is_it) {
            return Ok(Some(own.clone()));
        }
        let is_whole = |kept: &&Evaluation| {
            kept.attempts
                .iter()
                .filter(|attempt| attempt.verdict.is_answered())
                .count()
                == entry.listed.planned
        };
        let evaluation = match (
            self.loaded.iter().find(is_it).filter(is_whole),
            entry.listed.id,
        ) {
            (Some(kept), _) => Some(kept.clone()),
            (None, Some(id)) => history.evaluation(id)?,
            (None, None) => None,
        };
        read.extend(evaluation.clone());
        Ok(evaluation)
    }

    pub fn score(&self, history: &History) -> Scored {
        let file = self.snapshot.path.as_deref().map(project::resolved);
        let stored = history.evaluations(Some(Owner {
            name: &self.snapshot.name,
            file: file.as_deref(),
        }));
        let mut problem = stored.as_ref().err().map(StoreError::to_string);
        let entries = self.entries(stored.unwrap_or_default());
        let mut loaded = Vec::new();
        let shown = self
            .shown(history, &entries, &mut loaded)
            .unwrap_or_else(|error| {
                problem = Some(error.to_string());
                None
            });
        Scored {
            document: self.document,
            entries,
            shown,
            problem,
            loaded: loaded.into(),
        }
    }

    fn shown(
        &self,
        history: &History,
        entries: &[Entry],
        read: &mut Vec<Evaluation>,
    ) -> Result<Option<Shown>, StoreError> {
        let index = entries
            .iter()
            .position(|entry| Some(entry.batch()) == self.review.shown)
            .unwrap_or(0);
        let Some(entry) = entries.get(index) else {
            return Ok(None);
        };
        let Some(evaluation) = self.load(history, entry, read)? else {
            return Ok(None);
        };
        let lab = self.snapshot.lab();
        let mut assessment = assess(&evaluation, lab);

        let is_it = |other: &Evaluation| other.conditions.batch == entry.batch();
        let own_run = self
            .last_run
            .as_ref()
            .and_then(|results| Some((results, results.evaluations.iter().position(is_it)?)));
        assessment.stop = own_run.and_then(|(results, route)| results.stops[route].clone());
        let is_running = self.is_running && own_run.is_some();

        // That on cases with no label may no longer hold, and the figures say it.
        let mut warnings: Vec<String> = own_run
            .iter()
            .flat_map(|(results, _)| results.warnings.iter().cloned())
            .collect();
        warnings.retain(|warning| {
            Some(warning) != own_run.and_then(|(results, _)| results.unlabelled.as_ref())
        });
        let mut against = None;
        // A verdict that is looked at again and again as the answers come is wrong far more often than 1 time in 20.
        if !is_running
            && let Some(other) = self.counterpart(entries, index)
            && let Some(earlier) = self.load(history, other, read)?
        {
            let earlier = Assessment::new(relabelled(
                &earlier,
                &assessment.evaluation.cases,
                &lab.matching,
            ));
            against = Some(Against {
                entry: other.clone(),
                comparison: Comparison::of(&earlier, &assessment),
                assessment: earlier,
            });
        }

        let indexes: HashMap<String, usize> =
            Case::identities(&lab.cases).into_iter().zip(0..).collect();
        let in_document: Vec<Option<usize>> = Case::identities(&evaluation.cases)
            .iter()
            .map(|identity| indexes.get(identity).copied())
            .collect();
        let has_same_cases =
            in_document.len() == lab.cases.len() && in_document.iter().all(Option::is_some);
        Ok(Some(Shown {
            entry: entry.clone(),
            outdated: self.outdated(&evaluation, has_same_cases),
            assessment: Arc::new(assessment),
            against,
            is_running,
            in_document,
            notes: own_run
                .map(|(results, _)| results.notes.iter().cloned().collect())
                .unwrap_or_default(),
            warnings,
        }))
    }

    /// The one that the user chose, or the baseline, or the last that came before it and got any answer.
    fn counterpart<'a>(&self, entries: &'a [Entry], index: usize) -> Option<&'a Entry> {
        let own = &entries[index];
        if own.listed.conditions.is_check {
            return None;
        }
        let others = || entries.iter().filter(|other| other.batch() != own.batch());
        let is_comparable =
            |other: &&Entry| !other.listed.conditions.is_check && other.listed.answered > 0;
        let chosen = others().find(|other| Some(other.batch()) == self.review.against);
        chosen
            .or(others().find(|other| other.listed.is_baseline))
            .or(entries[index + 1..].iter().find(is_comparable))
    }

    fn outdated(&self, evaluation: &Evaluation, has_same_cases: bool) -> Option<String> {
        let mut changed = conditions::changed_parts(
            &evaluation.conditions,
            self.snapshot.schema().ok().as_ref(),
            self.snapshot.lab(),
        );
        let Route {
            provider, model, ..
        } = &evaluation.conditions.route;
        if !self.routes.iter().any(|route| {
            route.0 == *provider && route.1.as_ref().is_none_or(|chosen| chosen == model)
        }) {
            changed.push("route");
        }
        if !has_same_cases {
            changed.push("cases");
        }
        if self.snapshot.version.unfinished_body().is_some() {
            changed.push("body");
        }
        (!changed.is_empty()).then(|| format!("Out of date: the {} changed.", listed(changed)))
    }

    /// Each entry's F1 under the present labels. Those that it leaves out keep the figure that they ended with.
    pub fn figures(&self, history: &History, entries: &[Entry]) -> Figures {
        let (mut figures, mut answers) = (HashMap::new(), 0);
        for entry in entries {
            answers += entry.listed.answered;
            if answers > MAX_RESCORED_ANSWERS {
                break;
            }
            match self.load(history, entry, &mut Vec::new()) {
                Ok(evaluation) => figures.extend(evaluation.map(|it| {
                    (
                        entry.batch(),
                        assess(&it, self.snapshot.lab()).summary.tally.f1(),
                    )
                })),
                Err(error) => log::warn!("{error}"),
            }
        }
        figures
    }
}

fn assess(evaluation: &Evaluation, lab: &LabFile) -> Assessment {
    Assessment::new(relabelled(evaluation, &lab.cases, &lab.matching))
}

impl Shown {
    pub fn comparison(&self) -> Option<&Comparison> {
        self.against.as_ref()?.comparison.as_ref().ok()
    }

    pub fn change_of(&self, case: usize) -> Option<CaseChange> {
        Some(self.comparison()?.cases.get(&case)?.1)
    }

    /// The call that stands for a case: the chosen repeat, or else the first that failed.
    pub fn call(&self, case: usize, repeat: Option<usize>) -> Option<&Judged> {
        let calls = self.assessment.calls_of(case);
        repeat
            .and_then(|repeat| calls.get(repeat))
            .or(calls.iter().find(|call| !call.passed()))
            .or(calls.first())
    }

    /// The cases that `filter` lets through, in order.
    fn cases(&self, filter: &CaseFilter) -> Vec<usize> {
        let assessment = &self.assessment;
        let field = filter.field.as_ref().map(|name| {
            assessment
                .fields
                .iter()
                .position(|field| field.name == *name)
        });
        let has_mark = |call: &Judged| {
            let mut tallies = call
                .tallies
                .iter()
                .filter(|(index, _)| field.is_none_or(|field| field == Some(*index)));
            tallies.any(|(_, tally)| filter.mark.map_or(tally.faults(), |mark| tally[mark]) > 0)
        };
        let wanted = filter.text.trim().to_lowercase();
        let lets_through = |calls: &&[Judged]| {
            let index = calls[0].attempt.case;
            let case = &assessment.evaluation.cases[index];
            let has_standing = match filter.standing {
                CaseStanding::All => true,
                CaseStanding::Failed => !calls.iter().all(Judged::passed),
                CaseStanding::Fixed => self.change_of(index) == Some(CaseChange::Fixed),
                CaseStanding::Broke => self.change_of(index) == Some(CaseChange::Broke),
                CaseStanding::Unlabelled => case.expect.is_empty(),
            };
            has_standing
                && ((field.is_none() && filter.mark.is_none()) || calls.iter().any(has_mark))
                && (case.mentions(&wanted)
                    || calls
                        .iter()
                        .any(|call| call.attempt.answer.to_lowercase().contains(&wanted)))
        };
        assessment
            .by_case()
            .filter(lets_through)
            .map(|calls| calls[0].attempt.case)
            .collect()
    }
}

/// The scores with the cases that the filter lets through.
pub struct Board {
    pub scored: Arc<Scored>,
    pub cases: Vec<usize>,
}

impl Board {
    pub fn new(scored: Arc<Scored>, filter: &CaseFilter) -> Self {
        Self {
            cases: scored
                .shown
                .as_ref()
                .map(|shown| shown.cases(filter))
                .unwrap_or_default(),
            scored,
        }
    }

    /// The case that is open. While a field is chosen and no case, that field is shown in its place.
    pub fn open_case(&self, review: &Review) -> Option<usize> {
        let chosen = review.case.filter(|case| {
            self.scored
                .shown
                .as_ref()
                .is_some_and(|shown| shown.call(*case, None).is_some())
        });
        if review.filter.field.is_some() {
            chosen
        } else {
            chosen.or(self.cases.first().copied())
        }
    }

    pub fn case_after(&self, review: &Review) -> Option<usize> {
        let open = self.open_case(review);
        self.cases
            .get(self.cases.partition_point(|case| Some(*case) <= open))
            .copied()
    }

    pub fn case_before(&self, review: &Review) -> Option<usize> {
        let open = self.open_case(review);
        Some(
            self.cases[self
                .cases
                .partition_point(|case| Some(*case) < open)
                .checked_sub(1)?],
        )
    }
}
