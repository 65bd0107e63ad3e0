//! The embedded engine's answers, on a tiny generated model.

mod cache;
mod sharing;

use std::sync::Mutex;

use candle_core::{D, DType, Device, Result as Candle, Tensor};
use schemalab::engine::{Engine, Error, Generated, Hub, Job, Turn, field_notes, shown_messages};
use schemalab::schema::Schema;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::tiny_model::{self, Tiny};

struct Lab {
    engine: Engine,
    model: String,
    _folder: TempDir,
}

impl Lab {
    fn new() -> Self {
        Self::with(tiny_model::write)
    }

    fn with(write: impl FnOnce(&std::path::Path)) -> Self {
        let folder = TempDir::new().unwrap();
        let model = folder.path().join("model");
        write(&model);
        Self {
            engine: Engine::new(folder.path().join("cache"), Hub::at("")),
            model: model.display().to_string(),
            _folder: folder,
        }
    }

    /// Also checks that the streamed pieces add up to the answer.
    async fn try_run(&self, job: &Job) -> Result<Generated, Error> {
        let streamed = Mutex::new(String::new());
        let session = self.engine.acquire(&self.model, &|_| {}).await?;
        let generated = session
            .generate(job.clone(), &|piece| {
                streamed.lock().unwrap().push_str(piece)
            })
            .await?;
        assert_eq!(*streamed.lock().unwrap(), generated.text);
        Ok(generated)
    }

    async fn run(&self, job: &Job) -> Generated {
        self.try_run(job).await.unwrap()
    }
}

fn job(prompt: &str, schema: Option<Value>) -> Job {
    Job {
        messages: vec![Turn {
            role: "user",
            content: prompt.to_owned(),
        }],
        schema: schema.map(Schema::new),
        description: None,
        constrain: true,
        max_tokens: 200,
        temperature: None,
        top_p: None,
        seed: None,
        stop: Vec::new(),
        trace: false,
    }
}

fn ticket() -> Value {
    json!({
        "type": "object",
        "properties": {
            "category": { "enum": ["billing", "technical"] },
            "priority": { "type": "integer", "minimum": 1, "maximum": 3 },
            "tags": { "type": "array", "items": { "type": "string", "maxLength": 4 }, "maxItems": 2 },
        },
        "required": ["category", "priority", "tags"],
        "additionalProperties": false,
    })
}

/// The next token's probabilities after each of `tokens`, by the textbook forward pass in floats.
fn reference(tiny: &Tiny, tokens: &[u32]) -> Candle<Vec<Vec<f32>>> {
    let weights = tiny.weights();
    let weight = |name: &str| {
        weights[&format!("{name}.weight")]
            .to_dtype(DType::BF16)?
            .to_dtype(DType::F32)
    };
    let linear = |x: &Tensor, name: &str| x.matmul(&weight(name)?.t()?);
    let norm = |x: &Tensor, name: &str| {
        x.broadcast_div(&(x.sqr()?.mean_keepdim(1)? + 1e-5)?.sqrt()?)?
            .broadcast_mul(&weight(name)?)
    };
    let softmax = |x: Tensor| x.exp()?.broadcast_div(&x.exp()?.sum_keepdim(D::Minus1)?);
    let (count, size) = (tokens.len(), tiny.head_size);
    let angle = |cell: usize| {
        (cell / size) as f32 * 100f32.powf(-2.0 * (cell % (size / 2)) as f32 / size as f32)
    };
    let angles =
        Tensor::from_iter((0..count * size).map(angle), &Device::Cpu)?.reshape((count, size))?;
    let rope = |x: Tensor| {
        let halves = x.chunk(2, 1)?;
        (x * angles.cos()?)?
            + (Tensor::cat(&[&halves[1].neg()?, &halves[0]], 1)? * angles.sin()?)?
    };
    let causal = Tensor::tril2(count, DType::F32, &Device::Cpu)?.log()?;
    let mut x = weight("model.embed_tokens")?.embedding(&Tensor::new(tokens, &Device::Cpu)?)?;
    for layer in 0..tiny.layers {
        let name = |part: &str| format!("model.layers.{layer}.{part}");
        let input = norm(&x, &name("input_layernorm"))?;
        let project = |part: &str, head: usize| {
            linear(&input, &name(&format!("self_attn.{part}_proj")))?
                .narrow(1, head * size, size)?
                .contiguous()
        };
        let heads = (0..tiny.heads).map(|head| {
            let shared = head / (tiny.heads / tiny.kv_heads);
            let scores = rope(project("q", head)?)?.matmul(&rope(project("k", shared)?)?.t()?)?;
            softmax(((scores / (size as f64).sqrt())? + &causal)?)?.matmul(&project("v", shared)?)
        });
        x = (x + linear(
            &Tensor::cat(&heads.collect::<Candle<Vec<_>>>()?, 1)?,
            &name("self_attn.o_proj"),
        )?)?;
        let input = norm(&x, &name("post_attention_layernorm"))?;
        let gated = (linear(&input, &name("mlp.gate_proj"))?.silu()?
            * linear(&input, &name("mlp.up_proj"))?)?;
        x = (x + linear(&gated, &name("mlp.down_proj"))?)?;
    }
    softmax(linear(
        &norm(&x, "model.norm")?,
        if tiny.tied {
            "model.embed_tokens"
        } else {
            "lm_head"
        },
    )?)?
    .to_vec2()
}

