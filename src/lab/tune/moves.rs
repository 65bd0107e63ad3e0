//! What to try next. Each opening is tried once, the likeliest to help first, and then the errors choose.

use fastrand::Rng;

use super::examples::{Chooser, Errors};
use super::leads::{Kind, Lead};
use super::places::Object;
use super::setup::Setup;
use super::variant::{Part, Variant};
use crate::score::{Tally, member_name};

const FIRST_EXAMPLES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Lead(Kind),
    FirstExamples,
    MoreExamples,
    OtherExamples,
    FewerExamples,
    ShuffleExamples,
    OrderAsInInput,
    ShiftWeakField,
    OrderEnums,
    Describe,
    /// With this keyword. Each is tried alone, since providers differ in those that they take.
    Constrain(&'static str),
    /// The search asks the writer for this one.
    AskWriter,
}

pub const OPENINGS: [Move; 12] = [
    Move::Lead(Kind::Reasoning),
    Move::FirstExamples,
    Move::OrderAsInInput,
    Move::Lead(Kind::Quote),
    Move::Lead(Kind::Quotes),
    Move::MoreExamples,
    Move::AskWriter,
    Move::Constrain("pattern"),
    Move::Constrain("minimum"),
    Move::Lead(Kind::Stated),
    Move::Describe,
    Move::OrderEnums,
];

/// These go round until the calls are spent.
pub const ROUND: [Move; 9] = [
    Move::OtherExamples,
    Move::ShiftWeakField,
    Move::MoreExamples,
    Move::OtherExamples,
    Move::ShiftWeakField,
    Move::ShuffleExamples,
    Move::OtherExamples,
    Move::AskWriter,
    Move::FewerExamples,
];

pub struct Challenge {
    pub what: String,
    pub part: Part,
    pub variant: Variant,
}

pub struct Mover<'a> {
    setup: &'a Setup,
    chooser: Chooser<'a>,
    random: Rng,
}

