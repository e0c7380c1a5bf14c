//! The rows of docs/limits.md that are quick to reach: at the edge it works, and past it the limit is named.

mod answers;
mod files;
mod jobs;
mod links;
mod logs;
mod network;
#[cfg(unix)]
mod programs;
mod screen;
mod workflows;

use serde_json::Value;
use simulated_phone::{NOTES, Reply};

use crate::prelude::*;

const MIB: usize = 1 << 20;

/// With few pixels and no waits, which keeps an unoptimised build quick.
fn start() -> (Mcp, Phone, Host) {
    let (mcp, phone, host) = serve(Phone::builder());
    let mut model = phone.model();
    (model.physical_size, model.dump_time, model.transition_time) =
        ((108, 240), Default::default(), Default::default());
    drop(model);
    (mcp, phone, host)
}

/// Text of exactly this size, in lines of 1 KiB.
fn text_of(bytes: usize) -> String {
    let mut text = ("x".repeat(1023) + "\n").repeat(bytes / 1024 + 1);
    text.truncate(bytes);
    text
}
