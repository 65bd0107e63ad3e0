//! Writing a changed value back into its text.

use fastrand::Rng;
use schemalab::schema::patch;
use schemalab::schema::text::{self, Document, Syntax};
use serde_json::{Map, Value, json};

/// Writes random JSON with random spacing, repeated keys, trailing commas and numbered comments.
struct Writer {
    rng: Rng,
    text: String,
    comments: usize,
}

impl Writer {
    fn token(&mut self, token: &str) {
        self.text += token;
        let number = self.comments;
        let gap = match self.rng.u8(..14) {
            0 => format!(" // <{number}> a, \"b\": /* c\n"),
            1 => format!("/* <{number}> // */"),
            2 => format!(" /* <{number}>\n more, */ "),
            3 => format!("\n  // <{number}> */\r\n  "),
            4..=6 => "\n  ".to_owned(),
            7..=9 => " ".to_owned(),
            _ => String::new(),
        };
        self.comments += usize::from(gap.contains('<'));
        self.text += &gap;
    }

    fn value(&mut self, depth: u8) {
        let kind = self.rng.u8(..if depth == 0 { 3 } else { 9 });
        if kind < 3 {
            return self.token(["1.50", "\"// é\"", "null"][usize::from(kind)]);
        }
        let is_object = kind > 4;
        self.token(if is_object { "{" } else { "[" });
        for left in (0..self.rng.u8(..4)).rev() {
            if is_object {
                let key = format!("\"{}\"", self.rng.char('a'..='f'));
                self.token(&key);
                self.token(":");
            }
            self.value(depth - 1);
            if left > 0 || self.rng.u8(..4) == 0 {
                self.token(",");
            }
        }
        self.token(if is_object { "}" } else { "]" });
    }
}

fn mutated(value: &Value, rng: &mut Rng) -> Value {
    match (rng.u8(..12), value) {
        (0, _) => json!({ "wrapped": [value] }),
        (1, _) => json!("new"),
        (2, _) => json!({}),
        (_, Value::Array(items)) => {
            let kept: Vec<&Value> = items.iter().filter(|_| rng.u8(..5) > 0).collect();
            kept.into_iter().map(|item| mutated(item, rng)).collect()
        }
        (_, Value::Object(members)) => {
            let mut changed = Map::new();
            for (key, member) in members {
                match rng.u8(..8) {
                    0 => None,
                    1 => changed.insert(key.to_uppercase(), member.clone()),
                    2 => changed.shift_insert(0, key.clone(), member.clone()),
                    _ => changed.insert(key.clone(), mutated(member, rng)),
                };
            }
            changed.into()
        }
        _ => value.clone(),
    }
}

#[test]
fn the_text_parses_to_the_value_and_keeps_every_comment_once() {
    for seed in 0..3000 {
        let mut writer = Writer {
            rng: Rng::with_seed(seed),
            text: String::new(),
            comments: 0,
        };
        writer.token("");
        writer.value(3);
        let Writer {
            mut rng,
            text,
            comments,
        } = writer;
        let document = Document::parse(&text, Syntax::Relaxed).unwrap();
        let value = mutated(&document.value, &mut rng);
        let rewritten = patch::rewrite(&text, &document, &value);
        let context = format!("seed {seed}: {value}\n{text:?}\n{rewritten:?}");
        assert!(
            text::parse_value(&rewritten).is_ok_and(|parsed| patch::identical(&parsed, &value)),
            "{context}"
        );
        assert!(
            (0..comments).all(|number| rewritten.matches(&format!("<{number}>")).count() == 1),
            "{context}"
        );
    }
}

#[test]
fn an_unchanged_value_leaves_the_text_alone() {
    let text = "{ \"a\" :1e2,\r\n\t\"b\":[ ], } // end";
    let document = Document::parse(text, Syntax::Relaxed).unwrap();
    assert_eq!(patch::rewrite(text, &document, &document.value), text);
}
