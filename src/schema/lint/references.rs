//! Where a `$ref` may point, what may stand beside it, and recursion.

use std::collections::HashSet;

use super::{Linter, fault};
use crate::schema::fix::{Offer, is_marker};
use crate::schema::keywords;
use crate::schema::pointer::join;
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
                self.flag("external-ref", || {
                    fault(at(), "a $ref to another document", None)
                });
            } else if outline.is_indirect(place) {
                let what = "a $ref that is not the path of the root or of a top-level definition";
                self.flag("indirect-ref", || fault(at(), what, Offer::hoist()));
            }
            let keys = place
                .schema
                .as_object()
                .into_iter()
                .flat_map(|object| object.keys());
            let mut siblings = keys
                .filter(|key| !key.starts_with('$') && *key != "definitions" && !is_marker(key));
            if let Some(key) = siblings.clone().find(|key| keywords::constrains(key)) {
                self.flag("ref-with-constraint", || {
                    fault(at(), format!("{key} beside $ref"), plan.prepare(place))
                });
            } else if let Some(key) = siblings.next() {
                self.flag("ref-with-annotation", || {
                    fault(at(), format!("{key} beside $ref"), plan.isolate_ref(place))
                });
            }
        }
        if self.minds("recursion") {
            self.cycles(
                "recursion",
                "recursion, and this $ref is on a cycle",
                |_| true,
            );
        }
        if self.minds("required-recursion") {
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
                "required-recursion",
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

    fn cycles(&mut self, code: &'static str, what: &str, follow: impl Fn(usize) -> bool) {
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
