//! Reads a model's settings from its Hugging Face files, and refuses what the forward pass cannot run.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Error;

const CONFIG_FILE: &str = "config.json";
const GENERATION_FILE: &str = "generation_config.json";
const CHAT_FILE: &str = "tokenizer_config.json";
const TEMPLATE_FILE: &str = "chat_template.jinja";
const SHARDS_FILE: &str = "model.safetensors.index.json";
pub const SETTINGS_FILES: [&str; 5] = [
    CONFIG_FILE,
    GENERATION_FILE,
    CHAT_FILE,
    TEMPLATE_FILE,
    SHARDS_FILE,
];
pub const TOKENIZER_FILE: &str = "tokenizer.json";

/// Everything about a model but its weights and vocabulary.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub shape: Shape,
    pub chat: Chat,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Shape {
    pub hidden: usize,
    pub intermediate: usize,
    pub layers: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub vocabulary: usize,
    pub context: usize,
    /// Whether the embedding doubles as the output head.
    pub tied: bool,
    pub norm_epsilon: f32,
    /// Radians per position, for each rotated pair of a head.
    pub frequencies: Vec<f32>,
    /// The layers that are told no positions, as every fourth of SmolLM3's is.
    #[serde(default)]
    pub unrotated_layers: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Chat {
    pub template: String,
    pub bos_token: String,
    pub eos_token: String,
    /// Tokens that end a turn, besides `eos_token`.
    pub end_ids: Vec<u32>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let config = json(folder, CONFIG_FILE)?
            .ok_or_else(|| unsupported(format!("it has no {CONFIG_FILE}")))?;
        Ok(Self {
            shape: Shape::new(&config)?,
            chat: Chat::read(folder, &config)?,
        })
    }
}

