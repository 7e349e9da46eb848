//! A tool's input schema, cut down from the API's own. A model reads the whole list on every turn.

use std::collections::BTreeMap;

use rmcp::model::JsonObject;
use serde_json::{Value, json};
use utoipa::ToSchema;

/// `T`'s fields, less those in `without`, with references written out.
pub fn of<T: ToSchema>(without: &[&str]) -> JsonObject {
    let mut named = Vec::new();
    T::schemas(&mut named);
    let named =
        named.into_iter().map(|(name, schema)| (format!("#/components/schemas/{name}"), json!(schema))).collect();
    let mut fields = compact(json!(T::schema()), &named)["properties"].as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| !without.contains(&name.as_str()));
    fields
}

/// Leaving a field out says all that a null or a default would.
fn compact(mut schema: Value, named: &BTreeMap<String, Value>) -> Value {
    let description = schema.get("description").cloned();
    let inner = match (schema["$ref"].as_str(), schema["oneOf"].as_array()) {
        (Some(reference), _) => named.get(reference).cloned().map(|mut target| {
            // A type's own description is for people who read the API.
            target.as_object_mut().map(|target| target.remove("description"));
            target
        }),
        (_, Some(options)) => options.iter().find(|option| option["type"] != "null").cloned(),
        _ => None,
    };
    let mut kept = match inner {
        Some(inner) => compact(inner, named),
        None => json!({"type": schema["type"].get(0).unwrap_or(&schema["type"])}),
    };
    if let Value::Object(fields) = schema["properties"].take() {
        kept["properties"] = fields.into_iter().map(|(name, field)| (name, compact(field, named))).collect();
    }
    for (key, value) in [
        ("items", schema.get("items").map(|items| compact(items.clone(), named))),
        ("enum", schema.get("enum").cloned()),
        ("description", description),
    ] {
        if let Some(value) = value {
            kept[key] = value;
        }
    }
    kept
}

/// For fields that another tool has described already.
pub fn undescribed(mut fields: JsonObject) -> JsonObject {
    for field in fields.values_mut().filter_map(Value::as_object_mut) {
        field.remove("description");
    }
    fields
}
