//! Compiles schemas with llguidance, and asks it what may come next in an answer.

use std::collections::VecDeque;
use std::fmt::Display;

use llguidance::toktrie::{SimpleVob, TokEnv, TokTrie};
use llguidance::{Matcher, ParserFactory};

use super::Error;
use super::config::unsupported;
use super::math::SIDE;
use crate::schema::{Schema, lint};

const KEPT: usize = 32;
/// Enough for any 64-bit integer, and more than a float can hold.
const MOST_DIGITS: usize = 20;

/// The latest schemas' grammars, by schema hash, oldest first.
pub struct Grammars {
    factory: ParserFactory,
    compiled: VecDeque<(String, Matcher)>,
}

impl Grammars {
    pub fn new(vocabulary: &TokEnv) -> Result<Self, Error> {
        let mut factory = ParserFactory::new_simple(vocabulary)
            .map_err(|error| unsupported(error.to_string()))?;
        factory.quiet().limits_mut().verbose_errors = false;
        Ok(Self {
            factory,
            compiled: VecDeque::new(),
        })
    }

    pub fn has(&self, schema: &Schema) -> bool {
        self.compiled.iter().any(|(hash, _)| hash == schema.hash())
    }

    pub fn guide(&mut self, schema: &Schema) -> Result<Guide, Error> {
        let known = self
            .compiled
            .iter()
            .position(|(hash, _)| hash == schema.hash());
        let matcher = match known.and_then(|index| self.compiled.remove(index)) {
            Some((_, matcher)) => matcher,
            None => {
                lint::check_grammar_size(schema.value()).map_err(refused)?;
                Matcher::new(Ok(self
                    .factory
                    .create_parser(lint::grammar(schema.value()))
                    .map_err(refused)?))
            }
        };
        if self.compiled.len() == KEPT {
            self.compiled.pop_front();
        }
        self.compiled
            .push_back((schema.hash().to_owned(), matcher.clone()));
        Ok(Guide(Some(matcher)))
    }

    pub fn clear(&mut self) {
        self.compiled.clear();
    }
}

/// The tokens that may come at one position.
pub enum Allowed {
    Any,
    Among(SimpleVob),
    Only(u32),
}

impl Allowed {
    pub fn has(&self, token: u32) -> bool {
        match self {
            Self::Any => true,
            Self::Among(mask) => mask.is_allowed(token),
            Self::Only(only) => *only == token,
        }
    }

    /// Whether it has any token in that band of the vocabulary.
    pub fn touches(&self, band: usize) -> bool {
        const { assert!(SIDE == u32::BITS as usize, "a band is one word of a mask") };
        match self {
            Self::Any => true,
            Self::Among(mask) => mask.as_slice()[band] != 0,
            Self::Only(only) => *only as usize / SIDE == band,
        }
    }

    /// Whether it has so few tokens that scoring only those saves most of the work.
    pub fn is_narrow(&self) -> bool {
        match self {
            Self::Any => false,
            Self::Among(mask) => mask.num_set() < mask.as_slice().len() / 4,
            Self::Only(_) => true,
        }
    }

    /// Blocks digits once a number in `answer` has too many, unless the schema needs more.
    /// A small model that starts on zeros would otherwise go on until the output limit.
    pub fn end_long_number(&mut self, trie: &TokTrie, answer: &[u32]) {
        let Self::Among(mask) = self else { return };
        let backwards = answer
            .iter()
            .rev()
            .flat_map(|token| trie.token(*token).iter().rev());
        if backwards
            .take_while(|byte| byte.is_ascii_digit())
            .nth(MOST_DIGITS - 1)
            .is_none()
            || ends_in_string(&trie.decode(answer))
        {
            return;
        }
        let mut others = mask.clone();
        for token in mask
            .iter()
            .filter(|token| trie.token(*token).first().is_some_and(u8::is_ascii_digit))
        {
            others.disallow_token(token);
        }
        if !others.is_zero() {
            *mask = others;
        }
    }

    pub fn forced(&self) -> Option<u32> {
        if let Self::Only(token) = self {
            Some(*token)
        } else {
            None
        }
    }
}

/// One answer's place in its grammar, if it has one.
pub struct Guide(Option<Matcher>);

impl Guide {
    pub fn free() -> Self {
        Self(None)
    }

    pub fn is_complete(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|matcher| matcher.is_stopped() && !matcher.is_error())
    }

    /// The tokens that must come next.
    pub fn forced(&mut self) -> Vec<u32> {
        self.0
            .as_mut()
            .map(Matcher::compute_ff_tokens)
            .unwrap_or_default()
    }

    pub fn allowed(&mut self) -> Result<Allowed, Error> {
        self.0.as_mut().map_or(Ok(Allowed::Any), |matcher| {
            matcher.compute_mask().map(Allowed::Among).map_err(refused)
        })
    }

    pub fn advance(&mut self, tokens: &[u32]) -> Result<(), Error> {
        self.0.as_mut().map_or(Ok(()), |matcher| {
            matcher.consume_tokens(tokens).map_err(refused)
        })
    }

    pub fn retreat(&mut self, tokens: usize) -> Result<(), Error> {
        let Some(matcher) = &mut self.0 else {
            return Ok(());
        };
        matcher.rollback(tokens).map_err(refused)?;
        // llguidance keeps its last mask by position, and would reuse it on the other branch.
        matcher.invalidate_bias_cache();
        Ok(())
    }
}

fn refused(error: impl Display) -> Error {
    Error::Grammar(
        error
            .to_string()
            .trim_end_matches("\n<non-verbose/>")
            .to_owned(),
    )
}

fn ends_in_string(json: &[u8]) -> bool {
    let (mut inside, mut escaped) = (false, false);
    for byte in json {
        inside ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
    }
    inside
}
