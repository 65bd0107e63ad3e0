//! Takes the body out of a curl command. Its URL and headers, and so its key, are never read.

use super::python;
use crate::schema::text::{Document, Syntax};

pub fn is_command(text: &str) -> bool {
    let mut lines = text
        .lines()
        .map(str::trim_start)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let first_word = lines
        .next()
        .and_then(|line| line.trim_start_matches("$ ").split_whitespace().next());
    matches!(first_word, Some("curl" | "curl.exe"))
}

/// Where the body seems to start, past the URL and the headers.
pub fn body_start(command: &str) -> usize {
    let opens_json = |at: &usize| command[at + 1..].trim_start().starts_with(['"', '\\']);
    command
        .match_indices('{')
        .map(|(at, _)| at)
        .find(opens_json)
        .unwrap_or(0)
}

/// The body's text, and its parse.
pub fn body(command: &str) -> Option<(String, Document)> {
    let command = command.replace("\r\n", "\n");
    let object = |text: &str| {
        Document::parse(text, Syntax::Relaxed)
            .ok()
            .filter(|body| body.value.is_object())
            .map(|body| (text.to_owned(), body))
    };
    let here_document = || {
        let (_, rest) = command.split_once("<<")?;
        object(rest.get(rest.find('\n')?..=rest.rfind('}')?)?)
    };
    let dollar_quoted = || {
        let (_, rest) = command.split_once(" $'{")?;
        object(&python::string(&mut format!("'{{{rest}").as_str(), false)?)
    };
    let argument = || {
        let words = shlex::split(&command)?;
        let flags = ["--data-raw", "--data-binary", "--data", "--json", "-d"];
        words.iter().enumerate().find_map(|(index, word)| {
            let attached = flags
                .iter()
                .find_map(|flag| word.strip_prefix(flag))?
                .trim_start_matches('=');
            object(if attached.is_empty() {
                words.get(index + 1)?
            } else {
                attached
            })
        })
    };
    argument().or_else(dollar_quoted).or_else(here_document)
}
