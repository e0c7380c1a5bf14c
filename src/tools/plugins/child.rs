//! A plugin that is another MCP server, run as our child.

use std::{path::Path, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::{
    Peer, RoleClient, ServiceError, ServiceExt,
    model::{
        self, CallToolRequestParams, CallToolResult, ContentBlock, Prompt, Resource, ResourceContents, ResourceTemplate,
    },
    service::RunningService,
};
use serde_json::{Map, Value, json};

use super::{
    INSIDE_PLUGIN, PluginFile,
    file::{Program, tool_name},
    schema::Foreign,
};
use crate::{
    Code, Error, Result,
    android::screen::{Encoded, ImageFormat},
    host::{self, Running},
    tools::{Call, Effect, Entry, Intent, Reply, Spec, catalog::Invocation},
};

/// How long it has to leave by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

/// A running server, and what it offered when it started.
pub(crate) struct Child {
    name: String,
    pub prefix: String,
    pub prompts: Vec<Prompt>,
    pub resources: Vec<Resource>,
    pub templates: Vec<ResourceTemplate>,
    pub peer: Peer<RoleClient>,
    patience: Duration,
    running: Mutex<Option<(RunningService<RoleClient, ()>, Running)>>,
}

impl Child {
    pub(super) async fn start(file: &PluginFile, program: &Program, folder: &Path) -> Result<(Arc<Self>, Vec<Entry>)> {
        let (process, pipes) = command(&file.name, program, folder)?.converse()?;
        let greet = async {
            let service = ().serve(pipes).await?;
            let offers = service.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default();
            let tools = if offers.tools.is_some() { service.list_all_tools().await? } else { Vec::new() };
            // Many servers announce these and then lack one of the lists.
            let (mut prompts, mut resources, mut templates) = Default::default();
            if offers.prompts.is_some() {
                prompts = service.list_all_prompts().await.unwrap_or_default();
            }
            if offers.resources.is_some() {
                resources = service.list_all_resources().await.unwrap_or_default();
                templates = service.list_all_resource_templates().await.unwrap_or_default();
            }
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((service, tools, prompts, resources, templates))
        };
        let limit = Duration::from_millis(program.start_timeout_ms);
        let (service, tools, prompts, resources, templates) = match tokio::time::timeout(limit, greet).await {
            Ok(Ok(greeted)) => greeted,
            Ok(Err(error)) => {
                let ended = tokio::time::timeout(GRACE, process.ended()).await;
                let cause = ended.map_or(error.to_string(), |ended| format!("it {}", ended.how()));
                return Err(Error::new(Code::CommandFailed, format!("it did not start as an MCP server: {cause}")));
            }
            Err(_) => {
                return Err(Error::new(Code::Timeout, format!("it did not start within {} s", limit.as_secs_f32()))
                    .with_hint("raise its `startTimeoutMs`"));
            }
        };
        let child = Arc::new(Self {
            name: file.name.clone(),
            prefix: file.prefix.clone(),
            prompts,
            resources,
            templates,
            peer: service.peer().clone(),
            patience: Duration::from_millis(program.timeout_ms),
            running: Mutex::new(Some((service, process))),
        });
        let entries = tools.into_iter().map(|tool| child.entry(tool)).collect::<Result<_>>()?;
        Ok((child, entries))
    }

    pub fn has_ended(&self) -> bool {
        self.peer.is_transport_closed()
    }

    /// Awaits a request to it, for as long as its file allows.
    pub async fn answer<T>(&self, request: impl Future<Output = Result<T, ServiceError>>) -> Result<T> {
        let plugin = format!("the plugin {}", crate::printable(&self.name));
        match tokio::time::timeout(self.patience, request).await.map_err(|_| Error::timeout(&plugin, self.patience))? {
            Ok(answer) => Ok(answer),
            Err(ServiceError::McpError(error)) => {
                Err(Error::new(Code::CommandFailed, format!("{plugin}: {}", error.message)))
            }
            Err(error @ (ServiceError::TransportClosed | ServiceError::TransportSend(_))) => Err(Error::new(
                Code::CommandFailed,
                format!("{plugin} has ended ({error}); a call under way may have run"),
            )
            .with_hint("restart the server to load it again")),
            Err(error) => Err(Error::new(Code::ProtocolError, format!("{plugin}: {error}"))),
        }
    }

    /// Closes its input, which is how MCP asks a server to leave, and kills it if it stays.
    pub(crate) async fn stop(&self) {
        let Some((service, process)) = self.running.lock().take() else { return };
        drop(tokio::time::timeout(GRACE, async { tokio::join!(service.cancel(), process.ended()) }).await);
        process.kill();
    }

    /// Whatever a tool says of itself, it is a program on this computer.
    fn entry(self: &Arc<Self>, tool: model::Tool) -> Result<Entry> {
        let name = tool_name(&self.prefix, &tool.name.replace(['.', '/'], "_"))?;
        let spec = Spec::new(name.leak(), Effect::HostExec).core().without_device().foreign();
        let (child, schema) = (self.clone(), Foreign::new(&tool.input_schema));
        let declared = schema.declared(tool.description.as_deref().unwrap_or_default());
        Ok(Entry::at_run_time(spec, declared, move |arguments: Map<String, Value>| {
            let request = CallToolRequestParams::new(tool.name.clone()).with_arguments(schema.restore(arguments));
            Box::new(Forwarded { child: child.clone(), request })
        }))
    }
}

fn command(name: &str, program: &Program, folder: &Path) -> Result<host::Program> {
    let path = program.env.get("PATH").map(Into::into).or(std::env::var_os("PATH"));
    let found =
        host::Program::find_on(path, folder, &program.command, "install it, or correct the plugin's `command`")?;
    let with_variables = program.env.iter().fold(found, |it, (name, value)| it.env(name, value));
    Ok(with_variables.args(&program.args).env(INSIDE_PLUGIN, name))
}

struct Forwarded {
    child: Arc<Child>,
    request: CallToolRequestParams,
}

impl Invocation for Forwarded {
    fn intent<'a>(&'a self, _: &'a Call) -> BoxFuture<'a, Result<Intent>> {
        let note = format!("It belongs to the plugin {}.", crate::printable(&self.child.name));
        Box::pin(async { Ok(Intent::new(Effect::HostExec).noting(note)) })
    }

    fn run(self: Box<Self>, _: &Call) -> BoxFuture<'_, Result<Reply>> {
        let Self { child, request } = *self;
        Box::pin(async move { child.answer(child.peer.call_tool(request)).await.map(reply) })
    }
}

