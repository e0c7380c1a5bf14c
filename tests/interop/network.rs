//! The official clients, the conformance suite and a browser, against the network transports.

use std::{
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use simulated_phone::{NOTES, Reply};

use crate::prelude::*;

pub fn on_path(program: &str) -> String {
    Ran::of(Command::new("sh").args(["-c", &format!("command -v {program}")])).ok().trim().into()
}

fn node(host: &Host, script: &str) -> Command {
    let mut command = host.program(on_path("node"));
    command.arg(format!("{}/tests/interop/clients/{script}", env!("CARGO_MANIFEST_DIR")));
    command
}

#[test]
fn the_official_clients_work_over_every_transport_with_approval() {
    let rig = Rig::builder().phone(Phone::builder()).start();
    let host = Host::with(rig.serial());
    let listener = host.listen(&[]);
    let used = Ran::of(python(&host, "transports.py").args([&listener.address, TOKEN])).ok();
    assert_eq!(used, "http 2026-07-28\nhttp 2025-11-25\nsse 2025-11-25\n");
    let used = Ran::of(node(&host, "transports.js").args([&listener.address, TOKEN, PROGRAM])).ok();
    assert_eq!(used, "stdio \nhttp \nsse \nws \nhttp 2026-07-28\n");
}

#[test]
fn the_conformance_suite_passes_where_it_applies() {
    let host = Host::new();
    let listener = host.listen(&["--toolsets=all"]);
    let report = Ran::of(node(&host, "conformance.js").args([&listener.address, TOKEN])).ok();
    assert_eq!(report.matches(" 0 failed").count(), 7, "{report}");
}

/// It leaves its pictures in `target/tmp`.
#[test]
fn the_panel_shows_a_moving_screen_and_filters_a_live_log_that_stays_text() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let listener = host.listen(&[]);
    let top = "Tasks: 2 total\n  PID USER [%CPU] RES NAME\n 4034 u0_a100 12.5 96M com.example.notes\n  612 system 3.1 240M system_server\n";
    phone.reply("top", Reply::out(top));
    phone.reply("dumpsys gfxinfo", Reply::out(include_str!("../../fixtures/dumpsys-gfxinfo/android-14.txt")));
    phone.reply("dumpsys cpuinfo", Reply::out(format!("  4% 1/{NOTES}: 3% user\n")));
    let session = listener.session("2025-11-25");
    let calls = [
        ("adb_devices", json!({})),
        ("adb_start_app", json!({"packageName": NOTES})),
        ("adb_shell", json!({"command": "id"})),
        ("adb_open_url", json!({"url": "notes://all"})),
        ("adb_logcat", json!({})),
    ];
    for (id, (name, arguments)) in (1..).zip(calls) {
        let params = json!({"name": name, "arguments": arguments});
        listener
            .post("/mcp", &[&session], &json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
            .event();
    }
    let lines = [
        ('I', "SyncAdapter", "Sync started for 60 notes"),
        ('D', "NoteCache", "Loaded 10 rows in 4 ms"),
        ('W', "SyncAdapter", "The server is slow, so sync will retry"),
        ('E', "Markdown", "Unknown tag: <img src=x onerror=alert(1)>"),
    ];
    let is_done = AtomicBool::new(false);
    let mut browser = node(&host, "panel.js");
    browser
        .args([&listener.invitation, &on_path("chromium"), env!("CARGO_TARGET_TMPDIR")])
        .env("PATH", "/usr/bin:/bin");
    let ran = std::thread::scope(|scope| {
        scope.spawn(|| {
            for (priority, tag, message) in lines.iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                phone.model().log(NOTES, *priority, tag, message);
                std::thread::sleep(Duration::from_millis(200));
            }
        });
        let ran = Ran::of(&mut browser);
        is_done.store(true, Ordering::Relaxed);
        ran
    });
    ran.ok();
}
