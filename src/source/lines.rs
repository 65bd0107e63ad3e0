//! JSON Lines as one array, with the place of everything in the text.

use crate::schema::text::{Document, Syntax, SyntaxError};

pub fn parse(text: &str) -> Result<Document, SyntaxError> {
    let mut whole = Document::default();
    let (mut values, mut end) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if line.trim().is_empty() {
            continue;
        }
        let mut parsed = Document::parse(line, Syntax::Relaxed).map_err(|error| {
            SyntaxError::new(
                text,
                error.fault,
                start + error.span.start..start + error.span.end,
            )
        })?;
        for mut number in parsed.rounded_numbers {
            number.pointer.insert_str(0, &format!("/{}", values.len()));
            whole.rounded_numbers.push(number);
        }
        parsed.root.shift(start);
        whole.root.items.push(parsed.root);
        values.push(parsed.value);
    }
    whole.value = values.into();
    Ok(whole)
}
