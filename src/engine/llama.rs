//! The Llama forward pass, with a memory of earlier tokens that can be cut back to any prefix.

use rayon::prelude::*;

use super::config::Shape;
use super::math::{self, Inputs, Matrix, Memory};
use super::packed::{Section, Sections};

struct Layer {
    attention_norm: Section<f32>,
    query_key_value: Matrix,
    attention_out: Matrix,
    mlp_norm: Section<f32>,
    gate_up: Matrix,
    down: Matrix,
    /// One for each key-value head.
    memories: Vec<Memory>,
}

pub struct Llama {
    shape: Shape,
    embedding: Matrix,
    layers: Vec<Layer>,
    norm: Section<f32>,
    /// None when the embedding serves as the head.
    head: Option<Matrix>,
    /// The tokens that the memories hold.
    seen: Vec<u32>,
}

/// A token's values after the last layer.
pub type State = Vec<f32>;

impl Llama {
    /// Takes the sections in the order in which the converter wrote them.
    pub fn read(shape: &Shape, mut sections: Sections) -> Option<Self> {
        let &Shape {
            hidden,
            intermediate,
            vocabulary,
            ..
        } = shape;
        let matrix = |sections: &mut Sections, rows, columns| {
            Matrix::new(rows, columns, |tiles| sections.take(tiles))
        };
        let embedding = matrix(&mut sections, vocabulary, hidden)?;
        let layers = (0..shape.layers).map(|_| {
            Some(Layer {
                attention_norm: sections.take(hidden)?,
                query_key_value: matrix(
                    &mut sections,
                    shape.query_size() + 2 * shape.key_size(),
                    hidden,
                )?,
                attention_out: matrix(&mut sections, hidden, shape.query_size())?,
                mlp_norm: sections.take(hidden)?,
                gate_up: matrix(&mut sections, 2 * intermediate, hidden)?,
                down: matrix(&mut sections, hidden, intermediate)?,
                memories: (0..shape.kv_heads)
                    .map(|_| Memory::new(shape.head_size))
                    .collect(),
            })
        });
        let layers = layers.collect::<Option<_>>()?;
        let norm = sections.take(hidden)?;
        let head = if shape.tied {
            None
        } else {
            Some(matrix(&mut sections, vocabulary, hidden)?)
        };
        Some(Self {
            shape: shape.clone(),
            embedding,
            layers,
            norm,
            head,
            seen: Vec::new(),
        })
    }

    /// Keeps only what it has seen of the start of `tokens`, and says how many that is.
    pub fn rewind(&mut self, tokens: &[u32]) -> usize {
        let shared = self
            .seen
            .iter()
            .zip(tokens)
            .take_while(|(seen, token)| seen == token)
            .count();
        self.seen.truncate(shared);
        shared
    }

    /// Reads `tokens` after those already seen.
    pub fn forward(&mut self, tokens: &[u32]) -> Vec<State> {
        let shape = &self.shape;
        let start = self.seen.len();
        let embed = |token: &u32| {
            self.embedding
                .row(*token as usize)
                .take(shape.hidden)
                .collect()
        };
        let mut states: Vec<State> = tokens.iter().map(embed).collect();
        let angles = |position| {
            shape
                .frequencies
                .iter()
                .map(|each| (position as f32 * each).sin_cos())
                .collect()
        };
        let angles: Vec<Vec<_>> = (start..start + tokens.len()).map(angles).collect();
        for layer in &mut self.layers {
            layer.attend(shape, start, &angles, &mut states);
            layer.feed_forward(shape, &mut states);
        }
        self.seen.extend(tokens);
        states
    }

    /// Each state's scores for the next token, computed only in the `wanted` bands of the vocabulary.
    pub fn logits(
        &self,
        states: &[&State],
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Vec<Vec<f32>> {
        let inputs = normalized(&self.shape, states.par_iter().copied(), &self.norm);
        let products = self
            .head
            .as_ref()
            .unwrap_or(&self.embedding)
            .multiply_bands(&inputs, wanted);
        let mut logits: Vec<_> = (0..states.len()).map(|token| products.of(token)).collect();
        for logits in &mut logits {
            logits.truncate(self.shape.vocabulary);
        }
        logits
    }
}

impl Layer {
    fn attend(
        &mut self,
        shape: &Shape,
        start: usize,
        angles: &[Vec<(f32, f32)>],
        states: &mut [State],
    ) {
        let (size, query_size, key_size) = (shape.head_size, shape.query_size(), shape.key_size());
        let products = self.query_key_value.multiply(&normalized(
            shape,
            states.par_iter(),
            &self.attention_norm,
        ));
        let projected = angles
            .par_iter()
            .enumerate()
            .with_min_len(4)
            .map(|(token, angles)| {
                let mut values = products.of(token);
                math::rotate(&mut values[..query_size + key_size], angles);
                values
            });
        let projected: Vec<_> = projected.collect();

        // By key-value head, then token: a head's memory stays in one core's cache while it is used.
        let group_size = query_size / shape.kv_heads;
        let mut attended = vec![0.0; states.len() * query_size];
        let heads = self
            .memories
            .par_iter_mut()
            .zip(attended.par_chunks_mut(states.len() * group_size));
        heads.enumerate().for_each(|(head, (memory, attended))| {
            for (token, values) in projected.iter().enumerate() {
                let key = &values[query_size + head * size..];
                memory.store(start + token, &key[..size], &key[key_size..][..size]);
            }
            let tokens = attended
                .par_chunks_mut(group_size)
                .zip(&projected)
                .enumerate()
                .with_min_len(4);
            tokens.for_each(|(token, (outputs, values))| {
                memory.attend(
                    &values[head * group_size..][..group_size],
                    start + token + 1,
                    outputs,
                );
            });
        });

        let inputs = Inputs::new(
            (0..states.len()).into_par_iter(),
            query_size,
            |token, values| {
                let groups = attended
                    .chunks(group_size)
                    .skip(token)
                    .step_by(states.len());
                for (values, group) in values.chunks_mut(group_size).zip(groups) {
                    values.copy_from_slice(group);
                }
            },
        );
        self.attention_out.multiply(&inputs).add_to(states);
    }

    fn feed_forward(&self, shape: &Shape, states: &mut [State]) {
        let products = self
            .gate_up
            .multiply(&normalized(shape, states.par_iter(), &self.mlp_norm));
        let inputs = Inputs::new(
            (0..states.len()).into_par_iter(),
            shape.intermediate,
            |token, output| {
                let products = products.of(token);
                let (gates, values) = products.split_at(shape.intermediate);
                math::gate(gates, values, output);
            },
        );
        self.down.multiply(&inputs).add_to(states);
    }
}

fn normalized<'a>(
    shape: &Shape,
    states: impl IndexedParallelIterator<Item = &'a State>,
    weights: &[f32],
) -> Inputs {
    Inputs::new(states, shape.hidden, |state, output| {
        math::normalize(state, weights, shape.norm_epsilon, output)
    })
}
