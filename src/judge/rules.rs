//! Business rules: deterministic checks in CEL over `answer` and `input`.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::{Context, Env, ExecutionError, IdedExpr};
use serde_json::Value;

use super::arithmetic;
use crate::run::{Rule, RuleResult};
use crate::schema::answer::{Answer, TooManyValues};
use crate::schema::shape::{NoSuchField, Shape};
use crate::schema::text::shorten;
use crate::schema::{Schema, pointer};

/// The parser recurses, so the length bounds its depth.
const MAX_EXPRESSION_BYTES: usize = 4096;

pub(super) const LONG_NUMBERS: &str = "Ask for a number that long as a string.";

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

/// Whether to stop a rule that is still running.
pub type GiveUp<'a> = &'a (dyn Fn() -> bool + Send + Sync);

/// Why a rule could hold for no answer.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RuleError {
    #[error("its expression is empty")]
    Empty,
    #[error("it is longer than the limit of {MAX_EXPRESSION_BYTES} bytes")]
    TooLong,
    #[error("column {column}: {message}")]
    Syntax { column: isize, message: String },
    #[error("it reads {0}, and a rule has only answer and input")]
    UnknownName(String),
    #[error("it calls {0}, which is not a function of CEL")]
    UnknownFunction(String),
    #[error("it does not give true or false")]
    NoCondition,
    #[error(transparent)]
    Field(#[from] NoSuchField),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("Rule {number}{} is broken: {error}.", if .label.is_empty() { String::new() } else { format!(" ({})", shorten(.label, 80)) })]
pub struct BrokenRule {
    pub number: usize,
    pub label: String,
    pub error: RuleError,
}

/// Why the rules gave no verdict.
#[derive(Debug, thiserror::Error)]
pub enum Undecided {
    #[error("The rule {0} was stopped before it finished")]
    Stopped(String),
    #[error("The rule {rule} may read the number at {}, which cannot be compared exactly", pointer::display(.pointer))]
    Rounded { rule: String, pointer: String },
    #[error(transparent)]
    TooLarge(#[from] TooManyValues),
}

impl Undecided {
    pub fn next_step(&self) -> &'static str {
        match self {
            Self::Stopped(_) => "Make the rule cheaper, or raise the time budget.",
            Self::Rounded { .. } => LONG_NUMBERS,
            Self::TooLarge(_) => "Ask for less.",
        }
    }
}

/// What an expression reads.
#[derive(Default)]
struct Reads {
    input: bool,
    /// Each `answer.FIELD`, and whether it is only tested with `has`.
    fields: Vec<(String, bool)>,
    /// `answer` in any other way.
    whole_answer: bool,
}

struct Compiled {
    rule: Rule,
    expression: IdedExpr,
    reads: Reads,
}

impl Rule {
    fn compile(&self, shape: Option<&Shape>) -> Result<Compiled, RuleError> {
        if self.expression.trim().is_empty() {
            return Err(RuleError::Empty);
        } else if self.expression.len() > MAX_EXPRESSION_BYTES {
            return Err(RuleError::TooLong);
        }
        let program = ENV
            .compile(&self.expression)
            .map_err(|errors| syntax_error(&errors))?;
        let mut expression = program.expression().clone();
        if !may_be_condition(&expression.expr) {
            return Err(RuleError::NoCondition);
        }
        let mut reads = Reads::default();
        prepare(&mut expression, &mut Vec::new(), &mut reads)?;
        for (field, _) in &reads.fields {
            let is_tested = reads.fields.contains(&(field.clone(), true));
            if let Some(missing) = shape.and_then(|shape| shape.forbids(field))
                && !is_tested
            {
                return Err(missing.into());
            }
        }
        Ok(Compiled {
            rule: self.clone(),
            expression,
            reads,
        })
    }
}

fn syntax_error(errors: &cel::ParseErrors) -> RuleError {
    let first = errors.errors.first();
    // The parser goes on to list every token that it would have taken.
    let message = first.and_then(|first| first.msg.split(" expecting {").next());
    RuleError::Syntax {
        column: first.map_or(0, |first| first.pos.1),
        message: message.unwrap_or_default().to_owned(),
    }
}

fn may_be_condition(expression: &Expr) -> bool {
    match expression {
        Expr::Literal(literal) => matches!(literal, LiteralValue::Boolean(_)),
        Expr::Call(call) => {
            arithmetic::function_for(&call.func_name).is_none() && call.func_name != "size"
        }
        Expr::List(_) | Expr::Map(_) => false,
        _ => true,
    }
}

/// Checks the names in `expression`, notes what it reads, and hands its arithmetic to our own functions.
/// `bound` are the variables of the macros around it.
fn prepare(
    expression: &mut IdedExpr,
    bound: &mut Vec<String>,
    reads: &mut Reads,
) -> Result<(), RuleError> {
    let is_free = |expr: &Expr, wanted: &str, bound: &[String]| matches!(expr, Expr::Ident(name) if name == wanted && !bound.contains(name));
    let mut inner: Vec<&mut IdedExpr> = Vec::new();
    match &mut expression.expr {
        Expr::Ident(name) if bound.contains(name) => {}
        Expr::Ident(name) => match name.as_str() {
            "answer" => reads.whole_answer = true,
            "input" => reads.input = true,
            _ if is_declared(Expr::Ident(name.clone())) => {}
            _ => return Err(RuleError::UnknownName(name.clone())),
        },
        Expr::Select(select) if is_free(&select.operand.expr, "answer", bound) => {
            reads.fields.push((select.field.clone(), select.test))
        }
        Expr::Select(select) => inner.push(&mut select.operand),
        Expr::Call(call) => {
            // A macro adds to its hidden result with `+`, and CEL does that in place.
            let accumulates = matches!(call.args.first().map(|first| &first.expr), Some(Expr::Ident(name)) if name.starts_with('@'));
            let in_namespace = is_free(
                &call
                    .target
                    .as_ref()
                    .map(|target| target.expr.clone())
                    .unwrap_or_default(),
                "optional",
                bound,
            );
            match arithmetic::function_for(&call.func_name) {
                Some(ours) if !accumulates => ours.clone_into(&mut call.func_name),
                _ if in_namespace || is_known_function(call) => {}
                _ => return Err(RuleError::UnknownFunction(call.func_name.clone())),
            }
            if !in_namespace {
                inner.extend(call.target.as_deref_mut());
            }
            inner.extend(&mut call.args);
        }
        Expr::Comprehension(each) => {
            prepare(&mut each.iter_range, bound, reads)?;
            let outside = bound.len();
            bound.extend(
                [&each.iter_var, &each.accu_var]
                    .into_iter()
                    .chain(&each.iter_var2)
                    .cloned(),
            );
            for part in [
                &mut each.accu_init,
                &mut each.loop_cond,
                &mut each.loop_step,
                &mut each.result,
            ] {
                prepare(part, bound, reads)?;
            }
            bound.truncate(outside);
        }
        Expr::List(list) => inner.extend(&mut list.elements),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    inner.extend([&mut entry.key, &mut entry.value]);
                }
            }
        }
        _ => {}
    }
    inner
        .into_iter()
        .try_for_each(|part| prepare(part, bound, reads))
}

