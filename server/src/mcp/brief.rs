use serde::Serialize;
use serde_json::Value;

/// JSON without what is null, empty or false, as every token is paid for.
pub fn brief(answer: impl Serialize) -> String {
    fn prune(value: &mut Value) {
        match value {
            Value::Array(entries) => entries.iter_mut().for_each(prune),
            Value::Object(fields) => fields.retain(|name, field| {
                prune(field);
                // These two say something by being false.
                let is_empty = field.is_null() || *field == "" || field.as_array().is_some_and(Vec::is_empty);
                !is_empty && (*field != false || ["passed", "quote_found"].contains(&name.as_str()))
            }),
            _ => {}
        }
    }
    let mut value = serde_json::json!(answer);
    prune(&mut value);
    value.to_string()
}
