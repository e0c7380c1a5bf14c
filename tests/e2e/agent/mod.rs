//! An agent's loop over MCP: looking, acting, launching and reading the log.

mod apps;
mod gestures;
mod jobs;
mod listing;
mod logs;
mod pictures;
mod tapping;
mod trees;
mod typing;

use std::time::Duration;

use simulated_phone::{Builder, NOTES, PASSWORD};

use crate::prelude::*;

/// A server with the secret `LOGIN`, and a device whose small screen keeps an unoptimised build quick.
fn start_with(builder: Builder, flags: &[&str]) -> (Mcp, Phone, Host) {
    let phone = builder.start();
    let mut model = phone.model();
    model.physical_size = if model.tv { (960, 540) } else { (360, 800) };
    model.dump_time = Duration::from_millis(30);
    model.transition_time = Duration::ZERO;
    drop(model);
    let host = Host::with(phone.serial()).env("ADBWIRE_SECRET_LOGIN", PASSWORD);
    (host.mcp(flags), phone, host)
}

fn start() -> (Mcp, Phone, Host) {
    start_with(Phone::builder(), &["--structured"])
}

/// The login form, and its text.
fn login_form(mcp: &mut Mcp) -> String {
    mcp.ok("adb_start_app", json!({"packageName": NOTES}))
}

/// The list of notes, and its text.
fn notes(mcp: &mut Mcp) -> String {
    mcp.ok("adb_open_url", json!({"url": "notes://all"}))
}

/// The ref on the last line of a screen that holds `words`.
#[track_caller]
fn ref_of(screen: &str, words: &str) -> String {
    let line = screen.lines().rfind(|line| line.contains(words)).unwrap_or_else(|| panic!("no {words} in:\n{screen}"));
    line.trim_start_matches([' ', '+', '~']).split(' ').next().unwrap().into()
}

/// The captions of what the taps so far landed on.
fn tapped(phone: &Phone) -> Vec<String> {
    phone.model().taps.iter().map(|tap| tap.caption.clone()).collect()
}
