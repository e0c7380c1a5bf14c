//! The Android emulator: its AVDs, those that run, and starting and stopping one.

use std::{env, net::TcpListener, path::PathBuf, time::Duration};

use futures_util::future::join_all;
use serde::Serialize;

use super::{Program, Running, Settings};
use crate::{Address, Client, Code, Device, Error, Result, command};

const HOW_TO_GET: &str = "install it with `sdkmanager emulator` or Android Studio, and set ANDROID_HOME or --emulator";
const NAME_PATIENCE: Duration = Duration::from_secs(3);
/// It saves a snapshot before it goes.
const EXIT_PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(100);

/// An emulator that runs, whoever started it.
#[derive(Serialize)]
pub(crate) struct Instance {
    /// `None` if it would not say.
    pub name: Option<String>,
    pub serial: String,
    pub state: String,
}

pub(crate) struct Options<'a> {
    pub headless: bool,
    pub cold_boot: bool,
    pub gpu: &'a str,
}

fn program(settings: &Settings) -> Result<Program> {
    if let Some(path) = &settings.emulator {
        return Program::find(path, HOW_TO_GET);
    }
    let named = ["ANDROID_HOME", "ANDROID_SDK_ROOT"].into_iter().filter_map(env::var_os).filter(|it| !it.is_empty());
    // Where Android Studio puts the SDK on Linux, macOS and Windows.
    let usual = ["Android/Sdk", "Library/Android/sdk", "AppData/Local/Android/Sdk"];
    let usual = usual.into_iter().filter_map(|folder| Some(env::home_dir()?.join(folder)));
    let in_sdk = |sdk: PathBuf| Program::find(sdk.join("emulator").join("emulator"), HOW_TO_GET).ok();
    named.map(PathBuf::from).chain(usual).find_map(in_sdk).map_or_else(|| Program::find("emulator", HOW_TO_GET), Ok)
}

/// The installed AVDs that the settings allow.
pub(crate) async fn avds(settings: &Settings) -> Result<Vec<String>> {
    let listing = program(settings)?.arg("-list-avds").query().await?;
    // Some versions print lines such as `INFO    | Storing crashdata in: ..` among the names.
    let names = listing.lines().map(str::trim).filter(|line| is_name(line) && settings.allows_avd(line));
    Ok(names.map(Into::into).collect())
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "._-()".contains(c))
}

pub(crate) async fn running(client: &Client) -> Result<Vec<Instance>> {
    let devices = client.devices_among(|serial, _| Device::console_port(serial).is_some()).await?;
    let instance = async |info: crate::DeviceInfo| {
        let name = async { avd_name(&client.device(&info.serial).await.ok()?).await }.await;
        Instance { name, serial: info.serial, state: info.state.to_string() }
    };
    Ok(join_all(devices.into_iter().map(instance)).await)
}

/// What the console says, or else a property: an emulator behind a remote server has its console there.
pub(crate) async fn avd_name(device: &Device) -> Option<String> {
    let device = device.with_timeout(NAME_PATIENCE);
    let first_name = |text: String| text.lines().map(str::trim).find(|line| is_name(line)).map(String::from);
    if let Some(name) = device.emulator_console("avd name").await.ok().and_then(first_name) {
        return Some(name);
    }
    let properties = command!("getprop", "ro.boot.qemu.avd_name").then(command!("getprop", "ro.kernel.qemu.avd_name"));
    device.query(properties).await.ok().and_then(first_name)
}

/// Starts an AVD on ports of our choosing, so that its serial is known at once. It outlives this process.
pub(crate) fn start(client: &Client, settings: &Settings, avd: &str, options: Options) -> Result<(Running, Device)> {
    let is_free = |port: u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let adb_port = Client::emulator_ports().find(|&port| is_free(port - 1) && is_free(port)).ok_or_else(|| {
        Error::new(Code::LimitReached, "every emulator port is taken").with_hint("stop one with adb_emulator_stop")
    })?;
    let log = client.store().folder("reports")?.join(crate::store::unique_name("emulator") + ".log");
    let running = program(settings)?
        .args(["-avd", avd, "-port", &(adb_port - 1).to_string(), "-gpu", options.gpu])
        .args(options.headless.then_some("-no-window"))
        .args(options.cold_boot.then_some("-no-snapshot-load"))
        .detach(log)?;
    Ok((running, client.emulator_at(adb_port)))
}

/// Returns once its ports are open. They then cannot be chosen for another.
pub(crate) async fn listening(device: &Device) {
    while !listens(device).await {
        tokio::time::sleep(POLL).await;
    }
}

async fn listens(device: &Device) -> bool {
    let Some(port) = Device::console_port(device.serial()) else { return false };
    Address { host: "127.0.0.1".into(), port }.dial().await.is_ok()
}

/// Has an emulator exit, and waits until it has.
pub(crate) async fn stop(device: &Device) -> Result<()> {
    device.emulator_console("kill").await?;
    let gone = async {
        while listens(device).await {
            tokio::time::sleep(POLL).await;
        }
    };
    tokio::time::timeout(EXIT_PATIENCE, gone).await.map_err(|_| Error::timeout("stopping it", EXIT_PATIENCE))?;
    device.disconnect().await;
    Ok(())
}
