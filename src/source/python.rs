//! Turns a Python dict literal into JSON, token by token. Nothing is evaluated.

use serde_json::Value;

use crate::schema::print;
use crate::schema::text::parse_value;

pub fn to_json(text: &str) -> Option<String> {
    let (before, _) = text.split_once('{')?;
    let code = before
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty() && !line.starts_with('#'));
    if code.is_some_and(|line| !line.ends_with('=')) {
        return None;
    }
    let (mut rest, mut json) = (&text[before.len()..], String::new());
    // Half-typed JSON must not pass for Python, so something has to be Python's alone.
    let mut is_python = code.is_some();
    while let Some(next) = rest.chars().next() {
        let is_raw = rest.starts_with("r'") || rest.starts_with("r\"");
        if is_raw || next == '\'' || next == '"' {
            is_python |= next != '"';
            rest = &rest[usize::from(is_raw)..];
            let literal = Value::from(string(&mut rest, is_raw)?).to_string();
            // Python joins strings that stand side by side.
            let joins = json.ends_with('"');
            json.truncate(json.len() - usize::from(joins));
            json += &literal[usize::from(joins)..];
            continue;
        }
        let word_end = rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c))
            .unwrap_or(rest.len());
        let end = if next == '#' {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            word_end.max(next.len_utf8())
        };
        let (token, after) = rest.split_at(end);
        let translated = match token {
            "True" => "true",
            "False" => "false",
            "None" => "null",
            "(" => "[",
            ")" => "]",
            _ if next == '#' || next.is_whitespace() => "",
            _ => token,
        };
        is_python |= translated != token && !next.is_whitespace();
        if token == ")" && unwrap_string(&mut json) {
            rest = after;
            continue;
        }
        json += &translated.replace('_', "");
        rest = after;
    }
    if !is_python {
        return None;
    }
    Some(print::pretty(&parse_value(&json).ok()?))
}

/// Parentheses around one string, with no comma, are no tuple. Drops the bracket opened for them.
fn unwrap_string(json: &mut String) -> bool {
    let opening = json
        .rmatch_indices("[\"")
        .map(|(at, _)| at)
        .take(4)
        .find(|at| serde_json::from_str::<String>(&json[at + 1..]).is_ok());
    opening.map(|at| json.remove(at)).is_some()
}

/// Reads the quoted string that `rest` starts with. The escapes are also those of a shell's `$'…'`.
pub fn string(rest: &mut &str, is_raw: bool) -> Option<String> {
    let quote = ["'''", "\"\"\"", "'", "\""]
        .into_iter()
        .find(|quote| rest.starts_with(quote))?;
    let mut chars = rest[quote.len()..].chars();
    let mut text = String::new();
    while !chars.as_str().starts_with(quote) {
        let next = chars.next()?;
        if next != '\\' {
            text.push(next);
            continue;
        }
        match chars.next()? {
            escaped if is_raw => text.extend(['\\', escaped]),
            '\n' => {}
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            escaped @ ('\\' | '\'' | '"') => text.push(escaped),
            escaped @ ('x' | 'u' | 'U') => {
                let count = match escaped {
                    'x' => 2,
                    'u' => 4,
                    _ => 8,
                };
                let digits: String = chars.by_ref().take(count).collect();
                text.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
            }
            other => text.extend(['\\', other]),
        }
    }
    *rest = &chars.as_str()[quote.len()..];
    Some(text)
}
