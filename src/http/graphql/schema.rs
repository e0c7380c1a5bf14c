//! The schema. Every resolver reads through a tool, so the operator's settings hold here too.

use std::{collections::HashMap, sync::Arc};

use async_graphql::{Context, Object, Result, SimpleObject};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{OnceCell, Semaphore};

use super::budget::within;
use crate::tools::Caller;

const MOST_OPERATIONS: usize = 64;
const AT_ONCE: usize = 4;
const MOST_KEYS: usize = 100;
const MOST_PROPERTIES: usize = 500;

type Answer = OnceCell<Result<Arc<Value>>>;

/// Runs each tool once for each device of a request.
pub(super) struct Reader {
    viewer: Arc<Caller>,
    answers: Mutex<HashMap<(&'static str, String), Arc<Answer>>>,
    turns: Semaphore,
}

impl Reader {
    pub fn new(viewer: Arc<Caller>) -> Self {
        Self { viewer, answers: Mutex::default(), turns: Semaphore::new(AT_ONCE) }
    }
}

/// A failure is noted against the field, which is then null. An error returned by a resolver would leave it out.
async fn read(context: &Context<'_>, tool: &'static str, serial: &str) -> Option<Arc<Value>> {
    noting(context, read_once(context, tool, serial).await)
}

fn noting<T>(context: &Context<'_>, result: Result<T>) -> Option<T> {
    result.map_err(|error| context.add_error(context.set_error_path(error.into_server_error(context.item.pos)))).ok()
}

async fn read_once(context: &Context<'_>, tool: &'static str, serial: &str) -> Result<Arc<Value>> {
    let reader = context.data_unchecked::<Reader>();
    let answer = {
        let (mut answers, key) = (reader.answers.lock(), (tool, serial.to_owned()));
        within(answers.len() + usize::from(!answers.contains_key(&key)), MOST_OPERATIONS, "device operations")?;
        answers.entry(key).or_default().clone()
    };
    let call = async || {
        let _turn = reader.turns.acquire().await;
        let result = reader.viewer.call_unattended(tool, json!({"device": serial})).await.result;
        let result = result.inspect_err(|error| tracing::warn!("GraphQL, {tool}: {:?}", error.to_string()));
        result.map(|reply| reply.value().into()).map_err(|_| "it could not be read; the server's log says why".into())
    };
    answer.get_or_init(call).await.clone()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(Into::into)
}

pub(super) struct Query;

#[Object]
impl Query {
    /// Every device, whatever its state.
    async fn devices(&self, context: &Context<'_>) -> Option<Vec<Device>> {
        let device = |row: &Value| Some(Device { serial: text(&row["serial"])?, state: text(&row["state"])? });
        Some(
            read(context, "adb_devices", "").await?["devices"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(device)
                .collect(),
        )
    }

    /// One device, or null if there is no such.
    async fn device(&self, context: &Context<'_>, serial: String) -> Option<Device> {
        self.devices(context).await.ok()??.into_iter().find(|device| device.serial == serial)
    }
}

struct Device {
    serial: String,
    state: String,
}

impl Device {
    async fn property(&self, context: &Context<'_>, key: &str) -> Option<String> {
        text(&read(context, "adb_getprop", &self.serial).await?["properties"][key])
    }
}

#[Object]
impl Device {
    async fn serial(&self) -> &str {
        &self.serial
    }

    /// `device` when it is ready.
    async fn state(&self) -> &str {
        &self.state
    }

    async fn model(&self, context: &Context<'_>) -> Option<String> {
        self.property(context, "ro.product.model").await
    }

    async fn manufacturer(&self, context: &Context<'_>) -> Option<String> {
        self.property(context, "ro.product.manufacturer").await
    }

    async fn android_version(&self, context: &Context<'_>) -> Option<String> {
        self.property(context, "ro.build.version.release").await
    }

    async fn sdk_level(&self, context: &Context<'_>) -> Option<u32> {
        self.property(context, "ro.build.version.sdk").await?.parse().ok()
    }

    async fn security_patch(&self, context: &Context<'_>) -> Option<String> {
        self.property(context, "ro.build.version.security_patch").await
    }

    async fn build_id(&self, context: &Context<'_>) -> Option<String> {
        self.property(context, "ro.build.id").await
    }

    async fn abi(&self, context: &Context<'_>) -> Option<String> {
        self.property(context, "ro.product.cpu.abi").await
    }

    async fn battery(&self, context: &Context<'_>) -> Option<Battery> {
        let battery = read(context, "adb_battery", &self.serial).await?;
        let [status, health, technology] = ["status", "health", "technology"].map(|key| text(&battery[key]));
        let [temperature, voltage] = ["celsius", "volts"].map(|key| battery[key].as_f64());
        let charging = status.as_deref().filter(|status| *status != "unknown").map(|status| status == "charging");
        Some(Battery { level: battery["level"].as_i64(), status, charging, temperature, voltage, health, technology })
    }

    async fn network(&self) -> Network<'_> {
        Network(self)
    }

    /// The named properties (100 at most), or else the first 500.
    async fn properties(&self, context: &Context<'_>, keys: Option<Vec<String>>) -> Option<Vec<Property>> {
        noting(context, within(keys.as_ref().map_or(0, Vec::len), MOST_KEYS, "keys").map_err(Into::into))?;
        let all = &read(context, "adb_getprop", &self.serial).await?["properties"];
        let first = || all.as_object().into_iter().flat_map(|all| all.keys().take(MOST_PROPERTIES).cloned()).collect();
        Some(keys.unwrap_or_else(first).into_iter().map(|key| Property { value: text(&all[&key]), key }).collect())
    }
}

#[derive(SimpleObject)]
struct Battery {
    /// In percent.
    level: Option<i64>,
    status: Option<String>,
    charging: Option<bool>,
    /// In °C.
    temperature: Option<f64>,
    /// In volts.
    voltage: Option<f64>,
    health: Option<String>,
    technology: Option<String>,
}

struct Network<'a>(&'a Device);

#[Object]
impl Network<'_> {
    /// Whether Wi-Fi is switched on.
    async fn wifi(&self, context: &Context<'_>) -> Option<bool> {
        read(context, "adb_device_state", &self.0.serial).await?["wifiOn"].as_bool()
    }

    async fn ip(&self, context: &Context<'_>) -> Option<String> {
        text(&read(context, "adb_network_device_ip", &self.0.serial).await?["ip"])
    }

    async fn operator(&self, context: &Context<'_>) -> Option<String> {
        self.0.property(context, "gsm.operator.alpha").await
    }

    async fn network_type(&self, context: &Context<'_>) -> Option<String> {
        self.0.property(context, "gsm.network.type").await
    }
}

#[derive(SimpleObject)]
struct Property {
    key: String,
    value: Option<String>,
}
