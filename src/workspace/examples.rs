//! The example schemas, compiled in so that an installed binary has them.

use std::path::Path;

use super::contents::Contents;
use super::lab_file::StoredLab;

macro_rules! example {
    ($name:literal) => {
        (
            $name,
            include_str!(concat!("../../schemas/", $name, ".schema.json")),
            include_str!(concat!("../../schemas/", $name, ".lab.json")),
        )
    };
}

const EXAMPLES: [(&str, &str, &str); 5] = [
    example!("weather_reading"),
    example!("support_ticket"),
    example!("bug_report"),
    example!("invoice"),
    example!("comment_tree"),
];

pub fn all() -> impl Iterator<Item = (&'static str, Contents)> {
    EXAMPLES.into_iter().map(|(name, text, lab)| {
        let lab = StoredLab::parse(Path::new(name), lab)
            .expect("the tests open every example")
            .lab;
        (
            name,
            Contents {
                text: text.to_owned(),
                lab,
            },
        )
    })
}
