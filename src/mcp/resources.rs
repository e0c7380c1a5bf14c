//! Resources. Each of ours is a call of a tool, so it passes the checkpoint and says what the tool says.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rmcp::{ErrorData, model::*};
use serde_json::json;

use crate::{
    Code, Error, Result,
    tools::{Caller, Status, Toolbox},
};

const TEXT: &str = "text/plain";
const LIST: &str = "device://list";
/// The start of a URI that ends in a serial, its tool, and what it holds.
const OF_A_DEVICE: [(&str, &str, &str); 3] = [
    ("device://info/", "adb_device_info", "A device's model and versions"),
    ("device://battery/", "adb_battery", "A device's battery"),
    ("device://telephony/", "adb_telephony", "A device's cellular state"),
];

pub(super) fn list(toolbox: &Toolbox) -> Vec<Resource> {
    let devices =
        Resource::new(LIST, "devices").with_description("The devices, and which is selected").with_mime_type(TEXT);
    let ours = toolbox.find("adb_devices").ok().map(|_| devices);
    ours.into_iter().chain(toolbox.children().flat_map(|child| child.resources.clone())).collect()
}

pub(super) fn templates(toolbox: &Toolbox) -> Vec<ResourceTemplate> {
    let of_devices = OF_A_DEVICE.map(|(start, tool, about)| (format!("{start}{{serial}}"), tool, about));
    let all = of_devices.into_iter().chain([("result://{tool}/{name}".into(), "adb_result_get", "A stored result")]);
    let ours = all.filter(|(_, tool, _)| toolbox.find(tool).is_ok()).map(|(uri, tool, about)| {
        ResourceTemplate::new(uri, tool.trim_start_matches("adb_")).with_description(about).with_mime_type(TEXT)
    });
    ours.chain(toolbox.children().flat_map(|child| child.templates.clone())).collect()
}

pub(super) async fn read(caller: &Arc<Caller>, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let read = async {
        match ours(caller, uri).await? {
            Some(text) => Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(TEXT)])),
            None => of_plugin(caller, uri).await,
        }
    };
    read.await.map_err(|error| {
        let data = Some(json!({"uri": uri, "code": error.code()}));
        match error.code() {
            Code::NotFound | Code::DeviceNotFound => ErrorData::resource_not_found(error.to_string(), data),
            _ => ErrorData::internal_error(error.to_string(), data),
        }
    })
}

async fn ours(caller: &Arc<Caller>, uri: &str) -> Result<Option<String>> {
    let call = async |tool, arguments| match caller.call_unattended(tool, arguments).await.result? {
        crate::tools::Reply { status: Status::Failed(code), text, .. } => Err(Error::new(code, text)),
        reply => Ok(Some(reply.text)),
    };
    if uri == LIST {
        return call("adb_devices", json!({})).await;
    }
    if let Some((tool, name)) = uri.strip_prefix("result://").and_then(|rest| rest.split_once('/')) {
        // The tool gives a page. Its consent is for the whole.
        call("adb_result_get", json!({"tool": tool, "name": name, "limit": 1})).await?;
        return caller.stored_result(tool, name).await.map(Some);
    }
    match OF_A_DEVICE.iter().find_map(|(start, tool, _)| Some((*tool, uri.strip_prefix(start)?))) {
        Some((tool, serial)) if !serial.is_empty() => {
            call(tool, json!({"device": percent_decode_str(serial).decode_utf8_lossy()})).await
        }
        _ => Ok(None),
    }
}

async fn of_plugin(caller: &Caller, uri: &str) -> Result<ReadResourceResult> {
    let toolbox = &caller.toolbox;
    let fits = |it: &ResourceTemplate| it.uri_template.split('{').next().is_some_and(|start| uri.starts_with(start));
    let child = toolbox.children().find(|child| child.resources.iter().any(|it| it.uri == uri));
    let child = child.or_else(|| toolbox.children().find(|child| child.templates.iter().any(fits)));
    let child = child.ok_or_else(|| {
        Error::new(Code::NotFound, format!("there is no resource {:?}", crate::first_chars(uri, 200)))
    })?;
    caller.forward("resources/read", child.answer(child.peer.read_resource(ReadResourceRequestParams::new(uri)))).await
}
