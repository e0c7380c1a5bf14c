//! Networks, sockets and routes.

use crate::{
    android::{PackageName, network::Protocol},
    counted, printable,
    tools::prelude::*,
};

/// Read the connected networks with their DNS and validation, the Wi-Fi link and the addresses.
#[derive(Deserialize, JsonSchema)]
pub struct Network {}

impl Tool for Network {
    const SPEC: Spec = Spec::new("adb_network", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let overview = call.device().await?.network().overview().await?;
        let verdict = match overview.connectivity.as_ref().map(|all| all.default_network()) {
            Some(Some(link)) if link.validated => format!("Online over {}.", printable(&link.transport)),
            Some(Some(link)) => {
                format!("Connected over {}, but Android has not reached the internet.", printable(&link.transport))
            }
            Some(None) => "There is no default network.".into(),
            None => "The default network could not be read.".into(),
        };
        Ok(Reply::facts(verdict, overview))
    }
}

/// List the device's TCP and UDP sockets with state and owner.
#[derive(Deserialize, JsonSchema)]
pub struct Connections {
    #[serde(default)]
    protocol: Protocols,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Protocols {
    Tcp,
    Udp,
    #[default]
    All,
}

impl Tool for Connections {
    const SPEC: Spec = Spec::new("adb_network_connections", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let only = [Some(Protocol::Tcp), Some(Protocol::Udp), None][self.protocol as usize];
        let sockets = call.device().await?.network().sockets(only).await?;
        Ok(Reply::facts(counted(sockets.len(), "socket"), json!({"sockets": sockets})))
    }
}

/// Show what decides where an app's traffic goes: its permission, routing rules, data policy, and any VPN.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppRouteContext {
    package_name: PackageName,
    #[schemars(extend("default" = true))]
    include_connectivity_summary: bool,
}

impl Tool for AppRouteContext {
    const SPEC: Spec = Spec::new("adb_app_route_context", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let network = call.device().await?.network();
        Ok(Reply::facts("", network.route_context(&self.package_name, self.include_connectivity_summary).await?))
    }
}
