//! Tools with their types erased, so that they can be listed and called by name.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use super::{Call, Intent, Reply, Spec, Tool, schema};
use crate::{Error, Result};

/// One tool of the catalog.
pub(crate) struct Entry {
    pub spec: Spec,
    pub toolset: &'static str,
    /// Made on first use: most runs need few of them.
    described: OnceLock<Described>,
    derive: fn() -> Value,
    parse: Parse,
}

type Parse = Box<dyn Fn(Map<String, Value>) -> Result<Box<dyn Invocation>> + Send + Sync>;

struct Described {
    description: String,
    schema: Arc<Map<String, Value>>,
}

/// A tool with its arguments.
pub(crate) trait Invocation: Send + Sync {
    fn intent<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Intent>>;
    fn run(self: Box<Self>, call: &Call) -> BoxFuture<'_, Result<Reply>>;
}

impl<T: Tool> Invocation for T {
    fn intent<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Intent>> {
        Box::pin(Tool::intent(self, call))
    }

    fn run(self: Box<Self>, call: &Call) -> BoxFuture<'_, Result<Reply>> {
        Box::pin(Tool::run(*self, call))
    }
}

impl Entry {
    pub fn of<T: Tool>() -> Self {
        let parse = |arguments| match serde_path_to_error::deserialize::<_, T>(Value::Object(arguments)) {
            Ok(tool) => Ok(Box::new(tool) as Box<dyn Invocation>),
            Err(error) => Err(Error::invalid(error.to_string())),
        };
        Self { spec: T::SPEC, toolset: "", described: OnceLock::new(), derive: schema::of::<T>, parse: Box::new(parse) }
    }

    /// A plugin's tool. `declared` is its schema, with its description inside.
    pub(super) fn at_run_time(
        spec: Spec,
        declared: Value,
        invocation: impl Fn(Map<String, Value>) -> Box<dyn Invocation> + Send + Sync + 'static,
    ) -> Self {
        let (described, parse) = (Described::new(declared, &spec).into(), Box::new(move |it| Ok(invocation(it))));
        Self { spec, toolset: "", described, derive: Value::default, parse }
    }

    pub(super) fn in_toolset(self, toolset: &'static str) -> Self {
        Self { toolset, ..self }
    }

    pub fn description(&self) -> &str {
        &self.described().description
    }

    /// The JSON Schema of its arguments.
    pub fn schema(&self) -> &Arc<Map<String, Value>> {
        &self.described().schema
    }

    /// Its parameters in one line, as `name*: type=default`.
    pub fn signature(&self) -> String {
        schema::signature(self.schema())
    }

    pub(super) fn parse(&self, arguments: Map<String, Value>) -> Result<Box<dyn Invocation>> {
        (self.parse)(arguments)
    }

    fn described(&self) -> &Described {
        self.described.get_or_init(|| Described::new((self.derive)(), &self.spec))
    }
}

impl Described {
    fn new(declared: Value, spec: &Spec) -> Self {
        let (description, schema) = schema::for_tool(declared, spec);
        Self { description, schema: Arc::new(schema) }
    }
}