impl<'a> Mover<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            chooser: Chooser::new(setup),
            random: Rng::with_seed(setup.seed),
        }
    }

    /// `None` where it does not apply.
    pub fn make(&mut self, which: Move, best: &Variant, errors: &Errors) -> Option<Challenge> {
        let (setup, mut variant) = (self.setup, best.clone());
        let (schema, places, labels) = (setup.schema.value(), &setup.places, &setup.labels);
        let (part, what) = match which {
            Move::Lead(kind) => {
                let lead = Lead::new(kind, self.object_for(kind, errors)?);
                let what = format!("{} as the first field", lead.field());
                variant.lead = Some(lead);
                (Part::FirstField, what)
            }
            Move::OrderAsInInput => {
                for object in &places.objects {
                    let position = |name: &String| {
                        labels
                            .0
                            .get(&member_name(&object.field, name))
                            .and_then(|field| field.mean_position())
                            .unwrap_or(1.0)
                    };
                    let mut order = object.members.clone();
                    order.sort_by(|a, b| position(a).total_cmp(&position(b)));
                    set_order(&mut variant, object, order);
                }
                (Part::FieldOrder, "the fields in the input's order".into())
            }
            Move::ShiftWeakField => (
                Part::FieldOrder,
                self.move_weak_field(&mut variant, errors)?,
            ),
            // A grammar does not show the model that order.
            Move::OrderEnums if setup.is_local() => return None,
            Move::OrderEnums => {
                variant.enums = labels.enums(schema, places);
                (Part::EnumOrder, "the commonest enum values first".into())
            }
            Move::Describe => {
                variant.descriptions = labels
                    .descriptions(schema, places)
                    .into_iter()
                    .chain(variant.descriptions)
                    .collect();
                (Part::Descriptions, "descriptions from the labels".into())
            }
            Move::Constrain(keyword) => {
                for (pointer, mut keywords) in labels.constraints(schema, places) {
                    if let Some(found) = keywords.remove_entry(keyword) {
                        variant
                            .constraints
                            .entry(pointer)
                            .or_default()
                            .extend([found]);
                    }
                }
                (Part::Constraints, format!("a {keyword} from the labels"))
            }
            Move::AskWriter => return None,
            _ => (
                Part::Examples,
                self.change_examples(which, &mut variant.examples, errors),
            ),
        };
        (variant != *best).then_some(Challenge {
            what,
            part,
            variant,
        })
    }

    fn change_examples(
        &mut self,
        which: Move,
        examples: &mut Vec<usize>,
        errors: &Errors,
    ) -> String {
        let (present, count) = (examples.clone(), examples.len());
        let choose = |kept, count, random: &mut Rng| {
            self.chooser.choose(&present, kept, count, errors, random)
        };
        let mut without = |dropped: usize, random: &mut Rng| {
            for _ in 0..dropped {
                examples.remove(random.usize(..examples.len()));
            }
            examples.clone()
        };
        let random = &mut self.random;
        let (changed, what) = match which {
            _ if count == 0 => (choose(Vec::new(), FIRST_EXAMPLES, random), "examples"),
            Move::MoreExamples => (
                choose(present.clone(), count + count.min(FIRST_EXAMPLES), random),
                "examples, with more against its errors",
            ),
            Move::OtherExamples => (
                choose(without(count.div_ceil(4), random), count, random),
                "examples, a quarter of them new",
            ),
            Move::FewerExamples => (without(count / 3, random), "examples, for fewer tokens"),
            _ => {
                let mut shuffled = present.clone();
                random.shuffle(&mut shuffled);
                (shuffled, "examples in another order")
            }
        };
        *examples = changed;
        format!("{} {what}", examples.len())
    }

    /// The object with the most faults, of those that `kind` suits.
    fn object_for(&self, kind: Kind, errors: &Errors) -> Option<&'a Object> {
        let tallies = |object: &Object| {
            object
                .members
                .iter()
                .filter_map(|name| {
                    errors
                        .fields
                        .get(&member_name(&object.field, name))
                        .copied()
                })
                .collect::<Vec<Tally>>()
        };
        let is_quotable = |object: &Object| {
            object
                .members
                .iter()
                .filter_map(|name| self.setup.labels.0.get(&member_name(&object.field, name)))
                .any(|field| field.mean_position().is_some())
        };
        let suits = |object: &&Object| match kind {
            Kind::Quote => object.field.ends_with("[]") && is_quotable(object),
            Kind::Quotes => object.field.is_empty() && is_quotable(object),
            Kind::Stated => {
                !object.field.contains("[]")
                    && tallies(object)
                        .iter()
                        .any(|tally| tally.invented + tally.omitted > 0)
            }
            // A model as small as the embedded ones only rambles.
            Kind::Reasoning => object.field.is_empty() && !self.setup.is_local(),
        };
        self.setup
            .places
            .objects
            .iter()
            .filter(suits)
            .max_by_key(|object| tallies(object).iter().map(Tally::faults).sum::<u32>())
    }

    /// A field is chosen as often as it has faults.
    fn move_weak_field(&mut self, variant: &mut Variant, errors: &Errors) -> Option<String> {
        let movable = self
            .setup
            .places
            .objects
            .iter()
            .filter(|object| object.members.len() > 1);
        let members =
            movable.flat_map(|object| object.members.iter().map(move |name| (object, name)));
        let faults = |object: &Object, name| {
            errors
                .fields
                .get(&member_name(&object.field, name))
                .map_or(0, Tally::faults) as usize
        };
        let tickets: Vec<_> = members
            .flat_map(|(object, name)| std::iter::repeat_n((object, name), faults(object, name)))
            .collect();
        let (object, name) = self.random.choice(tickets)?;
        let mut order = variant
            .orders
            .get(&object.field)
            .unwrap_or(&object.members)
            .clone();
        let from = order.iter().position(|other| other == name)?;
        let to = (from + self.random.usize(1..order.len())) % order.len();
        let moved = order.remove(from);
        order.insert(to, moved);
        set_order(variant, object, order);
        Some(format!(
            "{} in place {}",
            member_name(&object.field, name),
            to + 1
        ))
    }
}

fn set_order(variant: &mut Variant, object: &Object, order: Vec<String>) {
    if order == object.members {
        variant.orders.remove(&object.field);
    } else {
        variant.orders.insert(object.field.clone(), order);
    }
}
