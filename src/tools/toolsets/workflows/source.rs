//! The `workflow` parameter.

use serde_json::Value;

use crate::tools::{
    prelude::*,
    workflow::{Saved, json_of},
};

/// The workflow's JSON, a saved name, or a file
#[derive(Deserialize, JsonSchema)]
#[schemars(inline, extend("type" = "string"))]
pub struct Source(Value);

impl Source {
    pub fn json(&self, call: &Call) -> Result<Value> {
        let Value::String(text) = &self.0 else { return Ok(self.0.clone()) };
        let is_in_project = || call.paths().readable(text).is_ok_and(|path| path.is_file());
        if text.contains(['{', '\n']) {
            json_of(text)
        } else if text.contains(['/', '\\']) || text.to_lowercase().ends_with(".json") && is_in_project() {
            Saved::read(&call.paths().readable(text)?)
        } else {
            Saved(call.store()).get(text)
        }
    }
}
