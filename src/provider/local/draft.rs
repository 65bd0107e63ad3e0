//! Guesses the model's next token without running it. Answers mostly repeat words of the prompt.

use llguidance::toktrie::TokTrie;

use super::grammar::Allowed;

#[derive(Clone, Copy)]
pub struct Guess {
    pub token: u32,
    /// Roughly how often a guess of this kind is right.
    pub chance: f32,
}

pub struct Drafter<'a> {
    trie: &'a TokTrie,
}

impl<'a> Drafter<'a> {
    pub fn new(trie: &'a TokTrie) -> Self {
        Self { trie }
    }

    /// What followed the longest earlier occurrence of the end of `tokens`.
    pub fn guess(&self, tokens: &[u32], allowed: &Allowed) -> Option<Guess> {
        let candidates = (1..tokens.len()).filter_map(|next| {
            let pairs = tokens[..next].iter().rev().zip(tokens.iter().rev()).take(4);
            let length = pairs.take_while(|(a, b)| a == b).count();
            let token = tokens[next];
            (length > 0 && allowed.has(token) && !self.trie.eos_tokens().contains(&token))
                .then_some((length, token))
        });
        let (length, token) = candidates.max_by_key(|(length, _)| *length)?;
        Some(Guess { token, chance: [0.4, 0.6, 0.75, 0.85][length - 1] })
    }
}