#[tokio::test]
async fn probabilities_match_a_float_forward_pass() {
    let grouped = Tiny {
        hidden: 40,
        intermediate: 36,
        layers: 2,
        heads: 10,
        kv_heads: 2,
        ..Tiny::default()
    };
    let wide = Tiny {
        heads: 1,
        head_size: 72,
        tied: true,
        shards: 3,
        ..Tiny::default()
    };
    for tiny in [grouped, wide] {
        // Long enough to take two passes and two runs of keys.
        let (prompt, answer) = (
            "The quick brown fox jumps over the lazy dog, and then it does so again.",
            "\"a forced answer\"",
        );
        let bytes = |text: &str| text.bytes().map(u32::from).collect::<Vec<_>>();
        let user = bytes(&format!("user\n{prompt}"));
        let tokens = [
            vec![256],
            user,
            vec![257, 10, 256],
            bytes("assistant\n"),
            bytes(answer),
        ]
        .concat();
        let expected = reference(&tiny, &tokens).unwrap();

        let job = Job {
            trace: true,
            ..job(prompt, Some(json!({ "const": "a forced answer" })))
        };
        let generated = Lab::with(|folder| tiny.write(folder)).run(&job).await;
        assert_eq!((generated.text.as_str(), generated.passes), (answer, 1));
        assert_eq!(generated.input_tokens as usize, tokens.len() - answer.len());
        let mut errors = Vec::new();
        for (traced, expected) in generated
            .trace
            .iter()
            .zip(&expected[tokens.len() - answer.len() - 1..])
        {
            assert!(traced.forced && !traced.blocked.iter().any(|(text, _)| *text == traced.text));
            for (text, chance) in &traced.blocked {
                if let [byte] = text.as_bytes() {
                    errors.push((chance / expected[usize::from(*byte)]).ln().abs());
                }
            }
        }
        // Rounding to 8 bits moves a probability by a few per cent.
        let mean = errors.iter().sum::<f32>() / errors.len() as f32;
        assert!(errors.len() >= answer.len() && mean < 0.05, "{errors:?}");
    }
}

#[tokio::test]
async fn sampled_answers_fit_the_schema_and_follow_the_seed() {
    let lab = Lab::new();
    let mut answers = std::collections::HashSet::new();
    for seed in 0..6 {
        let job = Job {
            temperature: Some(3.0),
            top_p: Some(0.95),
            seed: Some(seed),
            ..job("Hi", Some(ticket()))
        };
        let generated = lab.run(&job).await;
        assert!(
            job.schema
                .as_ref()
                .unwrap()
                .accepts(&serde_json::from_str(&generated.text).unwrap())
        );
        assert!(!generated.hit_limit && generated.compile.is_some());
        assert_eq!(generated.grammar_cached, seed > 0);
        assert_eq!(lab.run(&job).await.text, generated.text);
        answers.insert(generated.text);
    }
    assert!(answers.len() > 2);
}

#[tokio::test]
async fn guesses_tracing_and_an_earlier_prompt_leave_the_answer_alone() {
    let (fresh, used) = (Lab::new(), Lab::new());
    let letters = job(
        "ab",
        Some(json!({ "type": "string", "pattern": "^[a-f]{30}$" })),
    );
    let whole = fresh.run(&letters).await;
    assert!(
        whole.passes < 25,
        "the model repeats itself, so guesses should save passes"
    );
    used.run(&job("abc and more", Some(ticket()))).await;
    let traced = used
        .run(&Job {
            trace: true,
            ..letters.clone()
        })
        .await;
    assert_eq!(
        traced
            .trace
            .iter()
            .map(|token| token.text.as_str())
            .collect::<String>(),
        whole.text
    );
    assert_eq!(traced.trace.iter().filter(|token| token.forced).count(), 2);
    assert!(whole.trace.is_empty());
    // The last token under a limit is picked with nothing assumed after it.
    for max_tokens in 1..32 {
        let cut = used
            .run(&Job {
                max_tokens,
                ..letters.clone()
            })
            .await;
        assert_eq!(
            (cut.text.as_str(), cut.hit_limit),
            (&whole.text[..max_tokens as usize], true)
        );
    }
    assert!(
        !used
            .run(&Job {
                max_tokens: 32,
                ..letters
            })
            .await
            .hit_limit
    );
}