impl Shape {
    fn new(config: &Value) -> Result<Self, Error> {
        if config["model_type"] != "llama" && config["model_type"] != "smollm3" {
            let kind = &config["model_type"];
            return Err(unsupported(format!(
                "its model_type is {kind}, and only \"llama\" and \"smollm3\" are supported"
            )));
        }
        let fixed = [
            ("hidden_act", Value::from("silu")),
            ("attention_bias", false.into()),
            ("mlp_bias", false.into()),
            ("use_sliding_window", false.into()),
        ];
        for (key, supported) in fixed {
            if !config[key].is_null() && config[key] != supported {
                return Err(unsupported(format!(
                    "its {key} is {}, and only {supported} is supported",
                    config[key]
                )));
            }
        }
        let size = |key: &str, default: Option<usize>| {
            let size = if config[key].is_null() {
                default
            } else {
                config[key].as_u64().map(|size| size as usize)
            };
            let size = size.filter(|size| (1..=1 << 24).contains(size));
            size.ok_or_else(|| unsupported(format!("{CONFIG_FILE} has no usable {key}")))
        };
        let (hidden, heads) = (
            size("hidden_size", None)?,
            size("num_attention_heads", None)?,
        );
        let kv_heads = size("num_key_value_heads", Some(heads))?;
        let head_size = size("head_dim", Some(hidden / heads))?;
        if !heads.is_multiple_of(kv_heads) || !head_size.is_multiple_of(2) {
            return Err(unsupported(format!(
                "the attention sizes in {CONFIG_FILE} do not fit together"
            )));
        }
        // Despite its name, the list has 1 for a layer that has them.
        let unrotated = config["no_rope_layers"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate();
        Ok(Self {
            hidden,
            intermediate: size("intermediate_size", None)?,
            layers: size("num_hidden_layers", None)?,
            heads,
            kv_heads,
            head_size,
            vocabulary: size("vocab_size", None)?,
            context: size("max_position_embeddings", Some(2048))?,
            tied: config["tie_word_embeddings"] == true,
            norm_epsilon: config["rms_norm_eps"].as_f64().unwrap_or(1e-6) as f32,
            frequencies: frequencies(config, head_size)?,
            unrotated_layers: unrotated
                .filter(|(_, is_rotated)| **is_rotated == 0)
                .map(|(layer, _)| layer)
                .collect(),
        })
    }

    pub fn query_size(&self) -> usize {
        self.heads * self.head_size
    }

    pub fn key_size(&self) -> usize {
        self.kv_heads * self.head_size
    }
}

fn frequencies(config: &Value, head_size: usize) -> Result<Vec<f32>, Error> {
    let rope = config
        .get("rope_parameters")
        .unwrap_or(&config["rope_scaling"]);
    let theta = rope["rope_theta"]
        .as_f64()
        .or(config["rope_theta"].as_f64())
        .unwrap_or(10_000.0);
    let number = |key: &str| {
        let number = rope[key].as_f64().filter(|number| *number > 0.0);
        number.ok_or_else(|| unsupported(format!("its RoPE scaling has no usable {key}")))
    };
    let scale = |frequency: f64| match rope["rope_type"].as_str().or(rope["type"].as_str()) {
        None | Some("default") => Ok(frequency),
        Some("linear") => Ok(frequency / number("factor")?),
        // Slow rotations are stretched, fast ones are kept, and those between are blended.
        Some("llama3") => {
            let turns = number("original_max_position_embeddings")? * frequency / TAU;
            let (low, high) = (number("low_freq_factor")?, number("high_freq_factor")?);
            let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
            Ok(frequency * (kept + (1.0 - kept) / number("factor")?))
        }
        Some(other) => Err(unsupported(format!(
            "its RoPE scaling, \"{other}\", is not supported"
        ))),
    };
    let plain = (0..head_size / 2).map(|pair| theta.powf(-2.0 * pair as f64 / head_size as f64));
    plain
        .map(|frequency| Ok(scale(frequency)? as f32))
        .collect()
}

impl Chat {
    fn read(folder: &Path, config: &Value) -> Result<Self, Error> {
        let chat = json(folder, CHAT_FILE)?.unwrap_or_default();
        let generation = json(folder, GENERATION_FILE)?.unwrap_or_default();
        let inline = match &chat["chat_template"] {
            Value::Array(named) => named
                .iter()
                .find(|one| one["name"] == "default")
                .map(|one| &one["template"]),
            template => Some(template),
        };
        let template =
            text(folder, TEMPLATE_FILE)?.or(inline.and_then(Value::as_str).map(str::to_owned));
        let template = template
            .ok_or_else(|| unsupported("it has no chat template; choose an instruct model"))?;
        let token = |key: &str| {
            chat[key]
                .as_str()
                .or(chat[key]["content"].as_str())
                .unwrap_or_default()
                .to_owned()
        };
        let ends = [&generation["eos_token_id"], &config["eos_token_id"]].into_iter();
        let ends = ends.flat_map(|ids| {
            ids.as_array()
                .map_or(std::slice::from_ref(ids), Vec::as_slice)
        });
        let end_ids = ends.filter_map(|id| id.as_u64()?.try_into().ok()).collect();
        Ok(Self {
            template,
            bos_token: token("bos_token"),
            eos_token: token("eos_token"),
            end_ids,
        })
    }
}

/// The names of the safetensors files: the shards in the index, or else the usual single file.
pub fn weight_files(folder: &Path) -> Result<BTreeSet<String>, Error> {
    let Some(mut index) = json(folder, SHARDS_FILE)? else {
        return Ok(["model.safetensors".to_owned()].into());
    };
    let shards = index
        .get_mut("weight_map")
        .map(Value::take)
        .unwrap_or_default();
    match serde_json::from_value::<BTreeMap<String, String>>(shards) {
        Ok(shards) if shards.values().all(|name| is_plain_name(name)) => {
            Ok(shards.into_values().collect())
        }
        _ => Err(unsupported(format!(
            "{SHARDS_FILE} does not map weights to files beside it"
        ))),
    }
}

/// Whether `name` is safe as one part of a path and of a URL.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

pub fn text(folder: &Path, name: &str) -> Result<Option<String>, Error> {
    let path = folder.join(name);
    path.exists()
        .then(|| std::fs::read_to_string(&path).map_err(Error::at(&path)))
        .transpose()
}

fn json(folder: &Path, name: &str) -> Result<Option<Value>, Error> {
    let parsed = text(folder, name)?
        .map(|text| serde_json::from_str(&text))
        .transpose();
    parsed.map_err(|error| unsupported(format!("{name} is not JSON: {error}")))
}

pub fn unsupported(reason: impl Into<String>) -> Error {
    Error::Unsupported(reason.into())
}
