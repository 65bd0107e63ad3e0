//! The named types that every target language is printed from.

use serde_json::{Number, Value};

use super::Lost;

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    AtLeast,
    AtMost,
    Above,
    Below,
    MultipleOf,
}

pub type Bounds = Vec<(Bound, Number)>;

pub enum Type {
    Any,
    Null,
    Boolean,
    Number {
        is_integer: bool,
        bounds: Bounds,
    },
    String {
        format: Option<String>,
        pattern: Option<String>,
        length: Bounds,
    },
    /// Scalars only.
    Literals(Vec<Value>),
    Array {
        item: Box<Type>,
        length: Bounds,
    },
    Tuple(Vec<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
    /// `is_forward` when the definition comes later, as only recursion makes it.
    Named {
        name: String,
        is_forward: bool,
    },
}

pub struct Field {
    pub name: String,
    pub kind: Type,
    pub is_required: bool,
    pub description: Option<String>,
    pub default: Option<Value>,
}

pub enum Body {
    /// `extra` is the type of unlisted fields, where they are allowed.
    Object {
        fields: Vec<Field>,
        extra: Option<Type>,
    },
    Alias(Type),
}

pub struct Definition {
    pub name: String,
    pub description: Option<String>,
    pub body: Body,
    /// Whether something before it, or it itself, refers to it.
    pub is_recursive: bool,
}

pub struct Model {
    /// Each after those that it needs, so the root is last.
    pub definitions: Vec<Definition>,
    pub lost: Vec<Lost>,
}
