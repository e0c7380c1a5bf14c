//! Other people's schemas in our plain form. What that form cannot say is passed as a string of JSON.

use serde_json::{Map, Value, json};

const DEEPEST: usize = 8;
const MOST_NODES: usize = 2_000;
/// Marks a node that stands for any JSON. It is dropped from what clients see.
const ENCODED: &str = "x-encoded";

/// A tool's schema with no references or unions left.
pub(super) struct Foreign(Value);

impl Foreign {
    pub fn new(schema: &Map<String, Value>) -> Self {
        let root = Value::from(schema.clone());
        let simple = Simplifier { root: &root, budget: MOST_NODES }.node(&root, 0);
        Self(if simple["properties"].is_object() { simple } else { json!({"type": "object", "properties": {}}) })
    }

    pub fn parameters(&self) -> impl Iterator<Item = &String> {
        self.0["properties"].as_object().into_iter().flat_map(Map::keys)
    }

    /// As a built-in tool's type would declare it.
    pub fn declared(&self, description: &str) -> Value {
        let mut schema = self.0.clone();
        schema["description"] = description.into();
        schema
    }

    /// The arguments as the original schema wants them.
    pub fn restore(&self, arguments: Map<String, Value>) -> Map<String, Value> {
        restore_fields(&self.0, arguments)
    }
}

fn restore_fields(schema: &Value, fields: Map<String, Value>) -> Map<String, Value> {
    let field = |(name, value): (String, _)| schema["properties"].get(&name).map(|it| (name, restore(it, value)));
    fields.into_iter().filter_map(field).collect()
}

fn restore(schema: &Value, value: Value) -> Value {
    match value {
        Value::String(text) if schema[ENCODED] == true => serde_json::from_str(&text).unwrap_or(text.into()),
        Value::Array(items) => items.into_iter().map(|item| restore(&schema["items"], item)).collect(),
        Value::Object(fields) if schema["properties"].is_object() => restore_fields(schema, fields).into(),
        other => other,
    }
}

struct Simplifier<'a> {
    root: &'a Value,
    /// References can make a small schema unfold without end.
    budget: usize,
}

impl Simplifier<'_> {
    fn node(&mut self, node: &Value, depth: usize) -> Value {
        let is_affordable = self.budget > 0;
        self.budget = self.budget.saturating_sub(1);
        let simple = (depth <= DEEPEST && is_affordable).then(|| self.expressed(node, depth + 1)).flatten();
        let mut simple = simple.unwrap_or_else(|| json!({"type": "string", "description": "As JSON", ENCODED: true}));
        let is_encoded = simple[ENCODED] == true;
        if let Some(text) = node["description"].as_str() {
            simple["description"] = if is_encoded { format!("{text} (as JSON)") } else { text.into() }.into();
        }
        if let Some(default) = node.get("default").filter(|default| !default.is_null()) {
            simple["default"] = if is_encoded { default.to_string().into() } else { default.clone() };
        }
        simple
    }

    fn expressed(&mut self, node: &Value, depth: usize) -> Option<Value> {
        if let Some(reference) = node["$ref"].as_str() {
            return Some(self.node(self.root.pointer(reference.strip_prefix('#')?)?, depth));
        }
        let union = ["anyOf", "oneOf", "allOf"].iter().find_map(|union| node[union].as_array());
        if let Some(branches) = union.filter(|_| node.get("type").is_none()) {
            let branches: Vec<_> =
                branches.iter().filter(|it| it["type"] != "null").map(|it| self.node(it, depth)).collect();
            if let [only] = &branches[..] {
                return Some(only.clone());
            }
            let choices = branches.iter().map(|it| it["enum"].as_array().filter(|_| it["type"] == "string").cloned());
            return Some(json!({"type": "string", "enum": choices.collect::<Option<Vec<_>>>()?.concat()}));
        }
        let choices = node.get("const").map(|only| vec![only.clone()]).or(node["enum"].as_array().cloned());
        let kinds = node["type"].as_array().map_or(std::slice::from_ref(&node["type"]), Vec::as_slice);
        let kind = match kinds.iter().filter_map(Value::as_str).filter(|kind| *kind != "null").collect::<Vec<_>>()[..] {
            [kind] => kind,
            [] if node["properties"].is_object() => "object",
            [] if choices.as_ref().is_some_and(|all| all.iter().all(Value::is_string)) => "string",
            _ => return None,
        };
        let mut simple = json!({"type": kind, "enum": choices});
        for bound in ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"] {
            simple[bound] = json!(node[bound].as_number());
        }
        match kind {
            "string" | "integer" | "number" | "boolean" => {}
            "array" => simple["items"] = self.node(&node["items"], depth),
            "object" => {
                let is_open = node.get("additionalProperties").is_some_and(|more| more != false) && depth > 1;
                let properties = node["properties"].as_object().filter(|all| !all.is_empty() && !is_open)?;
                simple["properties"] = properties.iter().map(|(name, it)| (name, self.node(it, depth))).collect();
                simple["required"] = json!(node["required"].as_array());
            }
            _ => return None,
        }
        Some(simple)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::{Effect, Spec, schema};

    #[test]
    fn what_is_past_8_levels_or_2000_nodes_is_passed_as_text() {
        let object = |properties: Value| json!({"type": "object", "properties": properties});
        let deep = |levels| (0..levels).fold(json!({"type": "integer"}), |inner, _| object(json!({"a": inner})));
        let wide = |nodes| object((1..nodes).map(|n: usize| (n.to_string(), json!({"type": "integer"}))).collect());
        let encoded = |schema: Value| Foreign::new(schema.as_object().unwrap()).0.to_string().matches(ENCODED).count();
        assert_eq!([deep(8), deep(9), wide(2000), wide(2001)].map(encoded), [0, 1, 0, 1]);
    }

    #[test]
    fn references_and_unions_become_plain_and_their_values_come_back() {
        let original = json!({
            "type": "object", "required": ["tree"],
            "$defs": {"Tree": {"type": "object", "properties": {"left": {"$ref": "#/$defs/Tree"}, "n": {"type": ["integer", "null"]}}}},
            "properties": {
                "tree": {"$ref": "#/$defs/Tree"},
                "id": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
                "mode": {"anyOf": [{"const": "a"}, {"enum": ["b"]}, {"type": "null"}], "default": "a"},
                "rows": {"type": "array", "items": {"type": "object"}},
            },
        });
        let foreign = Foreign::new(original.as_object().unwrap());
        let (_, plain) = schema::for_tool(foreign.declared(""), &Spec::new("t", Effect::Read).without_device());
        let plain = Value::from(plain);
        assert!(!["$ref", "anyOf", "null", ENCODED].iter().any(|word| plain.to_string().contains(word)), "{plain}");
        assert_eq!(plain["properties"]["mode"], json!({"type": "string", "enum": ["a", "b"], "default": "a"}));
        let given = json!({"tree": {"n": 1}, "id": "7", "rows": ["{\"a\":1}", {"b": 2}], "device": "x"});
        let restored = foreign.restore(given.as_object().unwrap().clone());
        assert_eq!(Value::from(restored), json!({"tree": {"n": 1}, "id": 7, "rows": [{"a": 1}, {"b": 2}]}));
    }
}
