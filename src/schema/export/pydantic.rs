//! Pydantic 2 models, for Python 3.10 and later.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value;

use super::model::{Body, Bound, Bounds, Definition, Field, Type};
use super::{TIME_PATTERN, is_identifier, quoted, scalar, words};
use crate::schema::lint;
use crate::schema::view::unused_name;

/// Python's keywords, `BaseModel`'s attributes, and the lower-case names that annotations use.
const RESERVED: &str = "and as assert async await break class continue def del elif else except finally for from \
    global if import in is lambda nonlocal not or pass raise return try while with yield \
    construct copy dict from_orm json parse_file parse_obj parse_raw schema schema_json update_forward_refs validate \
    date list re str timedelta tuple";
const HOSTNAME_PATTERN: &str =
    r"^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?(\.[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?)*$";
const REFUSE_NUMBERS: &str = r#"def _refuse_numbers(value: object) -> object:
    """Pydantic would read a number as a timestamp or an address."""
    if isinstance(value, (int, float)):
        raise ValueError("expected a string")
    return value
"#;

const INTEGER: &str = r#"def _whole(value: object) -> object:
    """JSON Schema takes 1.0 for an integer, and StrictInt does not."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
"#;

/// The pattern as an argument of `Field`, if either of Pydantic's regex engines reads it.
pub fn pattern(text: &str) -> Option<String> {
    let suits_rust = regex_syntax::parse(text).is_ok();
    let has_foreign_escape = text
        .split("\\\\")
        .flat_map(|part| part.split('\\').skip(1))
        .any(|rest| {
            rest.starts_with(|c: char| c.is_ascii_alphabetic() && !"bBdDsSwWfnrtvux".contains(c))
                || rest.starts_with("u{")
        });
    let plain_groups = text
        .split("(?")
        .skip(1)
        .all(|rest| rest.starts_with([':', '=', '!']));
    let suits_python = plain_groups
        && !has_foreign_escape
        && !text.contains("[^]")
        && lint::pattern::error(text).is_none();
    // The default engine's `\w` and `\d` cover all of Unicode, and a counted run of them outgrows the size limit.
    if suits_python
        && (!suits_rust
            || ["\\w", "\\d", "\\b"]
                .iter()
                .any(|class| text.contains(class)))
    {
        return Some(format!("re.compile({}, re.ASCII)", quoted(text)));
    }
    suits_rust.then(|| quoted(text))
}

pub fn module(definitions: &[Definition]) -> String {
    let mut writer = Writer::default();
    let root = definitions.len().saturating_sub(1);
    let mut blocks: Vec<String> = definitions
        .iter()
        .enumerate()
        .map(|(index, next)| writer.definition(next, index == root))
        .collect();
    if writer.has_integers {
        blocks.insert(0, INTEGER.to_owned());
    }
    if writer.refuses_numbers {
        blocks.insert(0, REFUSE_NUMBERS.to_owned());
    }
    if definitions.iter().any(|definition| definition.is_recursive) {
        blocks.push(
            writer
                .classes
                .iter()
                .map(|name| format!("{name}.model_rebuild()\n"))
                .collect(),
        );
    }
    let line = |(module, names): (&&str, &BTreeSet<&str>)| {
        format!(
            "from {module} import {}\n",
            Vec::from_iter(names.iter().copied()).join(", ")
        )
    };
    let standard: String = writer
        .imports
        .iter()
        .filter(|(module, _)| **module != "pydantic")
        .map(line)
        .collect();
    let standard = format!(
        "{}{standard}",
        if writer.uses_re { "import re\n" } else { "" }
    );
    let pydantic: String = writer
        .imports
        .get_key_value("pydantic")
        .map(line)
        .unwrap_or_default();
    format!("{standard}\n{pydantic}\n\n{}", blocks.join("\n\n"))
        .trim_start()
        .to_owned()
}

#[derive(Default)]
struct Writer {
    imports: BTreeMap<&'static str, BTreeSet<&'static str>>,
    classes: Vec<String>,
    uses_re: bool,
    refuses_numbers: bool,
    has_integers: bool,
}

impl Writer {
    fn import(&mut self, module: &'static str, name: &'static str) -> &'static str {
        self.imports.entry(module).or_default().insert(name);
        name
    }

    fn definition(&mut self, definition: &Definition, is_root: bool) -> String {
        let Definition {
            name,
            description,
            body,
            is_recursive,
        } = definition;
        let docstring = description
            .as_deref()
            .map(|text| format!("    \"\"{}\"\"\n\n", quoted(text)))
            .unwrap_or_default();
        let (base, members) = match body {
            Body::Alias(kind) if !is_root && !is_recursive => {
                let kind = self.expression(kind);
                // A bare forward reference would make the alias a string.
                return format!(
                    "{name} = {}\n",
                    if kind.starts_with('"') {
                        format!("{}[{kind}]", self.import("typing", "Union"))
                    } else {
                        kind
                    }
                );
            }
            Body::Alias(kind) => (
                "RootModel",
                format!("    root: {}\n", self.expression(kind)),
            ),
            Body::Object { fields, extra } => ("BaseModel", self.members(fields, extra.as_ref())),
        };
        self.classes.push(name.clone());
        format!(
            "class {name}({}):\n{docstring}{members}",
            self.import("pydantic", base)
        )
    }

    fn members(&mut self, fields: &[Field], extra: Option<&Type>) -> String {
        let policy = if extra.is_some() { "allow" } else { "forbid" };
        let mut text = format!(
            "    model_config = {}(extra=\"{policy}\")\n",
            self.import("pydantic", "ConfigDict")
        );
        if let Some(kind) = extra.filter(|kind| !matches!(kind, Type::Any)) {
            text += &format!(
                "    __pydantic_extra__: dict[str, {}]\n",
                self.expression(kind)
            );
        }
        text += if fields.is_empty() { "" } else { "\n" };
        let mut taken: HashSet<String> = fields.iter().map(|field| field.name.clone()).collect();
        for field in fields {
            let attribute = attribute(&field.name, &mut taken);
            let mut arguments = Vec::new();
            if !field.is_required {
                arguments.push(format!(
                    "default={}",
                    literal(field.default.as_ref().unwrap_or(&Value::Null))
                ));
            }
            arguments.extend(
                (attribute != field.name).then(|| format!("alias={}", quoted(&field.name))),
            );
            arguments.extend(
                field
                    .description
                    .as_deref()
                    .map(|text| format!("description={}", quoted(text))),
            );
            text += &format!("    {attribute}: {}", self.expression(&field.kind));
            if !arguments.is_empty() {
                text += &format!(
                    " = {}({})",
                    self.import("pydantic", "Field"),
                    arguments.join(", ")
                );
            }
            text.push('\n');
        }
        text
    }

    fn expression(&mut self, kind: &Type) -> String {
        match kind {
            Type::Any => self.import("typing", "Any").into(),
            Type::Null => "None".into(),
            Type::Boolean => self.import("pydantic", "StrictBool").into(),
            Type::Number { is_integer, bounds } => {
                // An integer takes only whole bounds, so a fraction is checked on a float that must be whole.
                let is_int = *is_integer
                    && bounds.iter().all(|(_, number)| {
                        number
                            .as_f64()
                            .is_some_and(|n| n.fract() == 0.0 && n.abs() < 1e18)
                    });
                let mut arguments = arguments(bounds, ["ge", "le", "gt", "lt", "multiple_of"]);
                if *is_integer
                    && !is_int
                    && bounds.iter().all(|(bound, _)| *bound != Bound::MultipleOf)
                {
                    arguments.push("multiple_of=1".into());
                }
                let base =
                    self.import("pydantic", if is_int { "StrictInt" } else { "StrictFloat" });
                if is_int {
                    self.integer(base, &arguments)
                } else {
                    self.constrained(base, &arguments)
                }
            }
            Type::String {
                format: Some(format),
                ..
            } => self.formatted(format),
            Type::String {
                pattern: text,
                length,
                ..
            } => self.string(text.as_deref(), length),
            Type::Literals(values) => {
                format!(
                    "{}[{}]",
                    self.import("typing", "Literal"),
                    Vec::from_iter(values.iter().map(literal)).join(", ")
                )
            }
            Type::Array { item, length } => {
                let base = format!("list[{}]", self.expression(item));
                self.constrained(&base, &arguments(length, LENGTHS))
            }
            Type::Tuple(members) => format!("tuple[{}]", self.all(members)),
            Type::Map(value) => format!("dict[str, {}]", self.expression(value)),
            Type::Union(choices) => {
                format!("{}[{}]", self.import("typing", "Union"), self.all(choices))
            }
            Type::Named {
                name,
                is_forward: true,
            } => quoted(name),
            Type::Named { name, .. } => name.clone(),
        }
    }

    fn all(&mut self, kinds: &[Type]) -> String {
        Vec::from_iter(kinds.iter().map(|kind| self.expression(kind))).join(", ")
    }

    fn string(&mut self, text: Option<&str>, length: &Bounds) -> String {
        let mut arguments = arguments(length, LENGTHS);
        if let Some(pattern) = text.and_then(pattern) {
            self.uses_re |= pattern.starts_with("re.");
            arguments.push(format!("pattern={pattern}"));
        }
        self.constrained("str", &arguments)
    }

    fn formatted(&mut self, format: &str) -> String {
        let (module, name) = match format {
            "email" => return self.import("pydantic", "EmailStr").into(),
            "uri" => return self.import("pydantic", "AnyUrl").into(),
            "uuid" => return self.import("uuid", "UUID").into(),
            "date-time" => ("pydantic", "AwareDatetime"),
            "date" => ("datetime", "date"),
            "duration" => ("datetime", "timedelta"),
            "ipv4" => ("ipaddress", "IPv4Address"),
            "ipv6" => ("ipaddress", "IPv6Address"),
            "time" => return self.string(Some(TIME_PATTERN), &Bounds::new()),
            _ => return self.string(Some(HOSTNAME_PATTERN), &Bounds::new()),
        };
        self.refuses_numbers = true;
        let (annotated, before) = (
            self.import("typing", "Annotated"),
            self.import("pydantic", "BeforeValidator"),
        );
        format!(
            "{annotated}[{}, {before}(_refuse_numbers)]",
            self.import(module, name)
        )
    }

    fn integer(&mut self, base: &str, arguments: &[String]) -> String {
        self.has_integers = true;
        let bounds = match arguments {
            [] => String::new(),
            _ => format!(
                "{}({}), ",
                self.import("pydantic", "Field"),
                arguments.join(", ")
            ),
        };
        let (annotated, before) = (
            self.import("typing", "Annotated"),
            self.import("pydantic", "BeforeValidator"),
        );
        format!("{annotated}[{base}, {bounds}{before}(_whole)]")
    }

    fn constrained(&mut self, base: &str, arguments: &[String]) -> String {
        if arguments.is_empty() {
            return base.to_owned();
        }
        format!(
            "{}[{base}, {}({})]",
            self.import("typing", "Annotated"),
            self.import("pydantic", "Field"),
            arguments.join(", ")
        )
    }
}

const LENGTHS: [&str; 2] = ["min_length", "max_length"];

/// `names` are in the order of [`Bound`].
fn arguments<const N: usize>(bounds: &Bounds, names: [&str; N]) -> Vec<String> {
    let argument = |(bound, number): &(Bound, serde_json::Number)| {
        let number = number.to_string();
        format!(
            "{}={}",
            names[*bound as usize],
            number.strip_suffix(".0").unwrap_or(&number)
        )
    };
    bounds.iter().map(argument).collect()
}

/// The field's name where Python and Pydantic allow it, or else a free one like it.
fn attribute(name: &str, taken: &mut HashSet<String>) -> String {
    let is_allowed = |name: &str| {
        let starts_well =
            name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.starts_with("model_");
        starts_well && is_identifier(name) && RESERVED.split(' ').all(|word| word != name)
    };
    if is_allowed(name) {
        return name.to_owned();
    }
    let plain = Vec::from_iter(words(name)).join("_").to_lowercase();
    let wanted = [plain.clone(), format!("{plain}_")]
        .into_iter()
        .find(|name| is_allowed(name));
    let name = unused_name(
        &wanted.unwrap_or_else(|| format!("field_{plain}")),
        |name| taken.contains(name),
    );
    taken.insert(name.clone());
    name
}

fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(", "))
        }
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(key, value)| format!("{}: {}", quoted(key), literal(value)));
            format!("{{{}}}", Vec::from_iter(members).join(", "))
        }
        _ => scalar(value),
    }
}
