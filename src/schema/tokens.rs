//! Token counts for providers whose tokenizer we do not have.

/// A likely count: words and runs of punctuation split much as common BPE vocabularies split them.
pub fn estimate(text: &str) -> u64 {
    #[derive(PartialEq)]
    enum Class {
        Letter,
        Digit,
        Space,
        Punctuation,
        Wide,
    }
    let class = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' => Class::Letter,
        b'0'..=b'9' => Class::Digit,
        b' ' | b'\n' | b'\r' | b'\t' => Class::Space,
        0x80.. => Class::Wide,
        _ => Class::Punctuation,
    };
    let runs = text.as_bytes().chunk_by(|a, b| class(a) == class(b));
    runs.map(|run| match class(&run[0]) {
        Class::Letter => run.len().div_ceil(8),
        Class::Space => (run.len() - 1).div_ceil(8),
        Class::Digit | Class::Punctuation | Class::Wide => run.len().div_ceil(3),
    } as u64)
        .sum()
}

/// A count that real tokenizers should stay under: a token for every two letters or spaces, and
/// one for every other byte.
pub fn ceiling(text: &str) -> u64 {
    let cheap = text
        .bytes()
        .filter(|byte| byte.is_ascii_alphabetic() || *byte == b' ')
        .count();
    (cheap.div_ceil(2) + text.len() - cheap) as u64
}
