//! Taking schemas out of a request, a wrapper or a curl command. None of them is left behind in silence.

use super::app::Bench;
use super::document::Document;
use super::shell::Shell;
use super::theme::Tone;
use crate::schema::text::counted;
use crate::source::{self, Kind, Source};
use crate::workspace::Contents;

/// Takes pasted text apart into the document `id`.
pub fn into_document(shell: &Shell, id: u64, text: String) {
    shell.spawn(
        async move |_| source::read(&text, ""),
        move |bench, read| match read {
            Ok(source) => take(bench, &source, Some(id), ""),
            Err(why) => bench.shell.say(Tone::Bad, format!("Not pasted: {why}.")),
        },
    );
}

/// Opens `source` as an unsaved copy called `name`, so that saving cannot overwrite where it came from.
pub fn as_new_document(bench: &mut Bench, source: &Source, name: &str) {
    take(bench, source, None, name);
}

/// The first schema goes into the document `into`, if there is one. Each other gets a new document.
fn take(bench: &mut Bench, source: &Source, into: Option<u64>, name: &str) {
    // A request keeps all its tools, so one document holds it whole.
    let wanted: Vec<Option<&str>> = match source.kind {
        Kind::Request => vec![None],
        _ if source.schemas.len() < 2 => vec![None],
        _ => source
            .schemas
            .iter()
            .map(|found| Some(found.label()))
            .collect(),
    };
    let mut notes = indexmap::IndexSet::new();
    for (index, wanted) in wanted.iter().copied().enumerate() {
        let taken = match into
            .filter(|_| index == 0)
            .and_then(|id| bench.documents.by_id(id))
        {
            Some(document) => document.import(source, wanted),
            None => {
                let mut document = Document::unsaved(wanted.unwrap_or(name), Contents::default());
                let taken = document.import(source, wanted);
                if taken.is_ok() {
                    bench.add_document(document);
                }
                taken
            }
        };
        match taken {
            Ok(more) => notes.extend(more),
            Err(why) => {
                return bench
                    .shell
                    .say(Tone::Bad, format!("Nothing was taken: {why}"));
            }
        }
    }
    let summary = match wanted.len() {
        1 if into.is_none() => None,
        1 => Some("Took the schema and the request out of what you pasted. Any key and URL were discarded.".into()),
        count => Some(format!("Opened {}, one for each in it.", counted(count, "schema"))),
    };
    if let Some(summary) = summary {
        bench.shell.say(Tone::Good, summary);
    }
    for note in notes {
        bench.shell.say(Tone::Warn, note);
    }
}
