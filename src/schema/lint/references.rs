//! Where a `$ref` may point, what may stand beside it, and recursion.

use std::collections::HashSet;

use super::{Linter, fault};
use crate::schema::code::Code;
use crate::schema::keywords;
use crate::schema::pointer::join;
use crate::schema::repair::{Offer, is_marker};
use crate::schema::view::SchemaView;

impl Linter<'_> {
    pub(super) fn references(&mut self) {
        let (outline, plan) = (self.outline, self.plan);
        for place in &outline.places {
            let Some(address) = place.schema.reference() else {
                continue;
            };
            let at = || join(&place.pointer, "$ref");
            if place.target.is_none() && !address.starts_with('#') {
                self.flag(Code::ExternalRef, || {
                    fault(at(), "a $ref to another document", None)
                });
            } else if outline.is_indirect(place) {
                let what = "a $ref that is not the path of the root or of a top-level definition";
                self.flag(Code::IndirectRef, || fault(at(), what, Offer::hoist()));
            }
            let keys = place
                .schema
                .as_object()
                .into_iter()
                .flat_map(|object| object.keys());
            let mut siblings = keys
                .filter(|key| !key.starts_with('$') && *key != "definitions" && !is_marker(key));
            if let Some(key) = siblings.clone().find(|key| keywords::constrains(key)) {
                self.flag(Code::RefWithConstraint, || {
                    fault(at(), format!("{key} beside $ref"), plan.prepare(place))
                });
            } else if let Some(key) = siblings.next() {
                self.flag(Code::RefWithAnnotation, || {
                    fault(at(), format!("{key} beside $ref"), plan.isolate_ref(place))
                });
            }
        }
        if self.minds(Code::Recursion) {
            self.cycles(
                Code::Recursion,
                "recursion, and this $ref is on a cycle",
                |_| true,
            );
        }
        if self.minds(Code::RequiredRecursion) {
            let places = outline.places.iter().enumerate();
            let required: HashSet<_> = places
                .flat_map(|(index, place)| {
                    place
                        .schema
                        .required()
                        .map(move |name| (Some(index), Some(name)))
                })
                .collect();
            self.cycles(
                Code::RequiredRecursion,
                "a cycle that runs through required properties only",
                |index| {
                    let place = &outline.places[index];
                    match place.keyword {
                        "properties" => required.contains(&(place.parent, place.name)),
                        keyword => !matches!(keyword, "additionalProperties" | "patternProperties"),
                    }
                },
            );
        }
    }

    fn cycles(&mut self, code: Code, what: &str, follow: impl Fn(usize) -> bool) {
        let outline = self.outline;
        for index in outline.cyclic_refs(follow) {
            self.flag(code, || {
                fault(
                    join(&outline.places[index].pointer, "$ref"),
                    what,
                    Offer::unroll(),
                )
            });
        }
    }
}
