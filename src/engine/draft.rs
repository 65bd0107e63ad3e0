//! Guesses the model's next token without running it. Answers mostly repeat words of the prompt.
//! Matching is by text, since a word is split into other tokens after a quote than after a space.

use llguidance::toktrie::TokTrie;
use memchr::memmem;

use super::grammar::Allowed;

/// Lengths of the text's ending to look for earlier on, longest first.
const ENDINGS: [usize; 3] = [16, 8, 4];
const OPENERS: [&str; 5] = [" \"", " {\"", " [{\"", " [\"", " "];
const CLOSERS: [&str; 5] = ["\",", "\"}", ",", "},", "}"];
/// With no more tokens than this to choose from, any of them is a fair guess.
const FEW: usize = 24;

// How often each kind of guess is right, roughly, on `tests/bench/engine-tuning.json`.
const OPENS: f32 = 0.9;
const FINISHES_WORD: f32 = 0.85;
const GOES_ON: f32 = 0.75;
const CLOSES: f32 = 0.55;
const CHOOSES: f32 = 0.4;
const ECHOES: f32 = 0.3;

#[derive(Clone, Copy)]
pub struct Guess {
    pub token: u32,
    pub chance: f32,
}

pub struct Drafter<'a> {
    trie: &'a TokTrie,
    /// The prompt and the answer so far, and the same in lower case.
    text: Vec<u8>,
    folded: Vec<u8>,
    /// Where each token starts in them.
    starts: Vec<usize>,
}

impl<'a> Drafter<'a> {
    pub fn new(trie: &'a TokTrie) -> Self {
        Self {
            trie,
            text: Vec::new(),
            folded: Vec::new(),
            starts: Vec::new(),
        }
    }

    /// Forgets all but the first `tokens`, before others take the place of the rest.
    pub fn rewind(&mut self, tokens: usize) {
        if let Some(&end) = self.starts.get(tokens) {
            self.starts.truncate(tokens);
            self.text.truncate(end);
            self.folded.truncate(end);
        }
    }

    pub fn guess(&mut self, tokens: &[u32], allowed: &Allowed) -> Option<Guess> {
        for token in &tokens[self.starts.len()..] {
            let bytes = self.trie.token(*token);
            self.starts.push(self.text.len());
            self.text.extend(bytes);
            self.folded.extend(bytes.to_ascii_lowercase());
        }
        let opens = [b"\":", b"\",", b"},"]
            .iter()
            .any(|ending| self.text.ends_with(*ending));
        let opener = if opens {
            self.first_allowed(&OPENERS, allowed, OPENS)
        } else {
            None
        };
        let guess = opener
            .or_else(|| self.copy(allowed))
            .or_else(|| self.choice(allowed));
        guess.filter(|guess| !self.trie.is_special_token(guess.token))
    }

    /// Goes on as the text did the last time that it read like this, or ends the value where a word ends.
    fn copy(&self, allowed: &Allowed) -> Option<Guess> {
        let recent = &self.folded[self.folded.len().saturating_sub(ENDINGS[0])..];
        let value = recent
            .rsplit(|byte| b"\":".contains(byte))
            .next()?
            .trim_ascii_start();
        if value.is_empty() {
            return None;
        }
        // A short value is matched as the start of a word, since its source is rarely in quotes.
        let word = [b" ", value].concat();
        let endings = ENDINGS
            .iter()
            .map(|length| &value[value.len().saturating_sub(*length)..]);
        let earlier = &self.folded[..self.folded.len() - 1];
        let find =
            |ending: &[u8]| Some((memmem::rfind(earlier, ending)? + ending.len(), ending.len()));
        let (end, matched) = std::iter::once(&word[..]).chain(endings).find_map(find)?;

        let after = &self.text[end..];
        let token = self
            .trie
            .all_prefixes(after)
            .into_iter()
            .rfind(|token| allowed.has(*token));
        let copy = |chance| token.map(|token| Guess { token, chance });
        let guess = match after {
            _ if matched < value.len().min(ENDINGS[1]) => copy(ECHOES),
            [next, ..] | [b'.' | b'-' | b'_', next, ..] if next.is_ascii_alphanumeric() => {
                copy(FINISHES_WORD)
            }
            [b' ', ..] if value.contains(&b' ') => copy(GOES_ON),
            _ => None,
        };
        guess.or_else(|| self.first_allowed(&CLOSERS, allowed, CLOSES))
    }

    /// The longest of a few tokens, since the shorter ones are mostly the starts of it and its like.
    fn choice(&self, allowed: &Allowed) -> Option<Guess> {
        let Allowed::Among(mask) = allowed else {
            return None;
        };
        let few = (mask.num_set() <= FEW).then(|| mask.iter())?;
        let token = few.max_by_key(|token| self.trie.token(*token).len())?;
        (self.trie.token(token).len() > 1).then_some(Guess {
            token,
            chance: CHOOSES,
        })
    }

    fn first_allowed(&self, texts: &[&str], allowed: &Allowed, chance: f32) -> Option<Guess> {
        let mut tokens = texts
            .iter()
            .filter_map(|text| self.trie.token_id(text.as_bytes()));
        tokens
            .find(|token| allowed.has(*token))
            .map(|token| Guess { token, chance })
    }
}
