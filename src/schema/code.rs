//! What kind of thing a finding is. Output and `assets/dialects.json` name each in kebab case.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    Backreference,
    BooleanEnum,
    ComplexAllOf,
    ComplexEnum,
    ContainerInTypes,
    DanglingRef,
    DeepText,
    EmptyObject,
    EmptyRange,
    EnumCharacter,
    EnumType,
    EnumWithTypes,
    ExternalRef,
    Format,
    Grammar,
    IndirectRef,
    InvalidPattern,
    InvalidSchema,
    KeyOrder,
    LargeRepetition,
    LegacyBound,
    LegacyTuple,
    Limit,
    Lookaround,
    MinItems,
    MisspeltKeyword,
    NoItems,
    NoProperties,
    NumberBound,
    OneOfAsAnyOf,
    OpenObject,
    OpenapiNullable,
    OptionalProperty,
    PatternWithLength,
    Recursion,
    RefLoop,
    RefWithAnnotation,
    RefWithConstraint,
    RelaxedJson,
    RepeatedKey,
    RequiredRecursion,
    RootNotObject,
    RoundedNumber,
    ShorthandClass,
    Syntax,
    ToolPropertyName,
    UnanchoredPattern,
    UndeclaredRequired,
    UnicodeProperty,
    UnionWithType,
    UnknownKeyword,
    UnresolvedRef,
    UnsupportedKeyword,
    Untyped,
    UntypedEnum,
    WideEnum,
    WordBoundary,
}

impl Code {
    pub fn id(self) -> &'static str {
        self.into()
    }
}
