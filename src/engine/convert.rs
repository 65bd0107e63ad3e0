//! Turns a folder of safetensors into one packed file, quantised to 8 bits.

use std::path::Path;

use half::{bf16, f16};
use memmap2::Mmap;
use rayon::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use tokio_util::sync::CancellationToken;

use super::Error;
use super::config::{self, Manifest, Shape, unsupported};
use super::math::{SIDE, Tile};
use super::packed::Writer;

pub fn convert(folder: &Path, target: &Path, cancel: &CancellationToken) -> Result<(), Error> {
    let manifest = Manifest::read(folder)?;
    let missing = |name: &str| unsupported(format!("{} has no {name}", folder.display()));
    let tokenizer = config::text(folder, config::TOKENIZER_FILE)?
        .ok_or_else(|| missing(config::TOKENIZER_FILE))?;
    let mut maps = Vec::new();
    for name in config::weight_files(folder)? {
        let path = folder.join(&name);
        if !path.exists() {
            return Err(missing(&name));
        }
        // SAFETY: the files are only read, and only for as long as the conversion takes.
        let map = std::fs::File::open(&path).and_then(|file| unsafe { Mmap::map(&file) });
        maps.push(map.map_err(unreadable)?);
    }
    let files = maps
        .iter()
        .map(|map| SafeTensors::deserialize(map).map_err(unreadable));
    let files = files.collect::<Result<_, _>>()?;
    let mut converter = Converter {
        files,
        writer: Writer::create(target)?,
        cancel,
    };
    converter.network(&manifest.shape)?;
    converter.writer.finish(&manifest, &tokenizer)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    unsupported(format!("its weights cannot be read: {cause}"))
}

struct Converter<'a> {
    files: Vec<SafeTensors<'a>>,
    writer: Writer,
    cancel: &'a CancellationToken,
}

impl<'a> Converter<'a> {
    /// Writes the weights in the order in which `Llama::read` takes them.
    fn network(&mut self, shape: &Shape) -> Result<(), Error> {
        let &Shape {
            hidden,
            intermediate,
            vocabulary,
            ..
        } = shape;
        let (query, key) = (shape.query_size(), shape.key_size());
        self.matrix("model.", &[("embed_tokens", vocabulary)], hidden)?;
        for layer in 0..shape.layers {
            let [layer, attention, mlp] =
                ["", "self_attn.", "mlp."].map(|part| format!("model.layers.{layer}.{part}"));
            self.vector(&format!("{layer}input_layernorm"), hidden)?;
            self.matrix(
                &attention,
                &[("q_proj", query), ("k_proj", key), ("v_proj", key)],
                hidden,
            )?;
            self.matrix(&attention, &[("o_proj", hidden)], query)?;
            self.vector(&format!("{layer}post_attention_layernorm"), hidden)?;
            self.matrix(
                &mlp,
                &[("gate_proj", intermediate), ("up_proj", intermediate)],
                hidden,
            )?;
            self.matrix(&mlp, &[("down_proj", hidden)], intermediate)?;
        }
        self.vector("model.norm", hidden)?;
        if !shape.tied {
            self.matrix("", &[("lm_head", vocabulary)], hidden)?;
        }
        Ok(())
    }

    fn vector(&mut self, name: &str, size: usize) -> Result<(), Error> {
        let tensor = self.tensor(name, &[size])?;
        let values = floats(tensor.dtype(), tensor.data());
        self.writer.section(&values)
    }

    /// Stacks `parts`, each a name and its rows, into one matrix, so that they cost one multiplication.
    fn matrix(
        &mut self,
        prefix: &str,
        parts: &[(&str, usize)],
        columns: usize,
    ) -> Result<(), Error> {
        let mut rows = Vec::new();
        for (name, height) in parts {
            let tensor = self.tensor(&format!("{prefix}{name}"), &[*height, columns])?;
            let row_bytes = columns * tensor.dtype().bitsize() / 8;
            rows.extend(
                tensor
                    .data()
                    .chunks(row_bytes)
                    .map(|row| (tensor.dtype(), row)),
            );
        }
        let width = columns.next_multiple_of(SIDE);
        let cancel = self.cancel;
        let bands = rows.par_chunks(SIDE).map(|rows| {
            Error::if_cancelled(cancel)?;
            let mut band = vec![0.0; SIDE * width];
            for (padded, (kind, row)) in band.chunks_mut(width).zip(rows) {
                padded[..columns].copy_from_slice(&floats(*kind, row));
            }
            Ok(Tile::band(&quantised(&band)))
        });
        for band in bands.collect::<Result<Vec<_>, Error>>()? {
            self.writer.section(&band)?;
        }
        Ok(())
    }

    fn tensor(&self, name: &str, dims: &[usize]) -> Result<TensorView<'a>, Error> {
        let key = format!("{name}.weight");
        let found = self.files.iter().find_map(|file| file.tensor(&key).ok());
        let tensor = found.ok_or_else(|| unreadable(format!("there is no {key}")))?;
        if !matches!(tensor.dtype(), Dtype::F32 | Dtype::F16 | Dtype::BF16) {
            return Err(unsupported(format!(
                "{name} is {:?}; choose an unquantised model",
                tensor.dtype()
            )));
        }
        if tensor.shape() != dims {
            return Err(unsupported(format!(
                "{name} is {:?}, but config.json implies {dims:?}",
                tensor.shape()
            )));
        }
        Ok(tensor)
    }
}

fn floats(kind: Dtype, bytes: &[u8]) -> Vec<f32> {
    let halves = bytes.as_chunks::<2>().0.iter().copied();
    match kind {
        Dtype::F16 => halves
            .map(|half| f16::from_le_bytes(half).to_f32())
            .collect(),
        Dtype::BF16 => halves
            .map(|half| bf16::from_le_bytes(half).to_f32())
            .collect(),
        _ => bytes
            .as_chunks::<4>()
            .0
            .iter()
            .map(|word| f32::from_le_bytes(*word))
            .collect(),
    }
}

/// In GGML's Q8_0: each block is its scale as a half, then a signed byte for each value.
fn quantised(values: &[f32]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(values.len() / SIDE * (2 + SIDE));
    for block in values.chunks_exact(SIDE) {
        let scale = block
            .iter()
            .fold(0.0_f32, |most, value| most.max(value.abs()))
            / 127.0;
        let factor = if scale == 0.0 { 0.0 } else { scale.recip() };
        bytes.extend(f16::from_f32(scale).to_ne_bytes());
        bytes.extend(
            block
                .iter()
                .map(|value| ((value * factor).round() as i8).cast_unsigned()),
        );
    }
    bytes
}
