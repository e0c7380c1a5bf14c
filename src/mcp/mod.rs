//! The MCP front end. It only translates: the rules are in `tools`.

mod approval;
mod connection;
mod lines;
mod prompts;
mod resources;
mod stdio;

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, OnceLock},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::FutureExt;
use rmcp::{ErrorData, RoleServer, ServerHandler, model::*, service::RequestContext};

use self::approval::Request;
pub(crate) use self::{connection::Connection, stdio::serve_stdio};
use crate::{
    Code, Error,
    android::screen::ImageFormat,
    tools::{Caller, Effect, Entry, Outcome, Status, Toolbox, error_value},
};

/// Clients cut this at 2,048 characters.
const INSTRUCTIONS: &str = include_str!("instructions.md");

/// Serves one client, or one request that belongs to no session.
pub(crate) struct Server {
    shared: Arc<Caller>,
    /// The state that ends with this server.
    own: OnceLock<Arc<Caller>>,
}

impl Server {
    /// Uses `shared`, until a handshake begins a session with state of its own.
    pub fn new(shared: Arc<Caller>) -> Self {
        Self { shared, own: OnceLock::new() }
    }

    fn for_one(caller: Arc<Caller>) -> Self {
        Self { shared: caller.clone(), own: caller.into() }
    }

    /// `--toolsets inspect` has no resources or prompts.
    fn toolbox_beyond_tools(&self) -> Result<&Toolbox, ErrorData> {
        match &self.caller().toolbox {
            toolbox if toolbox.settings.toolsets.iter().any(|name| name != "inspect") => Ok(toolbox),
            _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "--toolsets inspect offers only tools", None)),
        }
    }

    fn caller(&self) -> &Arc<Caller> {
        self.own.get().unwrap_or(&self.shared)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.own.get().inspect(|caller| caller.end_jobs());
    }
}

impl ServerHandler for Server {
    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        self.own.get_or_init(|| self.shared.sibling());
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    fn get_info(&self) -> ServerConfig {
        let capabilities = match self.toolbox_beyond_tools() {
            Ok(_) => ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools().build(),
            Err(_) => ServerCapabilities::builder().enable_tools().build(),
        };
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("adbwire", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions(&self.caller().toolbox))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.caller().toolbox.listed().map(declaration).collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::list(self.toolbox_beyond_tools()?)))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates(self.toolbox_beyond_tools()?)))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        self.toolbox_beyond_tools()?;
        resources::read(self.caller(), &request.uri).await.map(Into::into)
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list(self.toolbox_beyond_tools()?)))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        self.toolbox_beyond_tools()?;
        prompts::get(self.caller(), request).await.map(Into::into)
    }

    async fn call_tool(
        &self,
        mut params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (arguments, cancelled) = (params.arguments.take().unwrap_or_default(), context.ct.clone());
        let request = Arc::new(Request::new(self.caller(), &params, context));
        let call = AssertUnwindSafe(self.caller().call(&params.name, arguments, request.clone())).catch_unwind();
        let failed = |error| Outcome { result: Err(error), serial: None };
        let outcome = match cancelled.run_until_cancelled(call).await {
            Some(outcome) => outcome.unwrap_or_else(|_| failed(Error::panicked())),
            None => failed(Error::new(Code::Cancelled, "the call was cancelled; what it had done stays done")),
        };
        Ok(match request.finish() {
            Some(question) => question.into(),
            None => result(outcome, self.caller().toolbox.settings.structured).into(),
        })
    }
}

/// The refusal of a message past `limit` bytes, on any transport.
pub(crate) fn too_large(limit: u64) -> String {
    format!("a message is at most {}", crate::limit_size(limit))
}

/// Without the sentences that name a tool which this server withholds.
fn instructions(toolbox: &crate::tools::Toolbox) -> String {
    let sentences = INSTRUCTIONS.split_inclusive('\n').flat_map(|line| line.split_inclusive(". "));
    let text: String = sentences
        .map(|it| if toolbox.withheld_in(it).next().is_none() { it } else { &it[it.trim_end_matches('\n').len()..] })
        .collect();
    match crate::tools::secret_names().join(", ") {
        names if names.is_empty() => text.trim_end().into(),
        names => format!("{text}\nSecrets: {}", crate::first_chars(&names, 300)),
    }
}

fn declaration(entry: &Entry) -> Tool {
    // A tool with no hints counts as destructive.
    let annotations = match entry.spec.effect {
        Effect::Read => ToolAnnotations::new().read_only(true),
        effect => ToolAnnotations::new().destructive(effect.needs_approval()),
    };
    Tool::new(entry.spec.name, entry.description().to_owned(), entry.schema().clone()).with_annotations(annotations)
}

fn result(Outcome { result, serial }: Outcome, structured: bool) -> CallToolResult {
    let reply = match result {
        Ok(reply) => reply,
        Err(error) => {
            let mut result = CallToolResult::error(vec![ContentBlock::text(error.to_string())]);
            result.structured_content = structured.then(|| error_value(&error, serial.as_deref()));
            return result;
        }
    };
    // Some clients drop an image that comes with structured content.
    let value = (structured && reply.image.is_none()).then(|| reply.value());
    let image = reply.image.map(|image| {
        let kind = if image.format == ImageFormat::Png { "image/png" } else { "image/jpeg" };
        ContentBlock::image(BASE64_STANDARD.encode(image.bytes), kind)
    });
    let mut result = CallToolResult::success([ContentBlock::text(reply.text)].into_iter().chain(image).collect());
    result.is_error = Some(matches!(reply.status, Status::Failed(_)));
    result.structured_content = value;
    result
}