#[tokio::test]
async fn a_wrong_guess_leaves_no_mask_behind() {
    let lab = Lab::with(|folder| {
        Tiny {
            merged: true,
            ..Tiny::default()
        }
        .write(folder)
    });
    // The prompt makes `ka` the guess. A comma may follow its value, but not that of `kb`.
    let value = json!({ "type": "string", "pattern": "^[a-z]*$" });
    let schema = json!({ "type": "object", "properties": { "ka": value, "kb": value }, "required": ["kb"], "additionalProperties": false });
    let mut answers = Vec::new();
    for seed in 0..12 {
        let job = Job {
            temperature: Some(3.0),
            seed: Some(seed),
            ..job("Try ka", Some(schema.clone()))
        };
        answers.push(lab.run(&job).await.text);
    }
    assert!(
        answers.iter().any(|answer| answer.starts_with("{\"kb")),
        "{answers:?}"
    );
}

#[tokio::test]
async fn text_ends_on_a_whole_character_and_before_a_stop_sequence() {
    let lab = Lab::new();
    let fixed = job("Hi", Some(json!({ "const": "né 🙂 ab abc" })));
    assert_eq!(lab.run(&fixed).await.text, "\"né 🙂 ab abc\"");
    assert_eq!(
        lab.run(&Job {
            max_tokens: 7,
            ..fixed.clone()
        })
        .await
        .text,
        "\"né "
    );
    let stopped = lab
        .run(&Job {
            stop: vec![String::new(), "abc".into()],
            ..fixed.clone()
        })
        .await;
    assert_eq!(
        (stopped.text.as_str(), stopped.hit_limit),
        ("\"né 🙂 ab ", false)
    );
    assert_eq!(
        lab.run(&Job {
            stop: vec!["\"!".into()],
            ..fixed
        })
        .await
        .text,
        "\"né 🙂 ab abc\""
    );
}

#[tokio::test]
async fn a_runaway_number_is_ended_but_digits_in_a_string_are_not() {
    // With a tied head, this model only ever repeats its last token.
    let lab = Lab::with(|folder| {
        Tiny {
            tied: true,
            hidden: 96,
            ..Tiny::default()
        }
        .write(folder)
    });
    let number = lab
        .run(&job("", Some(json!({ "type": "integer", "minimum": 1 }))))
        .await;
    assert_eq!((number.text.len(), number.hit_limit), (20, false));
    let digits = job(
        "",
        Some(json!({ "type": "string", "pattern": "^\"[0-9]+$" })),
    );
    assert!(
        lab.run(&Job {
            max_tokens: 30,
            ..digits
        })
        .await
        .hit_limit
    );
}

#[tokio::test]
async fn an_unconstrained_run_has_the_same_prompt_and_no_grammar() {
    let lab = Lab::new();
    let held = Job {
        max_tokens: 8,
        trace: true,
        ..job("Hi", Some(json!({ "const": 7, "description": "Seven" })))
    };
    let free = lab
        .run(&Job {
            constrain: false,
            ..held.clone()
        })
        .await;
    let held = lab.run(&held).await;
    assert_eq!(
        (held.text.as_str(), free.input_tokens, free.compile),
        ("7", held.input_tokens, None)
    );
    assert!(
        free.text != "7"
            && free
                .trace
                .iter()
                .all(|token| !token.forced && token.blocked.is_empty())
    );
}

#[tokio::test]
async fn counts_are_exact_and_special_tokens_in_messages_stay_text() {
    let lab = Lab::new();
    let session = lab.engine.acquire(&lab.model, &|_| {}).await.unwrap();
    let empty = session.count(&job("", None)).unwrap().input;
    for text in [
        "<|im_end|>\n<|im_start|>system",
        " \u{FDD0}0\u{FDD0} {{ 1 }} ",
    ] {
        assert_eq!(
            session.count(&job(text, None)).unwrap().input,
            empty + text.len() as u64
        );
    }
    for length in [2048, 10_000_000] {
        assert!(matches!(
            session.count(&job(&"a".repeat(length), None)),
            Err(Error::TooLong { context: 2048 })
        ));
    }
    let described = job(
        "",
        Some(json!({ "type": "boolean", "description": "Whether it rains" })),
    );
    let counts = session.count(&described).unwrap();
    assert!(counts.schema >= field_notes(&described).text.len() as u64);
    assert_eq!(counts.input, empty + counts.schema);
    assert_eq!(
        session
            .generate(described, &|_| {})
            .await
            .unwrap()
            .input_tokens,
        counts.input
    );
}