/// CEL has no list of its names, but it tells an undeclared one from one that is used wrongly.
fn is_declared(expr: Expr) -> bool {
    let outcome = Context::with_env(ENV.clone()).resolve(&IdedExpr { id: 0, expr });
    !matches!(outcome, Err(ExecutionError::UndeclaredReference(_)))
}

fn is_known_function(call: &CallExpr) -> bool {
    let null = || IdedExpr {
        id: 0,
        expr: Expr::Literal(LiteralValue::Null),
    };
    let is_operator = !call.func_name.starts_with(char::is_alphabetic);
    is_operator
        || is_declared(Expr::Call(CallExpr {
            func_name: call.func_name.clone(),
            target: call.target.as_ref().map(|_| null().into()),
            args: call.args.iter().map(|_| null()).collect(),
        }))
}

/// Rules compiled once, to be shared by many calls.
#[derive(Clone, Default)]
pub struct Rules(Arc<Vec<Compiled>>);

#[derive(Default)]
pub struct Checked {
    pub results: Vec<RuleResult>,
    /// Those that read an input that there is none of.
    pub skipped: Vec<String>,
}

impl Rules {
    /// `schema` is what the answers will fit.
    pub fn new(rules: &[Rule], schema: Option<&Schema>) -> Result<Self, BrokenRule> {
        let shape = if rules.is_empty() {
            None
        } else {
            schema.map(Shape::new)
        };
        let mut compiled = Vec::new();
        for (rule, number) in rules.iter().zip(1..) {
            let broken = |error| BrokenRule {
                number,
                label: rule.label().to_owned(),
                error,
            };
            compiled.push(rule.compile(shape.as_ref()).map_err(broken)?);
        }
        Ok(Self(Arc::new(compiled)))
    }

