//! The `workflow` parameter.

use serde_json::Value;

use crate::tools::{
    prelude::*,
    workflow::{Saved, json_of},
};

/// The workflow's JSON, a saved name, or a path with a slash
#[derive(Deserialize, JsonSchema)]
#[schemars(inline, extend("type" = "string"))]
pub struct Source(Value);

impl Source {
    pub fn json(&self, call: &Call) -> Result<Value> {
        let Value::String(text) = &self.0 else { return Ok(self.0.clone()) };
        if text.contains(['{', '\n']) {
            json_of(text)
        } else if text.contains(['/', '\\']) {
            Saved::read(&call.paths().readable(text)?)
        } else {
            Saved(call.store()).get(text)
        }
    }
}
