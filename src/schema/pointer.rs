//! RFC 6901 JSON pointers, without the leading `#`.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

pub fn join(base: &str, segment: &str) -> String {
    let mut pointer = String::with_capacity(base.len() + segment.len() + 1);
    pointer.push_str(base);
    pointer.push('/');
    if segment.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        pointer.push_str(&segment.replace('~', "~0").replace('/', "~1"));
    } else {
        pointer.push_str(segment);
    }
    pointer
}

pub fn segments(pointer: &str) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
    pointer
        .strip_prefix('/')
        .into_iter()
        .flat_map(|rest| rest.split('/'))
        .map(unescape)
}

/// The pointer without its last segment, and that segment.
pub fn split_last(pointer: &str) -> Option<(&str, Cow<'_, str>)> {
    pointer
        .rsplit_once('/')
        .map(|(parent, last)| (parent, unescape(last)))
}

/// Whether `pointer` is `ancestor` or lies below it.
pub fn is_within(pointer: &str, ancestor: &str) -> bool {
    pointer
        .strip_prefix(ancestor)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The pointer as the value of a local `$ref`.
pub fn to_ref(pointer: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'#')
        .add(b'%')
        .add(b'<')
        .add(b'>');
    const FRAGMENT: &AsciiSet = &UNSAFE.add(b'[').add(b']').add(b'\\').add(b'^').add(b'`');
    const ESCAPED: &AsciiSet = &FRAGMENT.add(b'{').add(b'|').add(b'}');
    format!("#{}", utf8_percent_encode(pointer, ESCAPED))
}

/// The pointer for people, to whom an empty one would be invisible.
pub fn display(pointer: &str) -> &str {
    if pointer.is_empty() {
        "(root)"
    } else {
        pointer
    }
}

/// `lines[2].total` for `/lines/2/total`.
pub fn dotted(pointer: &str) -> String {
    let mut text = String::new();
    for step in pointer.split('/').skip(1).map(unescape) {
        text += &match step.parse::<usize>() {
            Ok(index) => format!("[{index}]"),
            Err(_) if text.is_empty() => step.into_owned(),
            Err(_) => format!(".{step}"),
        };
    }
    if text.is_empty() {
        "(root)".into()
    } else {
        text
    }
}

fn unescape(segment: &str) -> Cow<'_, str> {
    if segment.bytes().any(|byte| byte == b'~') {
        segment.replace("~1", "/").replace("~0", "~").into()
    } else {
        segment.into()
    }
}
