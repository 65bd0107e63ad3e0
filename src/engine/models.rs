//! The models that the window offers. docs/performance.md says how their figures were measured.

pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";

pub struct Offered {
    pub id: &'static str,
    pub download_bytes: u64,
    seconds_per_case: f64,
    f1: f64,
}

pub const MODELS: [Offered; 3] = [
    Offered {
        id: DEFAULT_MODEL,
        download_bytes: 725_784_210,
        seconds_per_case: 0.35,
        f1: 0.66,
    },
    Offered {
        id: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        download_bytes: 3_424_887_312,
        seconds_per_case: 1.5,
        f1: 0.72,
    },
    Offered {
        id: "HuggingFaceTB/SmolLM3-3B",
        download_bytes: 6_167_528_782,
        seconds_per_case: 2.3,
        f1: 0.76,
    },
];

impl Offered {
    pub fn name(&self) -> &str {
        self.id
            .trim_start_matches("HuggingFaceTB/")
            .trim_end_matches("-Instruct")
    }

    pub fn in_words(&self) -> String {
        format!(
            "{:.1} GB · {} s a case · F1 {:.2}",
            self.download_bytes as f64 / 1e9,
            self.seconds_per_case,
            self.f1
        )
    }
}
