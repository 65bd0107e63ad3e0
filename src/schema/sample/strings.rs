//! Sample strings: by format, by pattern, or by what the field's name suggests.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// Patterns can ask for any length, so generation stops here.
const MAX_BYTES: usize = 20_000;
/// Starts the names of the groups that stand in for lookaround.
const SKIPPED: &str = "lookaround";

const WORDS: &[&str] = &[
    "harbour", "maple", "signal", "orbit", "lantern", "meadow", "copper", "summit", "willow",
    "delta",
];
const NAMES: &[&str] = &["Sample Name", "Example Name", "Test Name"];
const SENTENCES: &[&str] = &[
    "The parcel arrived two days late.",
    "Everything needed is in the first paragraph.",
    "A second look confirmed the figures.",
    "No further action is needed for now.",
];
/// The first entry with a word that the name contains is used.
const BY_NAME: &[(&[&str], &[&str])] = &[
    (
        &["city", "location"],
        &["Lyon", "Osaka", "Porto", "Nairobi", "Quebec"],
    ),
    (
        &["country"],
        &["France", "Japan", "Portugal", "Kenya", "Canada"],
    ),
    (
        &["street", "address"],
        &["12 Mill Lane", "48 Harbour Road", "7 Station Square"],
    ),
    (&["currency"], &["EUR", "USD", "JPY"]),
    (&["phone"], &["+1 202 555 0143", "+44 20 7946 0958"]),
    (
        &["title", "subject", "head"],
        &["Late delivery", "Quarterly review", "A quiet morning"],
    ),
    (
        &[
            "summary", "descri", "reason", "text", "comment", "message", "note", "explan",
            "answer", "body",
        ],
        SENTENCES,
    ),
    (&["author", "customer", "person", "owner", "name"], NAMES),
];

fn pick(choices: &[&'static str], rng: &mut Rng) -> &'static str {
    choices[rng.usize(..choices.len())]
}

pub fn formatted(format: &str, rng: &mut Rng) -> Option<String> {
    let date = format!("2026-{:02}-{:02}", rng.u8(1..=12), rng.u8(1..=28));
    let time = format!("{:02}:{:02}:00Z", rng.u8(..24), rng.u8(..60));
    let word = pick(WORDS, rng);
    Some(match format {
        "date" => date,
        "time" => time,
        "date-time" => format!("{date}T{time}"),
        "duration" => format!("PT{}M", rng.u8(1..60)),
        "email" | "idn-email" => format!("{word}@example.com"),
        "hostname" | "idn-hostname" => format!("{word}.example.com"),
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
            format!("https://example.com/{word}")
        }
        "ipv4" => format!("192.0.2.{}", rng.u8(1..255)),
        "ipv6" => format!("2001:db8::{:x}", rng.u16(1..)),
        "uuid" => matching(
            "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
            0,
            rng,
        )?,
        "json-pointer" => format!("/{word}"),
        "relative-json-pointer" => format!("0/{word}"),
        "regex" => format!("^{word}$"),
        _ => return None,
    })
}

pub fn named(name: &str, shortest: usize, longest: usize, rng: &mut Rng) -> String {
    let name = name.to_lowercase();
    let format = ["email", "url", "uuid", "date"]
        .into_iter()
        .find(|format| name.ends_with(format));
    let choices = BY_NAME
        .iter()
        .find(|(words, _)| words.iter().any(|word| name.contains(word)));
    let mut text = match format.and_then(|format| formatted(format, rng)) {
        Some(text) => text,
        None if name == "id" || name.ends_with("_id") => {
            format!("{}-{}", rng.uppercase(), rng.u16(1000..10_000))
        }
        None => pick(choices.map_or(WORDS, |entry| entry.1), rng).to_owned(),
    };
    while text.len() < shortest {
        text.extend([" ", pick(WORDS, rng)]);
    }
    text.chars().take(longest).collect()
}

/// A string that `pattern` probably matches. Open repeats are drawn out by up to `stretch`.
pub fn matching(pattern: &str, stretch: usize, rng: &mut Rng) -> Option<String> {
    let mut text = String::new();
    write(
        &regex_syntax::parse(&without_lookaround(pattern)).ok()?,
        stretch,
        rng,
        &mut text,
        &mut (MAX_BYTES * 2),
    )?;
    Some(text)
}

/// Lookaround cannot be generated, but most strings pass it, and the validator has the last word.
fn without_lookaround(pattern: &str) -> String {
    let rename = |(index, piece): (usize, &str)| match ["=", "!", "<=", "<!"]
        .iter()
        .find_map(|kind| piece.strip_prefix(kind))
    {
        _ if index == 0 => piece.to_owned(),
        Some(rest) => format!("(?<{SKIPPED}{index}>{rest}"),
        None => format!("(?{piece}"),
    };
    pattern.split("(?").enumerate().map(rename).collect()
}

fn write(
    hir: &Hir,
    stretch: usize,
    rng: &mut Rng,
    text: &mut String,
    steps: &mut usize,
) -> Option<()> {
    if text.len() >= MAX_BYTES {
        return None;
    }
    *steps = steps.checked_sub(1)?;
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Class(Class::Unicode(class)) => {
            let ascii = class
                .iter()
                .take_while(|range| range.start() <= '~')
                .flat_map(|range| range.start().max(' ')..=range.end().min('~'));
            let (plain, other): (Vec<char>, Vec<char>) =
                ascii.partition(char::is_ascii_alphanumeric);
            text.push(
                rng.choice(plain)
                    .or_else(|| rng.choice(other))
                    .or(class.iter().next().map(|range| range.start()))?,
            );
        }
        HirKind::Repetition(repeat) => {
            let fewest = repeat.min as usize;
            let most = repeat.max.map_or(usize::MAX, |most| most as usize);
            for _ in 0..(fewest.max(stretch) + rng.usize(..4)).min(most) {
                write(&repeat.sub, 0, rng, text, steps)?;
            }
        }
        HirKind::Capture(group)
            if group
                .name
                .as_deref()
                .is_some_and(|name| name.starts_with(SKIPPED)) => {}
        HirKind::Capture(group) => write(&group.sub, stretch, rng, text, steps)?,
        HirKind::Concat(parts) => parts
            .iter()
            .try_for_each(|part| write(part, stretch, rng, text, steps))?,
        HirKind::Alternation(choices) => write(rng.choice(choices)?, stretch, rng, text, steps)?,
    }
    Some(())
}
