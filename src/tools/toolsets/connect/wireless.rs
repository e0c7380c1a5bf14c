//! Reaching a device over the network.

use std::num::NonZeroU16;

use crate::{Address, android::InterfaceAddress, tools::prelude::*};

/// Pair for wireless debugging and connect. Ask the user for the code under "Pair device with pairing code".
#[derive(Deserialize, JsonSchema)]
pub struct Pair {
    /// host:port below the code, if mDNS cannot find it
    host: Option<String>,
    code: String,
}

impl Pair {
    fn address(&self) -> Result<Option<Address>> {
        let needs_port = |error: Error| error.with_hint("give HOST:PORT as shown below the pairing code");
        self.host.as_deref().map(|host| Address::parse(host, 0).map_err(needs_port)).transpose()
    }
}

impl Tool for Pair {
    const SPEC: Spec = Spec::new("adb_pair", Effect::Write).core().without_device().secrets(&["code"]);

    async fn run(self, call: &Call) -> Result<Reply> {
        let code = self.code.replace(' ', "");
        if code.len() != 6 || !code.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Error::invalid("`code` is the six digits that the device shows, with any leading zeros"));
        }
        let address = self.address()?;
        if let Some(address) = address.as_ref().filter(|address| !address.is_private()) {
            return Err(Error::invalid(format!("{} is not an address of a private network", address.host)).with_hint(
                "give the IP address that the device shows. The user can run `adbwire pair` for any other",
            ));
        }
        let paired = call.client().pair(address, &code).await?;
        let serial = paired.device.as_ref().map(|device| device.serial());
        let text = match serial {
            Ok(serial) => format!("Paired and connected to {serial}"),
            Err(error) => format!("Paired with {}, but not connected. {error}", paired.guid),
        };
        let value =
            json!({"guid": paired.guid, "connected": serial.is_ok(), "serial": serial.ok(), "problem": serial.err()});
        Ok(Reply::new(text, value))
    }
}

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
    const SPEC: Spec = Spec::new("adb_connect", Effect::HostExec).or_just(Effect::Write).core().without_device();

    async fn intent(&self, _: &Call) -> Result<Intent> {
        let address = Address::parse(&self.host, self.port)?;
        Ok(match address.is_private() {
            true => Intent::new(Effect::Write),
            false => Intent { serials: vec![address.to_string()], ..Intent::new(Effect::HostExec) }
                .noting("The address may be outside the private network."),
        })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.client().connect(Address::parse(&self.host, self.port)?).await?;
        let (serial, banner) = (device.serial(), device.session().await?.channel.banner().clone());
        if self.select {
            call.select(Some(serial.into()));
        }
        let [state, model] = [banner.mode, banner.model].map(|text| crate::printable(&text));
        let text = format!("Connected to {serial}: {state}, {model}");
        Ok(Reply::new(text, json!({"serial": serial, "state": state, "model": model, "selected": self.select})))
    }
}

/// Drop and forget one network device, or all of them.
#[derive(Deserialize, JsonSchema)]
pub struct Disconnect {
    /// A serial, host or host:port
    #[schemars(extend("default" = "all"))]
    host: String,
}

impl Tool for Disconnect {
    const SPEC: Spec = Spec::new("adb_disconnect", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let dropped = call.client().disconnect(Some(&*self.host).filter(|host| *host != "all")).await?;
        if call.selection().is_some_and(|serial| dropped.contains(&serial)) {
            call.select(None);
        }
        let text = if dropped.is_empty() {
            "No network devices".into()
        } else {
            format!("Disconnected {}", dropped.join(", "))
        };
        Ok(Reply::new(text, json!({"disconnected": dropped})))
    }
}

/// Restart adbd listening on a TCP port, open to the device's network until it reboots.
#[derive(Deserialize, JsonSchema)]
pub struct Tcpip {
    #[schemars(extend("default" = 5555))]
    port: NonZeroU16,
}

impl Tool for Tcpip {
    const SPEC: Spec = Spec::new("adb_tcpip", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (device, port) = (call.device().await?, self.port);
        let lan = device.addresses().await?.into_iter().find(InterfaceAddress::is_on_lan);
        device.tcpip(port).await?;
        let address = lan.map(|lan| format!("{}:{port}", lan.ip));
        let next =
            address.as_ref().map_or("It has no Wi-Fi address yet".into(), |it| format!("Use adb_connect with {it}"));
        let text = format!("adbd restarted on port {port}, which is now open to the device's network. {next}.");
        Ok(Reply::new(text, json!({"port": port, "address": address})))
    }
}

/// The device's Wi-Fi address, and how to connect to it.
#[derive(Deserialize, JsonSchema)]
pub struct DeviceIp {}

impl Tool for DeviceIp {
    const SPEC: Spec = Spec::new("adb_network_device_ip", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let (addresses, port) = tokio::try_join!(device.addresses(), device.tcp_port())?;
        let lan = addresses.iter().find(|address| address.is_on_lan());
        let text = match (lan, port) {
            (Some(InterfaceAddress { ip, interface }), Some(port)) => {
                format!("{ip} on {interface}. adbd listens on TCP: use adb_connect with {ip}:{port}.")
            }
            (Some(InterfaceAddress { ip, interface }), None) => {
                format!("{ip} on {interface}. adbd has no plain TCP port: use adb_pair, or adb_tcpip and adb_connect.")
            }
            (None, _) => "No Wi-Fi or Ethernet address was found. Join the device to this computer's network.".into(),
        };
        let (ip, interface) = lan.map(|lan| (lan.ip, &lan.interface)).unzip();
        Ok(Reply::new(text, json!({"ip": ip, "interface": interface, "tcpPort": port, "addresses": addresses})))
    }
}
