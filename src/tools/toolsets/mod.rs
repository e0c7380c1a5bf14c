//! The declarations, a folder for each toolset.

mod apps;
pub(super) mod build;
mod connect;
mod devices;
mod files;
mod hardware;
mod input;
mod logs;
mod machines;
mod network;
mod performance;
mod radio;
mod recording;
mod screen;
mod security;
mod server;
mod settings;
mod shell;
mod testing;
mod workflows;

use super::Entry;

pub(crate) struct Toolset {
    pub name: &'static str,
    pub job: &'static str,
    tools: fn() -> Vec<Entry>,
}

pub(crate) const ALL: [Toolset; 20] = [
    Toolset { name: "devices", job: "Find a device, pick it, check that it is usable", tools: devices::tools },
    Toolset { name: "shell", job: "Run commands on one device or many", tools: shell::tools },
    Toolset { name: "apps", job: "Install, launch and inspect apps", tools: apps::tools },
    Toolset { name: "files", job: "Move, read and edit device files", tools: files::tools },
    Toolset { name: "screen", job: "See what is on the screen", tools: screen::tools },
    Toolset { name: "input", job: "Touch, type and press keys", tools: input::tools },
    Toolset { name: "logs", job: "Logs and crashes", tools: logs::tools },
    Toolset { name: "performance", job: "Memory, frames, heat and power", tools: performance::tools },
    Toolset { name: "settings", job: "Device switches, settings and saved state", tools: settings::tools },
    Toolset { name: "connect", job: "Wireless debugging and port forwarding", tools: connect::tools },
    Toolset { name: "network", job: "Diagnose the device's networking", tools: network::tools },
    Toolset { name: "recording", job: "Video evidence and mirroring", tools: recording::tools },
    Toolset { name: "build", job: "Build on the host and deploy", tools: build::tools },
    Toolset { name: "testing", job: "Instrumented, visual and accessibility tests", tools: testing::tools },
    Toolset { name: "workflows", job: "Saved, generated and shared automation", tools: workflows::tools },
    Toolset { name: "virtual", job: "Emulators and on-device virtual machines", tools: machines::tools },
    Toolset { name: "radio", job: "Cellular state, RIL and the modem", tools: radio::tools },
    Toolset { name: "hardware", job: "Firmware, sensors and device profiles", tools: hardware::tools },
    Toolset { name: "security", job: "SELinux and permission review", tools: security::tools },
    Toolset { name: "server", job: "Jobs, stored results and extensions", tools: server::tools },
];

pub(super) fn catalog() -> Vec<Entry> {
    let entries = |toolset: &Toolset| {
        let name = toolset.name;
        (toolset.tools)().into_iter().map(move |entry| entry.in_toolset(name))
    };
    ALL.iter().flat_map(entries).collect()
}
