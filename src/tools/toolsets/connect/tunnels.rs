//! Forwards and reverses that a client keeps track of by id.

use std::time::Instant;

use futures_util::future::join_all;
use parking_lot::Mutex;

use super::mappings::Direction;
use crate::{Device, Mapping, counted, tools::prelude::*};

#[derive(Default)]
struct Tunnels(Mutex<Vec<Tunnel>>);

#[derive(Clone)]
struct Tunnel {
    id: String,
    device: Device,
    direction: Direction,
    mapping: Mapping,
    opened: Instant,
}

impl Tunnel {
    async fn exists(&self) -> Result<bool> {
        // Only a server keeps a mapping beyond our link, and it loses it with its own.
        if self.device.current_session().is_none() {
            return Ok(false);
        }
        Ok(self.direction.list(&self.device).await?.contains(&self.mapping))
    }

    /// Leaves alone a mapping that someone else has since made on the same socket.
    async fn close(&self) -> Result<()> {
        if self.exists().await? {
            self.direction.remove(&self.device, self.direction.listening(&self.mapping)).await?;
        }
        Ok(())
    }

    fn line(&self) -> String {
        format!("{} on {}: {}", self.id, self.device.serial(), self.direction.describe(&self.mapping))
    }

    fn value(&self) -> serde_json::Value {
        json!({
            "id": self.id, "device": self.device.serial(), "direction": self.direction, "hostSpec": self.mapping.local,
            "deviceSpec": self.mapping.remote, "ageSeconds": self.opened.elapsed().as_secs(),
        })
    }
}

/// Open a forward or a reverse, and get an id to close it by.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Open {
    direction: Direction,
    /// Such as tcp:8080
    device_spec: String,
    /// A forward picks a free port without it
    host_spec: Option<String>,
}

impl Tool for Open {
    const SPEC: Spec = Spec::new("adb_tunnel_open", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let Self { direction, device_spec, host_spec } = self;
        let local = host_spec.or((direction == Direction::Forward).then(|| "tcp:0".into()));
        let local = local.ok_or_else(|| Error::invalid("a reverse needs `hostSpec`"))?;
        let mapping = direction.open(call, &local, &device_spec).await?;
        let id = format!("tun_{:06x}", crate::random() & 0xff_ffff);
        let tunnel = Tunnel { id, device: call.device().await?.clone(), direction, mapping, opened: Instant::now() };
        call.caller().state::<Tunnels>().0.lock().push(tunnel.clone());
        Ok(Reply::new(format!("Opened {}", tunnel.line()), tunnel.value()))
    }
}

/// List the tunnels opened with adb_tunnel_open, and whether each still exists.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

impl Tool for List {
    const SPEC: Spec = Spec::new("adb_tunnel_list", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut tunnels = call.caller().state::<Tunnels>().0.lock().clone();
        if let Some(name) = call.named_device() {
            // A device that has gone keeps its tunnels in the list. Any other name must be a device's.
            let has_tunnels = tunnels.iter().any(|tunnel| tunnel.device.serial() == name);
            let serial = if has_tunnels { name } else { call.device().await?.serial() };
            tunnels.retain(|tunnel| tunnel.device.serial() == serial);
        }
        let (mut text, mut rows) = (counted(tunnels.len(), "tunnel"), Vec::new());
        for (tunnel, exists) in tunnels.iter().zip(join_all(tunnels.iter().map(Tunnel::exists)).await) {
            let state = exists.as_ref().map_or_else(Error::message, |&exists| if exists { "open" } else { "gone" });
            text += &format!("\n{}, {} s old, {state}", tunnel.line(), tunnel.opened.elapsed().as_secs());
            let mut row = tunnel.value();
            (row["exists"], row["problem"]) = (json!(exists.as_ref().ok()), json!(exists.as_ref().err()));
            rows.push(row);
        }
        Ok(Reply::new(text, json!({"tunnels": rows})))
    }
}

/// Close a tunnel, or all of them.
#[derive(Deserialize, JsonSchema)]
pub struct Close {
    /// An id, or "all"
    id: String,
}

impl Tool for Close {
    const SPEC: Spec = Spec::new("adb_tunnel_close", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let tracked = call.caller().state::<Tunnels>();
        let mut tunnels = tracked.0.lock().clone();
        tunnels.retain(|tunnel| self.id == "all" || self.id == tunnel.id);
        if tunnels.is_empty() && self.id != "all" {
            return Err(Error::new(Code::NotFound, format!("no tunnel is called {:?}", self.id))
                .with_hint("see adb_tunnel_list"));
        }
        let (mut closed, mut failed, mut lines) = (Vec::new(), Vec::new(), String::new());
        for tunnel in tunnels {
            match tunnel.close().await {
                Ok(()) => closed.push(tunnel.id),
                Err(error) => {
                    lines += &format!("\n{} is still listed: {}", tunnel.id, error.message());
                    failed.push(json!({"id": tunnel.id, "error": error}));
                }
            }
        }
        tracked.0.lock().retain(|tunnel| !closed.contains(&tunnel.id));
        let reply = Reply::new(
            format!("Closed {}{lines}", counted(closed.len(), "tunnel")),
            json!({"closed": closed, "failed": failed}),
        );
        Ok(reply.failed_if(!failed.is_empty(), Code::CommandFailed))
    }
}
