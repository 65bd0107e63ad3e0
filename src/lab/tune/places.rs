//! Where each field of an answer is written in its schema.

use serde_json::Value;

use crate::schema::outline::Outline;
use crate::schema::view::SchemaView;
use crate::score::member_name;

/// One subschema. `field` is as in `lines[].total`, and empty for the whole answer.
pub struct Place {
    pub field: String,
    pub pointer: String,
    /// It is what `properties` has for that field.
    pub is_property: bool,
}

pub struct Object {
    pub field: String,
    pub pointer: String,
    pub members: Vec<String>,
}

pub struct Places {
    pub all: Vec<Place>,
    /// Only those that are the one form that their field can take.
    pub objects: Vec<Object>,
}

impl Places {
    pub fn of(schema: &Value) -> Self {
        let outline = Outline::new(schema);
        let (mut all, mut objects) = (Vec::new(), Vec::new());
        let mut seen = vec![false; outline.places.len()];
        let mut stack = vec![(0, String::new())];
        while let Some((index, field)) = stack.pop() {
            if std::mem::replace(&mut seen[index], true) {
                continue;
            }
            let place = &outline.places[index];
            for &child in place.children.iter().rev() {
                match (outline.places[child].keyword, outline.places[child].name) {
                    ("properties", Some(name)) => stack.push((child, member_name(&field, name))),
                    ("items", _) => stack.push((child, format!("{field}[]"))),
                    ("allOf" | "anyOf" | "oneOf", _) => stack.push((child, field.clone())),
                    _ => {}
                }
            }
            stack.extend(place.target.map(|target| (target, field.clone())));
            let members: Vec<String> = place
                .schema
                .properties()
                .map(|(name, _)| name.clone())
                .collect();
            if !members.is_empty() {
                objects.push(Object {
                    field: field.clone(),
                    pointer: place.pointer.clone(),
                    members,
                });
            }
            all.push(Place {
                field,
                pointer: place.pointer.clone(),
                is_property: place.keyword == "properties",
            });
        }
        let fields: Vec<String> = objects.iter().map(|object| object.field.clone()).collect();
        objects.retain(|object| {
            fields
                .iter()
                .filter(|field| **field == object.field)
                .count()
                == 1
        });
        Self { all, objects }
    }

    pub fn object(&self, field: &str) -> Option<&Object> {
        self.objects.iter().find(|object| object.field == field)
    }
}
