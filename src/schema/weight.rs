//! Which fields and descriptions a schema's tokens go to. A definition is sent once, so it counts once.

use std::cmp::Reverse;

use serde_json::Value;

use super::outline::Outline;
use super::tokens::estimate;
use super::view::SchemaView;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weight {
    pub total: u64,
    pub descriptions: u64,
    /// The root, each field and each definition, heaviest first.
    pub rows: Vec<WeightRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WeightRow {
    pub pointer: String,
    /// Such as `customer.address`.
    pub label: String,
    /// Without its nested fields, and with its description.
    pub own: u64,
    pub description: u64,
}

pub fn measure(schema: &Value) -> Weight {
    let total = estimate(&schema.to_string());
    let mut rows = vec![WeightRow {
        pointer: String::new(),
        label: "(root)".into(),
        own: total,
        description: 0,
    }];
    // For each place, the row that pays for it.
    let mut payers: Vec<usize> = Vec::new();
    for place in Outline::new(schema).places {
        let mut payer = place.parent.map_or(0, |parent| payers[parent]);
        if let Some(name) = place.name
            && (place.keyword == "properties" || place.is_definition())
        {
            let own = estimate(&format!("{}:{}", Value::from(name), place.schema));
            rows[payer].own = rows[payer].own.saturating_sub(own);
            let label = if payer == 0 {
                name.to_owned()
            } else {
                format!("{}.{name}", rows[payer].label)
            };
            payer = rows.len();
            rows.push(WeightRow {
                pointer: place.pointer,
                label,
                own,
                description: 0,
            });
        }
        rows[payer].description += place.schema.description().map_or(0, estimate);
        payers.push(payer);
    }
    rows.sort_by_key(|row| Reverse(row.own));
    Weight {
        total,
        descriptions: rows.iter().map(|row| row.description).sum(),
        rows,
    }
}
