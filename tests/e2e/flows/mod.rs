//! Workflows, plugins and their registries, resources and prompts, and the testing and security toolsets.

mod plugins;
// Only there does `SSL_CERT_FILE` name the certificates to trust.
#[cfg(target_os = "linux")]
mod registries;
mod resources;
mod routes;
mod security;
mod testing;
mod workflows;

use std::{fs, path::Path};

use serde_json::Value;

use crate::prelude::*;

/// Writes a file in the data folder, in folders that only this user can enter.
fn store(host: &Host, name: &str, content: impl AsRef<[u8]>) {
    let (folder, file) = name.split_once('/').unwrap();
    fs::write(adbwire::store::Store::at(host.data()).folder(folder).unwrap().join(file), content).unwrap();
}

/// Copies a folder of committed samples into the data folder.
fn with_samples(host: &Host, folder: &str) {
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/store").join(folder).read_dir().unwrap().flatten()
    {
        store(host, &format!("{folder}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
}

fn shell(command: &str) -> Value {
    json!({"name": "step", "action": "shell", "command": command})
}

/// The arguments that run these steps.
fn workflow(steps: Value) -> Value {
    json!({"workflow": json!({"name": "w", "steps": steps}).to_string()})
}

/// With few pixels, which are slow to draw in a debug build.
fn small_phone() -> (Mcp, Phone, Host) {
    let served = serve(Phone::builder());
    served.1.model().physical_size = (216, 480);
    served
}
