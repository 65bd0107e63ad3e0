//! A tiny Llama model with seeded random weights. It talks nonsense, but through the whole real engine.

use std::collections::HashMap;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use serde_json::{Map, Value, json};

const SPECIALS: [&str; 2] = ["<|im_start|>", "<|im_end|>"];
const TEMPLATE: &str = "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}\
    <|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

/// Token `n` is byte `n`, and the special tokens follow. Sizes are odd on purpose, to need padding.
pub struct Tiny {
    pub hidden: usize,
    pub intermediate: usize,
    pub layers: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub tied: bool,
    pub shards: usize,
    /// Adds `",` as one token, which makes a mask depend on what follows a string.
    pub merged: bool,
}

impl Default for Tiny {
    fn default() -> Self {
        Self {
            hidden: 24,
            intermediate: 16,
            layers: 1,
            heads: 2,
            kv_heads: 1,
            head_size: 4,
            tied: false,
            shards: 1,
            merged: false,
        }
    }
}

/// Writes a model that readily closes strings, lists and objects, so that its JSON answers end soon.
pub fn write(folder: &Path) {
    Tiny::default().write(folder);
}

impl Tiny {
    fn vocabulary(&self) -> usize {
        256 + SPECIALS.len() + usize::from(self.merged)
    }

    pub fn write(&self, folder: &Path) {
        std::fs::create_dir_all(folder).unwrap();
        let save = |name: &str, value: Value| {
            std::fs::write(folder.join(name), value.to_string()).unwrap()
        };
        let config = json!({
            "model_type": "llama", "hidden_size": self.hidden, "intermediate_size": self.intermediate,
            "num_hidden_layers": self.layers, "num_attention_heads": self.heads, "head_dim": self.head_size,
            "num_key_value_heads": self.kv_heads, "vocab_size": self.vocabulary(), "rope_theta": 100.0,
            "max_position_embeddings": 2048, "tie_word_embeddings": self.tied, "rms_norm_eps": 1e-5,
        });
        save("config.json", config);
        save("tokenizer.json", tokenizer(self.merged));
        save(
            "tokenizer_config.json",
            json!({ "chat_template": TEMPLATE, "eos_token": SPECIALS[1] }),
        );

        let mut files: HashMap<String, HashMap<String, Tensor>> = HashMap::new();
        let mut index = Map::new();
        for (number, (name, tensor)) in self.weights().into_iter().enumerate() {
            let shard = if self.shards == 1 {
                String::new()
            } else {
                format!("-{}", number % self.shards)
            };
            let file = format!("model{shard}.safetensors");
            index.insert(name.clone(), file.clone().into());
            files
                .entry(file)
                .or_default()
                .insert(name, tensor.to_dtype(DType::BF16).unwrap());
        }
        for (file, tensors) in files {
            candle_core::safetensors::save(&tensors, folder.join(file)).unwrap();
        }
        if self.shards > 1 {
            save(
                "model.safetensors.index.json",
                json!({ "weight_map": index }),
            );
        }
    }

    pub fn weights(&self) -> HashMap<String, Tensor> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut weights = HashMap::new();
        let mut add = |name: &str, dims: &[usize], value: &dyn Fn(usize, usize, f32) -> f32| {
            let columns = dims[dims.len() - 1];
            let cells = 0..dims.iter().product();
            let values = cells
                .map(|cell: usize| value(cell / columns, cell % columns, random.f32() * 2.0 - 1.0));
            let tensor = Tensor::from_vec(values.collect(), dims, &Device::Cpu).unwrap();
            weights.insert(format!("{name}.weight"), tensor);
        };
        let (hidden, query, key) = (
            self.hidden,
            self.heads * self.head_size,
            self.kv_heads * self.head_size,
        );
        // Every embedding is large in its first column, through which the head favours some tokens.
        let embedding = |_, column, noise: f32| if column == 0 { 2.0 } else { noise * 0.5 };
        add(
            "model.embed_tokens",
            &[self.vocabulary(), hidden],
            &embedding,
        );
        for layer in 0..self.layers {
            for norm in ["input_layernorm", "post_attention_layernorm"] {
                add(
                    &format!("model.layers.{layer}.{norm}"),
                    &[hidden],
                    &|_, _, noise| 1.0 + noise * 0.3,
                );
            }
            let matrices = [
                ("self_attn.q_proj", query, hidden, 4.0),
                ("self_attn.k_proj", key, hidden, 4.0),
                ("self_attn.v_proj", key, hidden, 1.0),
                ("self_attn.o_proj", hidden, query, 1.0),
                ("mlp.gate_proj", self.intermediate, hidden, 2.0),
                ("mlp.up_proj", self.intermediate, hidden, 1.0),
                ("mlp.down_proj", hidden, self.intermediate, 1.0),
            ];
            for (name, rows, columns, gain) in matrices {
                let scale = gain / (columns as f32).sqrt();
                add(
                    &format!("model.layers.{layer}.{name}"),
                    &[rows, columns],
                    &|_, _, noise| noise * scale,
                );
            }
        }
        add("model.norm", &[hidden], &|_, _, noise| 1.0 + noise * 0.3);
        if !self.tied {
            let favour = |token| match u8::try_from(token) {
                Ok(b'"' | b']' | b'}') => 2.5,
                Ok(b',') => 1.75,
                Ok(b' '..=b'~') => 0.5,
                _ if token == 256 + SPECIALS.len() => 4.0,
                _ => -0.5,
            };
            let head = |token, column, noise: f32| {
                if column == 0 {
                    favour(token)
                } else {
                    noise * 0.25
                }
            };
            add("lm_head", &[self.vocabulary(), hidden], &head);
        }
        weights
    }
}

fn tokenizer(merged: bool) -> Value {
    // Byte-level tokenizers spell each unprintable byte as the next unused character from U+0100.
    let mut spare = '\u{100}'..;
    let spell = |byte: u8| match byte {
        b'!'..=b'~' | 0xA1..=0xAC | 0xAE..=0xFF => char::from(byte),
        _ => spare.next().unwrap(),
    };
    let mut vocab: Map<_, _> = (0..=255)
        .map(spell)
        .zip(0..)
        .map(|(name, id)| (name.to_string(), json!(id)))
        .collect();
    let mut merges = Vec::new();
    if merged {
        vocab.extend(
            SPECIALS
                .iter()
                .chain(&["\","])
                .zip(256..)
                .map(|(name, id)| (name.to_string(), json!(id))),
        );
        merges.push("\" ,");
    }
    let added = SPECIALS.iter().zip(256..).map(|(content, id)| {
        json!({
            "id": id, "content": content, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": false });
    json!({
        "version": "1.0", "added_tokens": added.collect::<Vec<_>>(), "pre_tokenizer": bytes, "decoder": bytes,
        "model": { "type": "BPE", "vocab": vocab, "merges": merges },
    })
}
