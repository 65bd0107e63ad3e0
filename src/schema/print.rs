//! Laying JSON out for people.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::Value;

use super::text::Span;

/// A container of scalars stays on one line up to this width.
const INLINE_WIDTH: usize = 72;

pub fn pretty(value: &Value) -> String {
    format(&value.to_string(), "  ")
}

/// The tokens of `text` with their spans, comments included, up to the first that is broken.
pub(super) fn scan(text: &str) -> Vec<(Token<'_>, Span)> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut tokens = Vec::new();
    while let Ok(Some(token)) = scanner.scan() {
        tokens.push((token, scanner.token_start()..scanner.token_end()));
    }
    tokens
}

pub(super) fn is_comment(token: &Token) -> bool {
    matches!(token, Token::CommentLine(_) | Token::CommentBlock(_))
}

fn opens(token: &Token) -> bool {
    matches!(token, Token::OpenBrace | Token::OpenBracket)
}

fn closes(token: &Token) -> bool {
    matches!(token, Token::CloseBrace | Token::CloseBracket)
}

/// Indents `text` afresh. It keeps comments and every literal digit for digit, and takes unfinished JSON.
pub fn format(text: &str, indent: &str) -> String {
    let tokens = scan(text);
    let mut out = String::with_capacity(text.len() * 2);
    let (mut depth, mut inline, mut break_pending, mut end) = (0_usize, false, false, 0);
    for (index, (token, span)) in tokens.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| &tokens[index].0);
        if closes(token) {
            depth = depth.saturating_sub(1);
            break_pending = !inline;
            if inline && *token == Token::CloseBrace && !previous.is_some_and(opens) {
                out.push(' ');
            }
            inline = false;
        }
        let trails = is_comment(token) && index > 0 && !text[end..span.start].contains('\n');
        if trails {
            out.push_str(if out.ends_with(' ') { "" } else { " " });
        } else if std::mem::take(&mut break_pending) || (is_comment(token) && index > 0) {
            out.truncate(out.trim_end_matches(' ').len());
            out.push('\n');
            out.extend(std::iter::repeat_n(indent, depth));
        }
        out.push_str(&text[span.clone()]);
        end = span.end;
        match token {
            Token::OpenBrace | Token::OpenBracket => {
                let rest = &tokens[index + 1..];
                let empty = rest.first().is_some_and(|(next, _)| closes(next));
                inline = empty || (depth > 0 && fits_inline(rest));
                break_pending = !inline;
                depth += 1;
                if inline && !empty && *token == Token::OpenBrace {
                    out.push(' ');
                }
            }
            Token::Comma if !inline => break_pending = true,
            Token::Comma | Token::Colon => out.push(' '),
            Token::CommentLine(_) | Token::CommentBlock(_) => break_pending = true,
            _ => {}
        }
    }
    let unfinished = text[end..].trim_start();
    if break_pending && !unfinished.is_empty() {
        out.push('\n');
        out.extend(std::iter::repeat_n(indent, depth));
    }
    out + unfinished
}

fn fits_inline(rest: &[(Token, Span)]) -> bool {
    let mut width = 0;
    for (token, span) in rest {
        width += span.len() + 1;
        if closes(token) {
            return true;
        } else if opens(token) || is_comment(token) || width > INLINE_WIDTH {
            break;
        }
    }
    false
}

/// The same text as strict JSON: without comments and trailing commas, and otherwise untouched.
pub fn strip_relaxed(text: &str) -> String {
    let tokens = scan(text);
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (index, (token, span)) in tokens.iter().enumerate() {
        let mut following = tokens[index + 1..]
            .iter()
            .filter(|(next, _)| !is_comment(next));
        let trailing =
            *token == Token::Comma && following.next().is_some_and(|(next, _)| closes(next));
        if trailing || is_comment(token) {
            out.push_str(&text[copied..span.start]);
            out.truncate(out.trim_end().len());
            copied = span.end;
        }
    }
    (out + &text[copied..]).trim_start().to_owned()
}
