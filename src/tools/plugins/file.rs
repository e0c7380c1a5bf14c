//! A plugin's file, and the tools that it makes of workflows.

use std::{collections::BTreeMap, sync::Arc};

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::schema::Foreign;
use crate::{
    Error, Result, first_chars,
    tools::{
        Call, Effect, Entry, Intent, Reply, Spec,
        catalog::Invocation,
        workflow::{self, Variables, Workflow},
    },
};

pub(super) const VERSION: u32 = 1;
const FIELDS: [&str; 9] =
    ["name", "version", "prefix", "tools", "command", "args", "env", "startTimeoutMs", "timeoutMs"];
const RESERVED: [&str; 4] = ["device", "run_in_background", "result_handle", "result_handle_ttl"];

/// A plugin in which validation found nothing wrong.
pub(crate) struct PluginFile {
    pub name: String,
    pub version: String,
    pub prefix: String,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Tools(Vec<Arc<WorkflowTool>>),
    Program(Program),
}

/// An MCP server on standard input and output.
pub(crate) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub start_timeout_ms: u64,
    pub timeout_ms: u64,
}

pub(crate) struct WorkflowTool {
    pub name: String,
    pub effect: Effect,
    description: String,
    schema: Foreign,
    workflow: Workflow,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Written {
    name: String,
    version: String,
    #[serde(default)]
    prefix: String,
    tools: Option<Vec<WrittenTool>>,
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    start_timeout_ms: Option<u64>,
    timeout_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct WrittenTool {
    name: String,
    description: String,
    #[serde(default)]
    input_schema: Map<String, Value>,
    effect: Effect,
    workflow: Map<String, Value>,
}

impl PluginFile {
    pub fn parse(json: &Value) -> Result<Self> {
        if json["formatVersion"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(Error::invalid("its format is newer than this program's").with_hint("update adbwire"));
        }
        let mut fields = json.as_object().cloned().ok_or_else(|| Error::invalid("a plugin is a JSON object"))?;
        // Fields for people are passed over. A misspelling of one of ours is refused.
        fields.retain(|key, _| {
            FIELDS.iter().any(|it| strsim::osa_distance(&it.to_lowercase(), &key.to_lowercase()) <= 1)
        });
        let written = serde_path_to_error::deserialize(Value::from(fields));
        let Written { name, version, prefix, tools, command, args, env, start_timeout_ms, timeout_ms, .. } =
            written.map_err(|error| Error::invalid(error.to_string()))?;
        let kind = match (tools, command) {
            (Some(tools), None) => Kind::Tools(tools.into_iter().map(|it| it.checked(&prefix)).collect::<Result<_>>()?),
            (None, Some(command)) => {
                // Some clients give a server ten seconds to start.
                let start_timeout_ms = start_timeout_ms.unwrap_or(8_000).min(120_000);
                let timeout_ms = timeout_ms.unwrap_or(60_000).min(3_600_000);
                Kind::Program(Program { command, args, env, start_timeout_ms, timeout_ms })
            }
            _ => return Err(Error::invalid("a plugin has either `tools` or `command`")),
        };
        Ok(Self { name, version, prefix, kind })
    }
}

/// The name under which a plugin's tool is offered. Ours, now and later, start with `adb_`.
pub(super) fn tool_name(prefix: &str, name: &str) -> Result<String> {
    let name = format!("{prefix}{name}");
    if !(1..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        Err(Error::invalid(format!("{:?} is not a name of 1 to 64 letters, digits, _ and -", first_chars(&name, 80))))
    } else if name.to_lowercase().starts_with("adb_") || name == "all" {
        Err(Error::invalid(format!("the name {name} is kept for built-in tools"))
            .with_hint("rename it, or set a `prefix`"))
    } else {
        Ok(name)
    }
}

impl WrittenTool {
    fn checked(mut self, prefix: &str) -> Result<Arc<WorkflowTool>> {
        let (name, schema) = (tool_name(prefix, &self.name)?, Foreign::new(&self.input_schema));
        let parameters: Vec<_> = schema.parameters().cloned().collect();
        if let Some(reserved) = parameters.iter().find(|it| RESERVED.contains(&it.as_str())) {
            return Err(Error::invalid(format!("{name}: the parameter `{reserved}` is adbwire's own")));
        }
        self.workflow.entry("name").or_insert(name.as_str().into());
        let workflow = Workflow::parse(&self.workflow.into(), &parameters).map_err(|error| error.context(&name))?;
        if self.effect < workflow.effect() {
            return Err(Error::invalid(format!(
                "{name} claims to be {}, but its steps are {}",
                self.effect,
                workflow.effect()
            )));
        }
        Ok(Arc::new(WorkflowTool { name, effect: self.effect, description: self.description, schema, workflow }))
    }
}

impl WorkflowTool {
    pub(super) fn entry(self: &Arc<Self>) -> Entry {
        let (spec, tool) = (Spec::new(self.name.clone().leak(), self.effect).core(), self.clone());
        Entry::at_run_time(spec, self.schema.declared(&self.description), move |arguments| {
            Box::new(WorkflowCall { tool: tool.clone(), given: workflow::variables(&arguments) })
        })
    }
}

struct WorkflowCall {
    tool: Arc<WorkflowTool>,
    given: Variables,
}

impl Invocation for WorkflowCall {
    fn intent<'a>(&'a self, _: &'a Call) -> BoxFuture<'a, Result<Intent>> {
        Box::pin(async { self.tool.workflow.intent(self.tool.effect, &self.given) })
    }

    fn run(self: Box<Self>, call: &Call) -> BoxFuture<'_, Result<Reply>> {
        Box::pin(async move { self.tool.workflow.run(call, &self.given).await })
    }
}