    pub fn as_written(&self) -> Vec<Rule> {
        self.0
            .iter()
            .map(|compiled| compiled.rule.clone())
            .collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|rule| rule.rule.label().to_owned())
            .collect()
    }

    pub fn check(
        &self,
        answer: &Answer,
        input: Option<&str>,
        give_up: GiveUp,
    ) -> Result<Checked, Undecided> {
        let mut checked = Checked::default();
        if self.0.is_empty() {
            return Ok(checked);
        }
        let mut context = Context::with_env(ENV.clone());
        arithmetic::install(&mut context);
        context.set_interrupt(&give_up);
        context.add_variable_from_value("answer", to_cel(answer.to_value()?));
        context.add_variable_from_value("input", input.unwrap_or_default());
        for rule in self.0.iter() {
            if rule.reads.input && input.is_none() {
                checked.skipped.push(rule.rule.label().to_owned());
            } else {
                checked.results.push(RuleResult {
                    name: rule.rule.label().to_owned(),
                    problem: rule.problem(answer, &context)?,
                });
            }
        }
        Ok(checked)
    }
}

impl Compiled {
    fn problem(&self, answer: &Answer, context: &Context) -> Result<Option<String>, Undecided> {
        let may_read = |at: &str| {
            let is_in =
                |(field, _): &(String, bool)| pointer::is_within(at, &pointer::join("", field));
            self.reads.whole_answer || self.reads.fields.iter().any(is_in)
        };
        if let Some(number) = answer
            .rounded_numbers
            .iter()
            .find(|number| may_read(&number.pointer))
        {
            return Err(Undecided::Rounded {
                rule: self.rule.label().to_owned(),
                pointer: number.pointer.clone(),
            });
        }
        Ok(match context.resolve(&self.expression) {
            Ok(cel::Value::Bool(true)) => None,
            Ok(cel::Value::Bool(false)) => Some("does not hold".into()),
            Ok(other) => Some(format!(
                "gives a value of type {}, not true or false",
                other.type_of()
            )),
            Err(ExecutionError::Interrupted) => {
                return Err(Undecided::Stopped(self.rule.label().to_owned()));
            }
            Err(error) => Some(format!(
                "cannot be evaluated: {}",
                shorten(&error.to_string(), 300)
            )),
        })
    }
}

/// Whole numbers become CEL's `int`. Serde would make them `uint`, which CEL's functions do not take.
fn to_cel(value: Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(whole), _) => whole.into(),
            (None, Some(large)) => large.into(),
            (None, None) => number.as_f64().unwrap_or(f64::NAN).into(),
        },
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(members) => members
            .into_iter()
            .map(|(key, value)| (key, to_cel(value)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}
