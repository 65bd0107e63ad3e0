//! `tune`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use similar::TextDiff;

use super::experiment::begin;
use super::input::{Input, project_of};
use super::output::remarks;
use super::session::Session;
use super::status::{Error, Outcome, Status};
use super::writes::Delivery;
use super::{arguments, cases};
use crate::lab::tune::{self, Change, Options, Proposal, Setup, Stage, Tried, Tuning};
use crate::lab::{Job, Live, Spec, Stop};
use crate::schema::print;
use crate::schema::text::{counted, shorten};
use crate::source::{Kind, SCHEMA_SUFFIX};
use crate::store;
use crate::workspace::{self, Contents, LabFile, Link, Project, moves};

/// Where the result goes, and what it is laid over.
struct Destination {
    path: PathBuf,
    contents: Contents,
    /// What is there now, for `--write`.
    opened: Option<Contents>,
}

pub async fn run(arguments: &arguments::Tune, session: &Session) -> Outcome {
    let (flags, out) = (&arguments.call, session.out);
    if flags.report.is_some() {
        return Err(Error::Usage("tune writes no report. It keeps its confirmation as two evaluations, and `evaluations --id N --report FILE` reports on one.".into()));
    }
    let project = project_of(&flags.file)?;
    let input = Input::read(&project, &flags.file, &flags.request, Job::Cases)?;
    let mut routes = input
        .routes(flags, arguments.writer.as_slice(), session, Job::Cases)
        .await?;
    let draft = routes.remove(0);
    let (cases, imported) = cases::read(&arguments.cases, &flags.file, &project, &input, &draft)?;
    let destination = destination(arguments, &project, &input)?;
    let is_generated = input.kind != Kind::Schema
        || input.spec.lab.source.is_some()
        || Link::typed(&flags.file).name.is_some();

    let options = Options {
        max_calls: arguments.max_calls,
        seed: arguments.seed,
        jobs: arguments.jobs,
        writer: routes.pop().map(|route| route.target),
    };
    let mut setup = Setup::new(input.spec, draft, cases.into(), options)?;
    if let Some(imported) = imported {
        out.note(&format!("Columns: {}.", imported.mapping()));
        setup.notes.extend(imported.notes());
    }
    let targets: Vec<_> = [&setup.draft.target]
        .into_iter()
        .chain(&setup.writer)
        .collect();
    let work = format!("Up to {}", counted(setup.max_calls, "call"));
    let Some(runner) = begin(
        session,
        &arguments.spend,
        &targets,
        &setup.notes,
        &work,
        setup.most_cost()?,
    )
    .await?
    else {
        return Ok(Status::Ok);
    };

    let told = Arc::new(AtomicUsize::new(0));
    let live = Live::new(Tuning::new(&setup), move |tuning: &Tuning| {
        for tried in &tuning.tried[told.swap(tuning.tried.len(), Ordering::Relaxed)..] {
            out.progress(&tried_line(tried), true);
        }
        let doing = if tuning.stage == Stage::Searching {
            &tuning.trying
        } else {
            "confirming"
        };
        out.progress(
            &format!(
                "{} of {}: {}",
                tuning.calls,
                tuning.max_calls,
                shorten(doing, 50)
            ),
            false,
        );
    });
    tune::run(&runner, &setup, &live).await;
    let mut tuning = live.get().clone();

    let mut delivery = Delivery::new(session);
    if let Some(Stop::Setup(why)) = &tuning.stop {
        delivery.could_not_run(why.clone());
    }
    let mut path = None;
    match (destination, tuning.proposal.clone()) {
        (Some(_), Some(_)) if arguments.write && !tuning.is_better() => tuning.notes.push(
            "Changed no file, since this is not shown to be better. --out writes it anyway.".into(),
        ),
        (Some(destination), Some(proposal)) => match write(destination, &proposal, &project) {
            Ok(written) => path = Some(written),
            Err(error) => delivery.could_not_run(error.to_string()),
        },
        (None, Some(_)) => tuning
            .notes
            .push("Changed no file. --write or --out DIR does.".into()),
        (_, None) => {}
    }
    delivery.print(
        Status::passed_if(tuning.stop.is_none()),
        || document(&tuning, path.as_deref(), runner.spent().usd()),
        || for_people(&tuning, path.as_deref(), is_generated),
    )
}

