//! The device's screen, apps, log and files.

use std::sync::Arc;

use simulated_phone::{Apk, Buffer, Crash, Model, Notification, Outcome, Package, Rect, TestCase, View};

use crate::prelude::*;

pub const BIG_APP: &str = "org.sample.big";
pub const TEST_APP: &str = "org.sample.big.test";
pub const RUNNER: &str = "androidx.test.runner.AndroidJUnitRunner";
pub const TREE: &str = "/sdcard/tree";
pub const NOISE: &str = "/sdcard/noise";
pub const TEXT: &str = "/sdcard/text";

pub(super) fn fill(rig: &Rig, size: Size) {
    let mut model = rig.phone().model();
    crowd_screens(&mut model, size);
    add_state(&mut model, size);
    drop(model);
    add_log(rig, size);
    add_files(rig, size);
}

/// Puts a grid of labels behind each of the app's screens.
fn crowd_screens(model: &mut Model, size: Size) {
    (model.dump_time, model.transition_time) = (Duration::ZERO, Duration::ZERO);
    model.physical_size = size.pick((1080, 2400), (2160, 3840));
    let ((width, height), (columns, rows)) = (model.physical_size, size.pick((8, 25), (80, 125)));
    let cell = move |n: i32| {
        let (left, top) = (n % columns * width / columns, n / columns * height / rows);
        let bounds = Rect::new(left, top, left + width / columns, top + height / rows);
        let label = View::label(&format!("Item {n}"), bounds).id("cell").key(&format!("cell {n}"));
        if n % 4 == 0 { label.on_click(|_| {}) } else { label }
    };
    for activity in &mut model.packages.get_mut(NOTES).unwrap().activities {
        let screen = activity.window.screen.clone();
        activity.window.screen = Arc::new(move |model| {
            let mut view = screen(model);
            view.children.insert(0, View::new("GridLayout", model.bounds()).children((0..columns * rows).map(cell)));
            view
        });
    }
    model.launch(NOTES);
}

fn add_state(model: &mut Model, size: Size) {
    for n in 0..size.of(300) {
        let name = format!("org.sample.app{n}");
        model.install(&name, Package::new());
        model.start_process(&name);
        for namespace in ["global", "secure", "system"] {
            model.settings.insert(format!("{namespace}/sample_setting_{n}"), n.to_string());
        }
    }
    (0..size.of(1000)).for_each(|n| model.set_property(&format!("ro.vendor.sample.property{n}"), "a value"));
    let splits = (0..size.of(4)).map(|n| format!("feature{n}")).collect();
    model.install(BIG_APP, Package { splits, ..Package::new() });
    model.install(TEST_APP, Package { instrumentation: Some((RUNNER.into(), BIG_APP.into())), ..Package::new() });
    let posted = |n| Notification { package: NOTES.into(), title: format!("Note {n}"), text: "It is due".into() };
    model.notifications = (0..size.of(20)).map(posted).collect();
    let test = |n| TestCase { class: format!("a.Test{}", n / 20), name: format!("case{n}"), outcome: Outcome::Pass };
    model.tests = (0..size.of(200)).map(test).collect();
}

/// A log in which a tenth is the radio's, a hundredth is denials, and some apps have crashed.
fn add_log(rig: &Rig, size: Size) {
    let mut model = rig.phone().model();
    let app = model.start_process(NOTES);
    for n in 0..size.pick(20_000, 1_000_000) {
        let (buffer, tag, message) = match n % 100 {
            0 => (Buffer::Main, "auditd".into(), denial(n / 100)),
            1..=10 => (Buffer::Radio, "RILJ".into(), format!("[{n}]< SIGNAL_STRENGTH rsrp=-{} [PHONE0]", 80 + n % 30)),
            11..=30 => (Buffer::System, "ActivityManager".into(), format!("Changed the state of process {n}")),
            _ => {
                (Buffer::Main, format!("Tag{}", n % 397), format!("Request {n} for item {} took {} ms", n % 71, n % 53))
            }
        };
        let pid = if n % 7 == 0 { app } else { 100 + n % 50 };
        model.log_text(buffer, pid, b"VDDDIIIIWIE"[n as usize % 11].into(), &tag, &message);
    }
    let frames = "\n\tat org.sample.Loader.load(Loader.kt:12)".repeat(40);
    for n in 0..size.of(10) {
        let crash = Crash::Java(format!("java.lang.IllegalStateException: case {n}{frames}"));
        model.crash(&format!("org.sample.app{n}"), &crash);
    }
}

fn denial(n: u32) -> String {
    format!(
        "type=1400 audit(0.0:{n}): avc: denied {{ read }} for comm=\"app{}\" name=\"node{n}\" dev=\"sysfs\" \
         scontext=u:r:untrusted_app:s0 tcontext=u:object_r:kind{}:s0 tclass=file permissive=0",
        n % 40,
        n % 997
    )
}

fn add_files(rig: &Rig, size: Size) {
    for n in 0..size.pick(200, 20_000) {
        put(rig, &format!("{}/{}/{n}.txt", &TREE[1..], n / 200), format!("file {n}\n").repeat(50));
    }
    put(rig, &NOISE[1..], noise(size.of(20_000_000)));
    put(rig, &TEXT[1..], size.each(25_000, |n| format!("Line {n:6} of a text that goes on and on, at some length\n")));
    for n in 0..size.of(3) {
        let frames = "      #00 pc 000000000005b6f0  /system/lib64/libc.so (abort+164)\n";
        put(rig, &format!("data/tombstones/tombstone_{n:02}"), frames.repeat(size.of(5000)));
        put(rig, &format!("data/anr/anr_{n}"), "  at java.lang.Thread.sleep(Native method)\n".repeat(size.of(8000)));
    }
    let apks = String::from_utf8(rig.phone().shell(&format!("pm path {BIG_APP}")).stdout).unwrap();
    for apk in apks.lines() {
        put(rig, apk.trim_start_matches("package:/"), Apk::new(BIG_APP).padding(4_000_000).build());
    }
    let database = rusqlite::Connection::open(put(rig, &format!("data/data/{BIG_APP}/databases/a.db"), "")).unwrap();
    let rows = format!("with recursive n(i) as (select 1 union all select i + 1 from n limit {})", size.of(40_000));
    database.execute_batch(&format!("create table notes as {rows} select i, hex(randomblob(50)) body from n")).unwrap();
}
