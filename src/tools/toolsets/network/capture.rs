//! Packet captures, one for each device.

use std::{collections::HashMap, sync::Arc};

use crate::{android::network::Capture, human_size, store::unique_name, tools::prelude::*};

type Slot = Arc<tokio::sync::Mutex<Option<Capture>>>;

#[derive(Default)]
struct Captures(parking_lot::Mutex<HashMap<String, Slot>>);

/// The device's slot, and its key among the work that is done at exit.
async fn slot(call: &Call) -> Result<(Slot, String)> {
    let key = format!("tcpdump {}", call.device().await?.serial());
    Ok((call.toolbox().state::<Captures>().0.lock().entry(key.clone()).or_default().clone(), key))
}

/// Start capturing packets with tcpdump. It needs root.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    #[schemars(extend("default" = "any"))]
    interface: String,
    /// Such as "tcp port 443"
    #[schemars(length(max = 1000))]
    filter: Option<String>,
    #[schemars(range(min = 1, max = 1_000_000))]
    max_packets: Option<u32>,
}

impl Tool for Start {
    const SPEC: Spec = Spec::new("adb_tcpdump_start", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        if call.is_from_operator() {
            let error = Error::new(Code::Unsupported, "a capture would end with this command");
            return Err(error.with_hint("run `adbwire exec-out tcpdump -U -w - > capture.pcap` after `adbwire root`"));
        }
        let (slot, key) = slot(call).await?;
        let mut held = slot.clone().lock_owned().await;
        if held.is_some() {
            return Err(Error::new(Code::LimitReached, "this device has a capture already")
                .with_hint("fetch it with adb_tcpdump_stop"));
        }
        let filter = self.filter.filter(|filter| !filter.trim().is_empty());
        let capture =
            call.device().await?.network().capture(&self.interface, filter.as_deref(), self.max_packets).await?;
        let pid = held.insert(capture).pid();
        call.toolbox().at_exit(key, async move {
            if let Some(mut capture) = slot.lock().await.take() {
                drop(capture.discard().await);
            }
        });
        Ok(Reply::new(format!("Capturing, as pid {pid}. Fetch it with adb_tcpdump_stop."), json!({"pid": pid})))
    }
}

/// Stop the packet capture and fetch its pcap file.
#[derive(Deserialize, JsonSchema)]
pub struct Stop {}

impl Tool for Stop {
    const SPEC: Spec = Spec::new("adb_tcpdump_stop", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (slot, key) = slot(call).await?;
        let mut held = slot.lock().await;
        let capture = held.as_mut().ok_or_else(|| {
            Error::new(Code::NotFound, "this device has no capture").with_hint("start one with adb_tcpdump_start")
        })?;
        let fetched = match capture.finish(&call.store().folder("pulled")?.join(unique_name("capture") + ".pcap")).await
        {
            Err(error) if error.code() != Code::NotFound => {
                return Err(error.with_hint("the capture is still on the device: call this again"));
            }
            fetched => fetched,
        };
        *held = None;
        call.toolbox().forget_at_exit(&key);
        let fetched = fetched?;
        Ok(Reply::new(
            format!("Saved {} ({}, {} ms).", fetched.path, human_size(fetched.bytes), fetched.duration_ms),
            fetched,
        ))
    }
}
