//! One run to its rows, and back.

use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

use super::tables::{from_json, to_json};
use super::{query, texts};
use crate::run::Run;
use crate::schema::{Schema, text};

/// Stand for the schema inside a stored body, where it would be repeated for every run.
/// JSON text cannot contain either character unescaped.
const SCHEMA_MARK: &str = "\u{1}";
const QUOTED_SCHEMA_MARK: &str = "\u{2}";
/// How much of a long input the narrow table has, for lists.
const LISTED_CHARACTERS: usize = 160;

pub fn insert(connection: &Connection, run: &mut Run) -> rusqlite::Result<i64> {
    if let Some(schema) = &run.schema
        && !connection
            .prepare_cached("SELECT 1 FROM schemas WHERE hash = ?")?
            .exists([schema.hash()])?
    {
        connection.execute(
            "INSERT INTO schemas VALUES (?, ?)",
            [schema.hash(), schema.compact()],
        )?;
    }
    let input_text = texts::share(connection, &run.input)?;
    let mut used = Vec::from_iter(input_text);
    let details = details(connection, run, input_text.is_some(), &mut used)?;
    let said = if run.answer().is_empty() {
        &run.judgement.explanation
    } else {
        run.answer()
    };
    let mut insert = connection.prepare_cached(
        "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let number = insert.insert(params![
        run.started.as_millisecond(),
        run.name,
        run.route.label(),
        run.verdict().id(),
        run.cause().map(|cause| cause.id()),
        run.timing.total_ms,
        run.cost.charged.0,
        run.route.backend.is_in_process(),
        run.schema.as_ref().map(Schema::hash),
        if input_text.is_some() {
            text::shorten(&run.input, LISTED_CHARACTERS)
        } else {
            run.input.clone()
        },
        text::shorten(said, query::SEARCHED_CHARACTERS),
        run.batch.map(|batch| batch.id),
        run.batch.map(|batch| batch.kind.to_string()),
        prompt_id(connection, &run.prompt.join("\n"))?,
        run.file.as_deref().map(std::path::Path::to_string_lossy),
        run.outcome().missed,
        input_text,
        (!used.is_empty()).then(|| to_json(&used)),
    ])?;
    connection
        .prepare_cached("INSERT INTO details VALUES (?, ?)")?
        .execute(params![number, details])?;
    Ok(number)
}

/// The run as JSON, less what other tables have. `run` is as it was afterwards; it is only borrowed to save copying the rest.
fn details(
    connection: &Connection,
    run: &mut Run,
    has_shared_input: bool,
    used: &mut Vec<texts::TextId>,
) -> rusqlite::Result<String> {
    let mut request = run.request.clone();
    let mut upstream = run.upstream.clone();
    let mut bodies: Vec<&mut String> = std::iter::once(&mut request)
        .chain(upstream.as_mut().map(|upstream| &mut upstream.body))
        .collect();
    texts::pack(
        connection,
        &mut bodies,
        run.input_texts
            .iter()
            .chain(&run.prompt)
            .map(String::as_str),
        used,
    )?;
    let marks = schema_marks(run.schema.as_ref());
    for body in &mut bodies {
        if let Some((mark, at)) = marks.iter().find_map(|(mark, schema)| {
            body.find(schema)
                .map(|start| (mark, start..start + schema.len()))
        }) {
            body.replace_range(at, mark);
        }
    }
    let mut input = if has_shared_input {
        String::new()
    } else {
        run.input.clone()
    };
    let mut swap = |run: &mut Run| {
        std::mem::swap(&mut run.request, &mut request);
        std::mem::swap(&mut run.upstream, &mut upstream);
        std::mem::swap(&mut run.input, &mut input);
    };
    swap(run);
    let details = to_json(run);
    swap(run);
    Ok(details)
}

/// The schema as a body may have it, plain and as a JSON string, each with its mark.
fn schema_marks(schema: Option<&Schema>) -> Vec<(&'static str, String)> {
    let forms = |schema: &Schema| {
        vec![
            (SCHEMA_MARK, schema.compact().to_owned()),
            (
                QUOTED_SCHEMA_MARK,
                Value::from(schema.compact()).to_string(),
            ),
        ]
    };
    schema.map(forms).unwrap_or_default()
}

fn prompt_id(connection: &Connection, text: &str) -> rusqlite::Result<i64> {
    let known = connection
        .prepare_cached("SELECT id FROM prompts WHERE text = ?")?
        .query_row([text], |row| row.get(0))
        .optional()?;
    match known {
        Some(id) => Ok(id),
        None => connection
            .prepare_cached("INSERT INTO prompts (text) VALUES (?)")?
            .insert([text]),
    }
}

pub fn load(connection: &Connection, number: i64) -> rusqlite::Result<Option<Run>> {
    let sql = "SELECT run, text, file, input_text FROM runs JOIN details USING (number) LEFT JOIN schemas ON hash = schema WHERE number = ?";
    let unpack = |row: &rusqlite::Row| {
        let mut run: Run = from_json(&row.get::<_, String>(0)?)?;
        let schema = row
            .get::<_, Option<String>>(1)?
            .and_then(|stored| text::parse_value(&stored).ok());
        run.schema = schema.map(Schema::new);
        run.file = row.get::<_, Option<String>>(2)?.map(Into::into);
        if let Some(id) = row.get(3)? {
            run.input = texts::load(connection, id)?;
        }
        for body in std::iter::once(&mut run.request)
            .chain(run.upstream.as_mut().map(|upstream| &mut upstream.body))
        {
            for (mark, schema) in schema_marks(run.schema.as_ref()) {
                *body = body.replace(mark, &schema);
            }
            *body = texts::unpack(connection, body)?;
        }
        Ok(run)
    };
    connection.query_row(sql, [number], unpack).optional()
}
