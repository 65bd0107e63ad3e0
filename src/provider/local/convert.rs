//! Turns a folder of safetensors into one packed file, quantised to 8 bits.

use std::path::Path;

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;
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
    let mut paths = Vec::new();
    for name in config::weight_files(folder)? {
        paths.push(
            Some(folder.join(&name))
                .filter(|path| path.exists())
                .ok_or_else(|| missing(&name))?,
        );
    }
    // SAFETY: the files are only read, and only for as long as the conversion takes.
    let tensors = unsafe { MmapedSafetensors::multi(&paths) }?;
    let mut converter = Converter {
        tensors,
        writer: Writer::create(target)?,
        cancel,
    };
    converter.network(&manifest.shape)?;
    converter.writer.finish(&manifest, &tokenizer)
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        // Any further lines are a backtrace.
        let cause = error.to_string();
        unsupported(format!(
            "its weights cannot be read: {}",
            cause.lines().next().unwrap_or_default()
        ))
    }
}

struct Converter<'a> {
    tensors: MmapedSafetensors,
    writer: Writer,
    cancel: &'a CancellationToken,
}

impl Converter<'_> {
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
        let values = self
            .tensor(name, &[size])?
            .to_dtype(DType::F32)?
            .to_vec1::<f32>()?;
        self.writer.section(&values)
    }

    /// Stacks `parts`, each a name and its rows, into one matrix, so that they cost one multiplication.
    fn matrix(
        &mut self,
        prefix: &str,
        parts: &[(&str, usize)],
        columns: usize,
    ) -> Result<(), Error> {
        let parts = parts
            .iter()
            .map(|(name, rows)| self.tensor(&format!("{prefix}{name}"), &[*rows, columns]));
        let stacked = Tensor::cat(&parts.collect::<Result<Vec<_>, _>>()?, 0)?;
        let rows = stacked.dim(0)?;
        let bands = (0..rows).into_par_iter().step_by(SIDE).map(|first| {
            Error::if_cancelled(self.cancel)?;
            let height = SIDE.min(rows - first);
            let band = stacked
                .narrow(0, first, height)?
                .to_dtype(DType::F32)?
                .force_contiguous()?;
            let band = band.pad_with_zeros(0, 0, SIDE - height)?;
            let band = band.pad_with_zeros(1, 0, columns.next_multiple_of(SIDE) - columns)?;
            Ok(Tile::band(
                &QTensor::quantize(&band, GgmlDType::Q8_0)?.data()?,
            ))
        });
        let bands = bands.collect::<Result<Vec<_>, Error>>()?;
        bands.iter().try_for_each(|band| self.writer.section(band))
    }

    fn tensor(&self, name: &str, dims: &[usize]) -> Result<Tensor, Error> {
        let tensor = self.tensors.load(&format!("{name}.weight"), &Device::Cpu)?;
        if !matches!(tensor.dtype(), DType::F32 | DType::F16 | DType::BF16) {
            return Err(unsupported(format!(
                "{name} is {:?}; choose an unquantised model",
                tensor.dtype()
            )));
        }
        if tensor.dims() != dims {
            return Err(unsupported(format!(
                "{name} is {:?}, but config.json implies {dims:?}",
                tensor.dims()
            )));
        }
        Ok(tensor)
    }
}
