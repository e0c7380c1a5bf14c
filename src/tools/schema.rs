//! Schemas in the plain form that every client and model accepts: one type a node, no references, no unions.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::{Spec, results};

const KEPT: [&str; 13] = [
    "type",
    "description",
    "enum",
    "default",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "items",
    "properties",
    "required",
];

pub(super) fn of<T: JsonSchema>() -> Value {
    SchemaSettings::draft07().with(|it| it.inline_subschemas = true).into_generator().into_root_schema_for::<T>().into()
}

/// A tool's description and schema, with the parameters that its spec adds.
pub(super) fn for_tool(derived: Value, spec: &Spec) -> (String, Map<String, Value>) {
    let mut schema = plain(derived);
    let description = schema.shift_remove("description");
    schema.insert("type".into(), "object".into());
    let properties = schema.entry("properties").or_insert(json!({})).as_object_mut().expect("an object");
    if spec.stores_result {
        let (shortest, longest) = results::LIFETIMES.into_inner();
        let ttl = json!({"type": "integer", "description": "Seconds", "minimum": shortest, "maximum": longest});
        properties.insert("result_handle".into(), json!({"type": "string", "description": "Store it under this name"}));
        properties.insert("result_handle_ttl".into(), ttl);
    }
    if spec.runs_in_background {
        properties.insert("run_in_background".into(), json!({"type": "boolean"}));
    }
    // Some model APIs refuse an object with no properties.
    if spec.takes_device || properties.is_empty() {
        properties.insert("device".into(), json!({"type": "string"}));
    }
    (description.as_ref().and_then(Value::as_str).unwrap_or_default().into(), schema)
}

fn plain(node: Value) -> Map<String, Value> {
    let Value::Object(mut node) = node else { return Map::new() };
    for union in ["anyOf", "oneOf", "allOf"] {
        let Some(Value::Array(branches)) = node.shift_remove(union) else { continue };
        let branches: Vec<_> = branches.into_iter().filter(|branch| branch["type"] != "null").map(plain).collect();
        let values = branches.iter().filter_map(|branch| branch.get("enum")?.as_array()).flatten().cloned();
        let merged = match &branches[..] {
            [only] => only.clone(),
            _ => Map::from_iter([("type".into(), "string".into()), ("enum".into(), values.collect())]),
        };
        for (key, value) in merged {
            node.entry(key).or_insert(value);
        }
    }
    if let Some(only) = node.shift_remove("const") {
        node.insert("enum".into(), json!([only]));
    }
    let mut schema = Map::new();
    for (key, value) in KEPT.into_iter().filter_map(|key| Some((key, node.shift_remove(key)?))) {
        let value = match (key, value) {
            ("type", Value::Array(types)) => types.into_iter().find(|kind| kind != "null").unwrap_or_default(),
            ("enum", Value::Array(values)) => values.into_iter().filter(|value| !value.is_null()).collect(),
            ("description", Value::String(text)) => text.split_whitespace().collect::<Vec<_>>().join(" ").into(),
            ("items", items) => plain(items).into(),
            ("properties", Value::Object(all)) => all.into_iter().map(|(name, it)| (name, plain(it))).collect(),
            // A parameter with a default need not be given.
            ("required", Value::Array(names)) => {
                let has_default = |name: &str| schema["properties"][name].get("default").is_some();
                let has_default: &dyn Fn(&str) -> bool = &has_default;
                names.into_iter().filter(|name| !name.as_str().is_some_and(has_default)).collect()
            }
            (_, value) => value,
        };
        if ![Value::Null, json!(false), json!(""), json!([])].contains(&value) {
            Map::insert(&mut schema, key.into(), value);
        }
    }
    schema
}

/// Each parameter of an object's schema: its name, its own schema, and whether it is required.
pub(crate) fn parameters(schema: &Map<String, Value>) -> impl Iterator<Item = (&str, &Value, bool)> {
    let required = schema.get("required").and_then(Value::as_array);
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    properties.map(move |(name, it)| (&**name, it, required.is_some_and(|all| all.iter().any(|it| it == name))))
}

pub(super) fn signature(schema: &Map<String, Value>) -> String {
    let parameter = |(name, schema, required): (&str, &Value, bool)| {
        if name.starts_with("result_handle") {
            return name.into();
        }
        let help = schema["description"].as_str().map(|help| format!(" ({})", help.trim_end_matches('.')));
        format!("{name}{}: {}{}", if required { "*" } else { "" }, form(schema), help.unwrap_or_default())
    };
    parameters(schema).map(parameter).collect::<Vec<_>>().join("; ")
}

/// The values that a parameter takes, as `integer 1..100=30`.
pub(crate) fn form(schema: &Value) -> String {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let mut form = match (&schema["enum"], schema["type"].as_str(), schema.as_object()) {
        (Value::Array(values), ..) => values.iter().map(word).collect::<Vec<_>>().join("|"),
        (_, Some("array"), _) => format!("[{}]", form(&schema["items"])),
        (_, Some("object"), Some(object)) => format!("{{{}}}", signature(object)),
        (_, kind, _) => kind.unwrap_or("any").into(),
    };
    let bound = |keys: [&str; 3]| keys.into_iter().find_map(|key| schema.get(key)).map(word);
    match (bound(["minimum", "minItems", "minLength"]), bound(["maximum", "maxItems", "maxLength"])) {
        (low, None) if low.as_deref().is_none_or(|low| low == "0") => {}
        (low, high) => form += &format!(" {}..{}", low.unwrap_or_default(), high.unwrap_or_default()),
    }
    schema.get("default").map_or(form.clone(), |default| format!("{form}={}", word(default)))
}