/// A reply holds text and one picture. Anything else is named.
fn reply(result: CallToolResult) -> Reply {
    let (mut texts, mut image) = (Vec::new(), None);
    for block in result.content {
        match block {
            ContentBlock::Text(block) => texts.push(block.text),
            ContentBlock::Image(block)
                if image.is_none() && ["image/png", "image/jpeg"].contains(&&*block.mime_type) =>
            {
                let format = if block.mime_type == "image/png" { ImageFormat::Png } else { ImageFormat::Jpeg };
                image =
                    BASE64_STANDARD.decode(block.data).ok().map(|bytes| Encoded { format, width: 0, height: 0, bytes });
            }
            ContentBlock::Resource(model::EmbeddedResource {
                resource: ResourceContents::TextResourceContents { text, .. },
                ..
            }) => {
                texts.push(text);
            }
            ContentBlock::ResourceLink(link) => texts.push(link.uri),
            other => texts.push(format!("[{} content left out]", json!(other)["type"].as_str().unwrap_or("other"))),
        }
    }
    let text = match &result.structured_content {
        Some(value) if texts.is_empty() => value.to_string(),
        _ => texts.join("\n"),
    };
    let reply = Reply::new(&text, json!({"text": text, "result": result.structured_content}));
    image.into_iter().fold(reply, Reply::with_image).failed_if(result.is_error == Some(true), Code::CommandFailed)
}
