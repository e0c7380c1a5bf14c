//! Reaching a device over the network.

use crate::{Address, tools::prelude::*};

/// Connect to a device over the network. Wireless debugging needs adb_pair once before.
#[derive(Deserialize, JsonSchema)]
pub struct Connect {
    /// host or host:port
    host: String,
    #[schemars(range(min = 1), extend("default" = 5555))]
    port: u16,
    /// Make it the default device
    #[serde(default)]
    select: bool,
}

impl Tool for Connect {
    const SPEC: Spec = Spec::new("adb_connect", Effect::Write).core().without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.client().connect(Address::parse(&self.host, self.port)?).await?;
        let serial = device.serial();
        if self.select {
            call.select(Some(serial.into()));
        }
        Ok(Reply::new(format!("Connected to {serial}"), json!({"serial": serial, "state": "device"})))
    }
}
