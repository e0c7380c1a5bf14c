//! Checking arguments against a schema. Clients send numbers, lists and booleans as strings, so any form
//! whose meaning is certain is accepted.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::{Map, Value};

use super::schema::{form, parameters};
use crate::{Error, Result};

/// A free-form object. It is declared as a string of JSON, which every client can send, and an object is accepted too.
#[derive(Debug, Clone, Default)]
pub(crate) struct Json(pub Map<String, Value>);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) if text.trim().is_empty() => Ok(Map::new()),
            Value::String(text) => serde_json::from_str(&text),
            other => serde_json::from_value(other),
        }
        .map(Self)
        .map_err(|error| D::Error::custom(format!("not a JSON object: {error}")))
    }
}

impl schemars::JsonSchema for Json {
    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "description": "A JSON object"})
    }
}

/// The arguments in their declared types and within their bounds, with defaults filled in.
pub(super) fn conform(schema: &Map<String, Value>, arguments: Map<String, Value>) -> Result<Map<String, Value>> {
    object(schema, arguments, "").map_err(Error::invalid)
}

/// Up to three of `known` that `wrong` may have been meant as, the likeliest first.
pub(super) fn nearest<'a>(wrong: &str, known: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let bare = |name: &str| crate::first_chars(name, 100).trim_start_matches("adb_").replace('_', "").to_lowercase();
    let wrong = bare(wrong);
    let mut scored: Vec<_> = known.map(|name| (strsim::jaro_winkler(&wrong, &bare(name)), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take_while(|(score, _)| *score > 0.75).take(3).map(|(_, name)| name).collect()
}

fn object(schema: &Map<String, Value>, mut given: Map<String, Value>, at: &str) -> Result<Map<String, Value>, String> {
    given.retain(|_, value| !value.is_null());
    let names = || parameters(schema).map(|(name, ..)| name);
    if let Some(unknown) = given.keys().find(|key| names().all(|name| name != *key)) {
        let guess = nearest(unknown, names()).first().map(|name| format!(" (did you mean `{name}`?)"));
        return Err(format!("there is no parameter {:?}{}", format!("{at}{unknown}"), guess.unwrap_or_default()));
    }
    let mut conformed = Map::new();
    for (name, schema, required) in parameters(schema) {
        let value = match (given.shift_remove(name), schema.get("default")) {
            (Some(value), _) => value_of(schema, value, &format!("{at}{name}"))?,
            (None, Some(default)) => default.clone(),
            (None, None) if required => return Err(format!("`{at}{name}` is required")),
            (None, None) => continue,
        };
        conformed.insert(name.into(), value);
    }
    Ok(conformed)
}

/// Errors never repeat the value, which may be a secret.
fn value_of(schema: &Value, value: Value, name: &str) -> Result<Value, String> {
    let wrong = || format!("`{name}` must be {}", form(schema));
    let kind = schema["type"].as_str().unwrap_or_default();
    let value = match value {
        Value::String(text) if !["string", ""].contains(&kind) => match serde_json::from_str::<Value>(&text) {
            Ok(decoded) if kind != "array" || decoded.is_array() => decoded,
            Err(_) if kind == "array" && text.trim_start().starts_with('[') => return Err(wrong()),
            _ if kind == "boolean" => text.to_lowercase().parse::<bool>().map_err(|_| wrong())?.into(),
            _ => text.into(),
        },
        other => other,
    };
    let value = match (kind, value) {
        ("string", Value::Number(number)) if !number.is_f64() => number.to_string().into(),
        ("string", Value::Bool(flag)) => flag.to_string().into(),
        // Only a `Json` parameter takes an object here.
        ("string", value @ (Value::String(_) | Value::Object(_))) => value,
        ("integer", Value::Number(number)) if number.is_f64() => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 9e15);
            (whole.ok_or_else(wrong)? as i64).into()
        }
        ("integer" | "number", value @ Value::Number(_)) | ("boolean", value @ Value::Bool(_)) | ("", value) => value,
        ("array", Value::Array(items)) => {
            let item = |(index, item)| value_of(&schema["items"], item, &format!("{name}[{index}]"));
            items.into_iter().enumerate().map(item).collect::<Result<_, _>>()?
        }
        ("array", only) => vec![value_of(&schema["items"], only, name)?].into(),
        ("object", Value::Object(given)) => match schema.as_object().filter(|it| it.contains_key("properties")) {
            Some(schema) => object(schema, given, &format!("{name}."))?.into(),
            None => given.into(),
        },
        _ => return Err(wrong()),
    };
    if let Some(allowed) = schema["enum"].as_array() {
        let is_same = |it: &&Value| it.as_str().zip(value.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
        return allowed.iter().find(|it| **it == value).or(allowed.iter().find(is_same)).cloned().ok_or_else(wrong);
    }
    let (size, low, high) = match &value {
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength"),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems"),
        other => (other.as_f64().unwrap_or_default(), "minimum", "maximum"),
    };
    let bounds = schema[low].as_f64().unwrap_or(f64::MIN)..=schema[high].as_f64().unwrap_or(f64::MAX);
    if bounds.contains(&size) { Ok(value) } else { Err(wrong()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(arguments: Value) -> Result<Value, String> {
        let schema = json!({"required": ["pin"], "properties": {
            "pin": {"type": "string"},
            "timeoutMs": {"type": "integer", "minimum": 1, "maximum": 9, "default": 3},
            "on": {"type": "boolean"},
            "level": {"type": "string", "enum": ["W", "E"]},
            "ports": {"type": "array", "items": {"type": "integer"}},
        }});
        object(schema.as_object().unwrap(), arguments.as_object().unwrap().clone(), "").map(Value::from)
    }

    #[test]
    fn any_form_with_a_certain_meaning_is_accepted() {
        let given = json!({"pin": "007", "timeoutMs": "5.0", "on": "True", "level": "w", "ports": "[1, \"2\"]"});
        assert_eq!(check(given), Ok(json!({"pin": "007", "timeoutMs": 5, "on": true, "level": "W", "ports": [1, 2]})));
        let given = json!({"pin": 1234, "on": null, "ports": 7});
        assert_eq!(check(given), Ok(json!({"pin": "1234", "timeoutMs": 3, "ports": [7]})));
    }

    #[test]
    fn a_refusal_names_the_parameter_and_its_form() {
        let refusals = [
            (json!({}), "`pin` is required"),
            (json!({"pin": 1.10}), "`pin` must be string"),
            (json!({"pin": "", "timeoutMs": 10}), "`timeoutMs` must be integer 1..9=3"),
            (json!({"pin": "", "timeoutMs": 1.5}), "`timeoutMs` must be integer 1..9=3"),
            (json!({"pin": "", "level": "X"}), "`level` must be W|E"),
            (json!({"pin": "", "ports": [1, "x"]}), "`ports[1]` must be integer"),
            (json!({"timeout_ms": 1}), "there is no parameter \"timeout_ms\" (did you mean `timeoutMs`?)"),
        ];
        for (arguments, refusal) in refusals {
            assert_eq!(check(arguments), Err(refusal.into()));
        }
    }
}
