//! The Llama forward pass, over the next tokens of several sequences at once.

use rayon::prelude::*;

use super::config::Shape;
use super::math::{self, Inputs, Matrix};
use super::memory::Memory;
use super::packed::{Section, Sections};

struct Layer {
    attention_norm: Section<f32>,
    query_key_value: Matrix,
    attention_out: Matrix,
    mlp_norm: Section<f32>,
    gate_up: Matrix,
    down: Matrix,
}

pub struct Llama {
    shape: Shape,
    embedding: Matrix,
    layers: Vec<Layer>,
    norm: Section<f32>,
    /// None when the embedding serves as the head.
    head: Option<Matrix>,
}

/// A token's values after the last layer.
pub type State = Vec<f32>;

/// Where a token of a pass stands.
struct Place {
    sequence: usize,
    position: usize,
    angles: Vec<(f32, f32)>,
}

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
        })
    }

    /// Has each memory read its tokens after those that it has seen. Gives every token's state, in order.
    pub fn forward(&self, readings: &mut [(&mut Memory, &[u32])]) -> Vec<State> {
        let shape = &self.shape;
        let mut places = Vec::new();
        for (sequence, (memory, tokens)) in readings.iter_mut().enumerate() {
            let start = memory.extend(shape, tokens);
            places.extend((start..start + tokens.len()).map(|position| {
                Place {
                    sequence,
                    position,
                    angles: shape
                        .frequencies
                        .iter()
                        .map(|each| (position as f32 * each).sin_cos())
                        .collect(),
                }
            }));
        }
        let embed = |token: &u32| {
            self.embedding
                .row(*token as usize)
                .take(shape.hidden)
                .collect()
        };
        let mut states: Vec<State> = readings
            .iter()
            .flat_map(|(_, tokens)| *tokens)
            .map(embed)
            .collect();
        let mut memories: Vec<&mut Memory> = readings
            .iter_mut()
            .map(|(memory, _)| &mut **memory)
            .collect();
        for (index, layer) in self.layers.iter().enumerate() {
            layer.attend(shape, index, &mut memories, &places, &mut states);
            layer.feed_forward(shape, &mut states);
        }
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
        let mut logits: Vec<_> = (0..states.len())
            .into_par_iter()
            .map(|token| products.of(token))
            .collect();
        for logits in &mut logits {
            logits.truncate(self.shape.vocabulary);
        }
        logits
    }
}

impl Layer {
    fn attend(
        &self,
        shape: &Shape,
        layer: usize,
        memories: &mut [&mut Memory],
        places: &[Place],
        states: &mut [State],
    ) {
        let (query_size, key_size) = (shape.query_size(), shape.key_size());
        let products = self.query_key_value.multiply(&normalized(
            shape,
            states.par_iter(),
            &self.attention_norm,
        ));
        let projected = places
            .par_iter()
            .enumerate()
            .with_min_len(4)
            .map(|(token, place)| {
                let mut values = products.of(token);
                if !shape.unrotated_layers.contains(&layer) {
                    math::rotate(&mut values[..query_size + key_size], &place.angles);
                }
                values
            });
        let projected: Vec<_> = projected.collect();
        memories
            .par_iter_mut()
            .enumerate()
            .for_each(|(sequence, memory)| {
                for (place, values) in places
                    .iter()
                    .zip(&projected)
                    .filter(|(place, _)| place.sequence == sequence)
                {
                    let (keys, values) = values[query_size..].split_at(key_size);
                    memory.store(shape, layer, place.position, keys, &values[..key_size]);
                }
            });

        // By key-value head, then token: a head's memory stays in one core's cache while it is used.
        let group_size = query_size / shape.kv_heads;
        let mut attended = vec![0.0; states.len() * query_size];
        attended
            .par_chunks_mut(states.len() * group_size)
            .enumerate()
            .for_each(|(head, attended)| {
                let runs: Vec<_> = memories
                    .iter()
                    .map(|memory| memory.runs(shape, layer, head))
                    .collect();
                let tokens = attended
                    .par_chunks_mut(group_size)
                    .zip(&projected)
                    .zip(places)
                    .with_max_len(4);
                tokens.for_each(|((outputs, values), place)| {
                    let queries = &values[head * group_size..][..group_size];
                    math::attend(
                        &runs[place.sequence],
                        shape.head_size,
                        queries,
                        place.position + 1,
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
