//! What the network remembers of one sequence of tokens. Sequences that start alike share those pages.

use std::sync::Arc;

use bytemuck::Zeroable;

use super::config::Shape;
use super::math::{self, Line, RUN};

/// One run of positions, for each layer and then each key-value head.
type Page = Vec<Line>;

#[derive(Clone, Default)]
pub struct Memory {
    pages: Vec<Arc<Page>>,
    /// The tokens that the pages hold.
    seen: Vec<u32>,
}

pub fn shared_start(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

impl Memory {
    pub fn seen(&self) -> &[u32] {
        &self.seen
    }

    /// Keeps only what it has seen of the start of `tokens`, and says how many that is.
    pub fn rewind(&mut self, tokens: &[u32]) -> usize {
        let shared = shared_start(&self.seen, tokens);
        self.seen.truncate(shared);
        self.pages.truncate(shared.div_ceil(RUN));
        shared
    }

    /// Makes room for `tokens`, whose keys and values every layer then has to store. Gives the first one's position.
    pub fn extend(&mut self, shape: &Shape, tokens: &[u32]) -> usize {
        let start = self.seen.len();
        self.seen.extend(tokens);
        let lines = shape.layers * shape.kv_heads * math::lines_in_run(shape.head_size);
        self.pages.resize_with(self.seen.len().div_ceil(RUN), || {
            Arc::new(vec![Line::zeroed(); lines])
        });
        start
    }

    /// `keys` and `values` are of every head. A shared page is copied first.
    pub fn store(
        &mut self,
        shape: &Shape,
        layer: usize,
        position: usize,
        keys: &[f32],
        values: &[f32],
    ) {
        let runs = Arc::make_mut(&mut self.pages[position / RUN])
            .chunks_mut(math::lines_in_run(shape.head_size));
        let heads = keys
            .chunks(shape.head_size)
            .zip(values.chunks(shape.head_size));
        for (run, (key, value)) in runs.skip(layer * shape.kv_heads).zip(heads) {
            math::remember(run, position % RUN, key, value);
        }
    }

    pub fn runs(&self, shape: &Shape, layer: usize, head: usize) -> Vec<&[Line]> {
        let lines = math::lines_in_run(shape.head_size);
        self.pages
            .iter()
            .map(|page| &page[(layer * shape.kv_heads + head) * lines..][..lines])
            .collect()
    }

    /// The same for pages that are shared.
    pub fn page_addresses(&self) -> impl Iterator<Item = usize> {
        self.pages.iter().map(|page| Arc::as_ptr(page).addr())
    }
}
