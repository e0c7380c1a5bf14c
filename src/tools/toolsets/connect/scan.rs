//! Finding devices that listen on the local network.

use std::time::Duration;

use futures_util::future::join_all;

use crate::{Address, IpRange, counted, tools::prelude::*};

const PATIENCE: Duration = Duration::from_secs(2);

/// Look for ADB listeners by mDNS, among the device's neighbours and in a private range.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scan {
    /// Such as 192.168.1.10-50
    ip_range: Option<String>,
    #[schemars(length(min = 1, max = 20), inner(range(min = 1)), extend("default" = [5555, 5556, 5557, 5558]))]
    ports: Vec<u16>,
    #[schemars(range(min = 500, max = 10_000), extend("default" = 2000))]
    timeout_ms: u64,
}

impl Tool for Scan {
    const SPEC: Spec = Spec::new("adb_network_scan", Effect::HostExec);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        intent(self.ip_range.as_deref())
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let found = scan(call, self.ip_range.as_deref(), &self.ports, Duration::from_millis(self.timeout_ms)).await?;
        let listeners: Vec<_> = found.listeners.iter().map(Address::to_string).collect();
        Ok(found.reply("", &listeners, json!(listeners)))
    }
}

/// Scan one port as adb_network_scan does, and connect to each device found.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutoConnect {
    /// Such as 192.168.1.10-50
    ip_range: Option<String>,
    #[schemars(range(min = 1), extend("default" = 5555))]
    port: u16,
}

impl Tool for AutoConnect {
    const SPEC: Spec = Spec::new("adb_network_auto_connect", Effect::HostExec);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        intent(self.ip_range.as_deref())
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let found = scan(call, self.ip_range.as_deref(), &[self.port], PATIENCE).await?;
        let connect = async |address: &Address| {
            let problem = call.client().connect(address.clone()).await.err();
            let state = match problem.as_ref().map(Error::code) {
                None => "device",
                Some(Code::DeviceUnauthorized) => "unauthorized",
                Some(_) => "offline",
            };
            let next = problem.as_ref().and_then(Error::hint).map_or(String::new(), |hint| format!(". Next: {hint}"));
            (
                format!("{address}: {state}{next}"),
                json!({"serial": address.to_string(), "state": state, "problem": problem}),
            )
        };
        let (lines, rows): (Vec<_>, Vec<_>) = join_all(found.listeners.iter().map(connect)).await.into_iter().unzip();
        let connected = rows.iter().filter(|row| row["problem"].is_null()).count();
        let reply = found.reply(&format!("Connected to {connected} of "), &lines, json!(rows));
        Ok(reply.attention_if(connected == 0 || connected < lines.len()))
    }
}

struct Found {
    listeners: Vec<Address>,
    hosts: usize,
    /// The sources that could not be used, and why.
    skipped: Vec<String>,
}

impl Found {
    fn reply(&self, opening: &str, lines: &[String], listeners: serde_json::Value) -> Reply {
        let verdict =
            format!("{opening}{} on {} tried", counted(lines.len(), "ADB listener"), counted(self.hosts, "host"));
        let text = [&[verdict], lines, &self.skipped].concat().join("\n");
        Reply::new(text, json!({"listeners": listeners, "hostsTried": self.hosts, "skipped": self.skipped}))
    }
}

/// The approval names the network, since a scan needs no device.
fn intent(range: Option<&str>) -> Result<Intent> {
    range.map(str::parse::<IpRange>).transpose()?;
    Ok(Intent { serials: vec![range.unwrap_or("the local network").into()], ..Intent::new(Effect::HostExec) })
}

async fn scan(call: &Call, range: Option<&str>, ports: &[u16], patience: Duration) -> Result<Found> {
    const MAX_NEIGHBOURS: usize = 256;
    let range = range.map(str::parse::<IpRange>).transpose()?;
    let mut skipped = Vec::new();
    let neighbours = match async { call.device().await?.neighbours().await }.await {
        Err(error) if call.named_device().is_none() || error.code() != Code::DeviceNotFound => {
            skipped.push(format!("No neighbours of a device: {}", error.message()));
            Vec::new()
        }
        neighbours => neighbours?,
    };
    // A device must not be able to point the scan at this computer's own services.
    let mut hosts: Vec<_> = neighbours.into_iter().filter(|ip| ip.is_private()).collect();
    if hosts.len() > MAX_NEIGHBOURS {
        skipped.push(format!("Only {MAX_NEIGHBOURS} of the device's {} neighbours were tried", hosts.len()));
        hosts.truncate(MAX_NEIGHBOURS);
    }
    hosts.extend(range.into_iter().flat_map(IpRange::addresses));
    let scan = call.client().scan(hosts, ports, patience).await;
    skipped.extend(scan.mdns_problem.map(|problem| problem.message().into()));
    Ok(Found { listeners: scan.listeners, hosts: scan.hosts, skipped })
}
