//! Turns messages into tokens with the model's own chat template.
//! Only the template can produce a special token: in a message, `<|im_end|>` is plain text.

use std::collections::HashMap;

use llguidance::toktrie::TokEnv;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};
use toktrie_hf_tokenizers::ByteTokenizer;

use super::config::{Manifest, unsupported};
use super::{Error, Turn};

/// Surrounds the number that stands in for a message while the template runs. It is a noncharacter.
const MARK: char = '\u{FDD0}';

pub struct Prompter {
    pub vocabulary: TokEnv,
    pub context: usize,
    templates: Environment<'static>,
    specials: HashMap<String, u32>,
}

impl Prompter {
    pub fn new(tokenizer: &[u8], Manifest { shape, chat }: &Manifest) -> Result<Self, Error> {
        let unusable = |error: &dyn std::fmt::Display| {
            unsupported(format!("its tokenizer is unusable: {error}"))
        };
        let mut tokenizer =
            ByteTokenizer::from_json_bytes(tokenizer).map_err(|error| unusable(&error))?;
        let inner = &mut tokenizer.hf_tokenizer;
        inner
            .with_padding(None)
            .with_truncation(None)
            .map_err(|error| unusable(&error))?;
        inner.set_encode_special_tokens(true);
        let specials = inner
            .get_added_tokens_decoder()
            .into_iter()
            .filter(|(_, token)| token.special);
        let specials = specials.map(|(id, token)| (token.content, id)).collect();

        let ends = inner
            .token_to_id(&chat.eos_token)
            .into_iter()
            .chain(chat.end_ids.iter().copied());
        let info = tokenizer.tokrx_info();
        let mut ends: Vec<_> = ends
            .chain(info.tok_end_of_turn)
            .filter(|id| *id < info.vocab_size)
            .collect();
        ends.sort_unstable();
        ends.dedup();
        if ends.is_empty() {
            return Err(unsupported("it names no end-of-turn token"));
        }
        tokenizer.set_eos_tokens(&ends);
        let vocabulary = tokenizer
            .into_tok_env(Some(shape.vocabulary))
            .map_err(|error| unusable(&error))?;

        let mut templates = Environment::new();
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build();
        templates.set_syntax(syntax.expect("the delimiters are the default ones"));
        templates.set_fuel(Some(10_000_000));
        templates.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        templates.add_global("bos_token", chat.bos_token.clone());
        templates.add_global("eos_token", chat.eos_token.clone());
        templates.add_function("raise_exception", |message: String| {
            Err::<Value, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        templates.add_function("strftime_now", |format: String| {
            jiff::fmt::strtime::format(
                format,
                &jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()),
            )
            .map_err(|error| minijinja::Error::new(ErrorKind::InvalidOperation, error.to_string()))
        });
        // The grammar leaves no room for thinking before the answer.
        templates.add_global("enable_thinking", false);
        // Transformers' own tag, which marks what a model is trained on, and writes nothing.
        let template = chat
            .template
            .replace("{% generation %}", "{% if true %}")
            .replace("{% endgeneration %}", "{% endif %}");
        let added = templates.add_template_owned("chat", template);
        added.map_err(|error| unsupported(format!("its chat template is unusable: {error}")))?;
        Ok(Self {
            vocabulary,
            context: shape.context,
            templates,
            specials,
        })
    }

    /// The prompt's tokens, which leave room in the context for at least one more.
    pub fn encode(&self, turns: &[Turn]) -> Result<Vec<u32>, Error> {
        let too_long = Error::TooLong {
            context: self.context,
        };
        let bytes: usize = turns.iter().map(|turn| turn.content.len().max(1)).sum();
        if bytes / self.vocabulary.tok_trie().max_token_len().max(1) > self.context {
            return Err(too_long);
        }
        let rendered = self
            .render(turns)
            .map_err(|error| Error::Template(error.to_string()))?;
        let mut tokens = Vec::new();
        let mut text = String::new();
        for (index, piece) in rendered.split(MARK).enumerate() {
            if index % 2 == 1 {
                text.extend(
                    piece
                        .parse()
                        .ok()
                        .and_then(|turn: usize| Some(turns.get(turn)?.content.trim())),
                );
                continue;
            }
            let mut rest = piece;
            while let Some((before, special, after)) = self.split_at_special(rest) {
                tokens.extend(
                    self.vocabulary
                        .tokenize(&(std::mem::take(&mut text) + before)),
                );
                tokens.push(special);
                rest = after;
            }
            text.push_str(rest);
        }
        tokens.extend(self.vocabulary.tokenize(&text));
        match tokens.len() {
            0 => Err(Error::Template("it made an empty prompt".to_owned())),
            length if length >= self.context => Err(too_long),
            _ => Ok(tokens),
        }
    }

    fn render(&self, turns: &[Turn]) -> Result<String, minijinja::Error> {
        let messages = turns
            .iter()
            .enumerate()
            .map(|(index, Turn { role, content })| {
                // The space around a message stays outside its stand-in, for templates that trim it.
                let content = match content.trim() {
                    "" => content.clone(),
                    core => content.replacen(core, &format!("{MARK}{index}{MARK}"), 1),
                };
                context! { role => *role, content => content }
            });
        let messages: Vec<_> = messages.collect();
        self.templates
            .get_template("chat")?
            .render(context! { messages => messages, add_generation_prompt => true })
    }

    /// Splits at the first special token, taking the longest where several start together.
    fn split_at_special<'a>(&self, text: &'a str) -> Option<(&'a str, u32, &'a str)> {
        let named = self.specials.iter().filter(|(name, _)| !name.is_empty());
        let found = named.filter_map(|(name, id)| Some((text.find(name)?, name.len(), *id)));
        let (start, length, id) =
            found.min_by_key(|(start, length, _)| (*start, std::cmp::Reverse(*length)))?;
        Some((&text[..start], id, &text[start + length..]))
    }
}