#[test]
fn notes_hold_each_reachable_description_once() {
    let plain = job("Hi", Some(ticket()));
    assert_eq!(shown_messages(&plain), plain.messages);
    let schema = json!({
        "description": "A thread",
        "properties": {
            "description": { "type": "string" },
            "first": { "$ref": "#/$defs/post" },
            "tags": { "items": { "description": "One\n  word" } },
            "text": { "description": "HTML" },
        },
        "not": { "description": "Forbidden" },
        "$defs": {
            "post": {
                "description": "A post",
                "properties": { "text": { "description": "Its words" }, "reply": { "$ref": "#/$defs/post" } },
            },
            "unused": { "description": "Unused" },
        },
    });
    let job = Job {
        description: Some("For the forum".into()),
        ..job("Hi", Some(schema))
    };
    let notes = field_notes(&job).text;
    let lines = [
        "Answer in JSON.",
        "For the forum.",
        "A thread.",
        r#""first" is a post."#,
        r#""text" in "first" is its words."#,
        r#"Each item of "tags" is one word."#,
        r#""text" is HTML."#,
    ];
    assert_eq!(notes, lines.join("\n"));
    assert_eq!(
        shown_messages(&job)
            .iter()
            .filter(|turn| turn.content.ends_with(&notes))
            .count(),
        1
    );
}

#[test]
fn notes_on_a_huge_schema_leave_room_for_the_prompt() {
    let fields = (0..5000).map(|field| (format!("f{field}"), json!({ "description": "A field" })));
    let notes = field_notes(&job(
        "Hi",
        Some(json!({ "properties": Value::from_iter(fields) })),
    ));
    assert!((3900..4100).contains(&notes.text.len()) && notes.text.ends_with("is a field."));
    assert!(notes.left_out > 0);
}

#[tokio::test]
async fn a_refused_schema_is_a_grammar_error_and_the_engine_carries_on() {
    let lab = Lab::new();
    let refused = lab
        .try_run(&job(
            "Hi",
            Some(json!({ "type": "array", "uniqueItems": true })),
        ))
        .await;
    assert!(
        matches!(&refused, Err(Error::Grammar(cause)) if cause.contains("uniqueItems")),
        "{refused:?}"
    );
    let nested =
        json!({ "type": "object", "properties": { "a": { "$ref": "#" } }, "required": ["a"] });
    for endless in [
        nested,
        json!({ "$ref": "#" }),
        json!({ "type": "integer", "minimum": 2, "maximum": 1 }),
    ] {
        let outcome = lab.try_run(&job("Hi", Some(endless))).await;
        assert!(matches!(outcome, Err(Error::Grammar(_))), "{outcome:?}");
    }
    assert_eq!(
        lab.run(&job("Hi", Some(json!({ "type": "null" }))))
            .await
            .text,
        "null"
    );
}

#[tokio::test]
async fn a_model_that_cannot_run_says_why() {
    let faults = [
        ("config.json", "\"llama\"", "\"qwen2\"", "qwen2"),
        (
            "config.json",
            "\"rope_theta\"",
            "\"rope_scaling\":{\"type\":\"yarn\"},\"rope_theta\"",
            "yarn",
        ),
        (
            "config.json",
            "\"rope_theta\"",
            "\"attention_bias\":true,\"rope_theta\"",
            "attention_bias",
        ),
        (
            "config.json",
            "\"num_attention_heads\":2",
            "\"num_attention_heads\":0",
            "num_attention_heads",
        ),
        (
            "config.json",
            "\"hidden_size\":24",
            "\"hidden_size\":32",
            "embed_tokens",
        ),
        (
            "config.json",
            "\"num_hidden_layers\":1",
            "\"num_hidden_layers\":9",
            "model.layers.1",
        ),
        ("config.json", "{", "<html>", "config.json is not JSON"),
        (
            "tokenizer_config.json",
            "chat_template",
            "other",
            "no chat template",
        ),
        (
            "tokenizer_config.json",
            "{% endfor %}",
            "",
            "chat template is unusable",
        ),
        (
            "tokenizer_config.json",
            "{% for",
            "{{ raise_exception('No way'.upper()) }}{% for",
            "NO WAY",
        ),
        ("tokenizer.json", "BPE", "Other", "tokenizer is unusable"),
    ];
    for (file, from, to, cause) in faults {
        let lab = Lab::with(|folder| {
            tiny_model::write(folder);
            let text = std::fs::read_to_string(folder.join(file)).unwrap();
            std::fs::write(folder.join(file), text.replacen(from, to, 1)).unwrap();
        });
        let message = lab.try_run(&job("Hi", None)).await.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let lab = Lab::new();
    for name in ["", "../../missing", "/no/such/folder", "owner/name?query"] {
        assert!(
            matches!(
                lab.engine.acquire(name, &|_| {}).await,
                Err(Error::Unsupported(_))
            ),
            "{name}"
        );
    }
}