/// Checked before the first call.
fn destination(
    arguments: &arguments::Tune,
    project: &Project,
    input: &Input,
) -> Result<Option<Destination>, Error> {
    let (
        file,
        Spec {
            name, schema, lab, ..
        },
    ) = (&arguments.call.file, &input.spec);
    let is_plain = input.kind == Kind::Schema && lab.source.is_none() && file.is_file();
    let opened = is_plain
        .then(|| Contents::read(project, file))
        .transpose()?;
    if arguments.write {
        let opened = opened.ok_or_else(|| Error::Usage("--write changes only a plain schema file, and this schema is generated or inside another. Use --out DIR.".into()))?;
        store::try_writing(file)?;
        store::try_writing(&workspace::lab_path(file))?;
        let contents = Contents {
            text: opened.text.clone(),
            lab: LabFile {
                request: lab.request.clone(),
                ..opened.lab.clone()
            },
        };
        return Ok(Some(Destination {
            path: file.clone(),
            contents,
            opened: Some(opened),
        }));
    }
    let Some(folder) = &arguments.out else {
        return Ok(None);
    };
    let path = folder.join(format!("{name}{SCHEMA_SUFFIX}"));
    moves::check_free(&path)?;
    if folder.exists() && !folder.is_dir() {
        return Err(Error::Usage(format!(
            "{} is not a folder.",
            folder.display()
        )));
    }
    // It stands alone there: with the schema bundled, and the cases in its lab file.
    let is_whole = |opened: &&Contents| {
        crate::schema::text::parse_value(&opened.text).ok().as_ref()
            == schema.as_ref().map(|schema| schema.value())
    };
    let text = opened
        .as_ref()
        .filter(is_whole)
        .map(|opened| opened.text.clone())
        .or(schema
            .as_ref()
            .map(|schema| print::pretty(schema.value()) + "\n"));
    let cases = opened.map_or(lab.cases.clone(), |opened| opened.lab.cases);
    let lab = LabFile {
        source: None,
        case_file: None,
        cases,
        ..lab.clone()
    };
    Ok(Some(Destination {
        path,
        contents: Contents {
            text: text.unwrap_or_default(),
            lab,
        },
        opened: None,
    }))
}

fn write(
    destination: Destination,
    proposal: &Proposal,
    project: &Project,
) -> Result<PathBuf, workspace::SaveError> {
    let Destination {
        path,
        mut contents,
        opened,
    } = destination;
    proposal.apply(&mut contents);
    if opened.is_some() {
        contents.write(project, &path, opened.as_ref())?;
    } else {
        moves::check_free(&path)?;
        store::create_parent(&path)?;
        contents.write(&Project::of(&path)?, &path, None)?;
    }
    Ok(path)
}

fn tried_line(tried: &Tried) -> String {
    let gain = tried
        .gain
        .map(|gain| format!("{gain:+.2} on {}", counted(tried.cases, "case")))
        .unwrap_or_default();
    format!(
        "{:>5}  {:<8} {gain:<18} {}",
        tried.calls,
        <&str>::from(tried.fate),
        tried.what
    )
}

fn diff(change: &Change) -> String {
    TextDiff::from_lines(&change.texts[0], &change.texts[1])
        .unified_diff()
        .context_radius(2)
        .to_string()
}

fn document(tuning: &Tuning, path: Option<&Path>, spent: f64) -> Value {
    let confirmation = tuning.confirmation.as_deref();
    let difference = confirmation.map(|confirmation| confirmation.comparison.difference);
    let change = |change: &Change| {
        let effect = change.effect;
        json!({
            "kind": change.kind, "summary": change.summary, "diff": diff(change), "in_class": change.in_class,
            "gain": effect.gain, "tokens": effect.tokens, "usd_per_call": effect.cost.usd(), "latency_ms": effect.ms,
        })
    };
    let tried = |tried: &Tried| json!({"what": tried.what, "fate": <&str>::from(tried.fate), "gain": tried.gain, "cases": tried.cases});
    // With no change, the draft is its own result.
    let unchanged = if tuning.proposal.is_none() {
        tuning.tried.last().map(|tried| tried.best).or(tuning.start)
    } else {
        None
    };
    json!({
        "verdict": if tuning.is_better() { "better" } else { "unclear" },
        "before": difference.map(|difference| difference.before).or(unchanged),
        "after": difference.map(|difference| difference.after).or(unchanged),
        "interval": difference.map(|difference| difference.interval),
        "cases": confirmation.map(|confirmation| confirmation.comparison.cases.len()),
        "evaluations": confirmation.map(|confirmation| confirmation.evaluations),
        "calls": tuning.calls,
        "spent_usd": spent,
        "changes": tuning.proposal.iter().flat_map(|proposal| &proposal.changes).map(change).collect::<Value>(),
        "tried": tuning.tried.iter().map(tried).collect::<Value>(),
        "path": path.map(|path| path.display().to_string()),
        "stopped": tuning.stop.as_ref().map(Stop::to_string),
        "notes": tuning.notes,
    })
}

fn for_people(tuning: &Tuning, path: Option<&Path>, is_generated: bool) -> String {
    let mut text = String::new();
    for change in tuning
        .proposal
        .iter()
        .flat_map(|proposal| &proposal.changes)
    {
        text += &format!(
            "{}: {}\n{}\n",
            change.summary,
            change.effect_in_words(),
            diff(change)
        );
        if is_generated {
            text.extend(change.in_class.iter().map(|step| format!("{step}\n")));
        }
    }
    let (headline, figures) = tuning.verdict_in_words();
    text += &format!(
        "{headline}, after {}. {figures}\n",
        counted(tuning.calls, "call")
    );
    text.extend(tuning.stop.iter().map(|stop| format!("{stop}\n")));
    text.extend(path.map(|path| format!("Wrote {} and its lab file.\n", path.display())));
    text + &remarks([], &tuning.notes)
}
