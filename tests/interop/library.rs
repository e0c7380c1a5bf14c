//! The library's examples, built as a user would build them and run against the real adbd.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use simulated_phone::{NOTES, Outcome, Package, TestCase};

use crate::prelude::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Builds one program and returns its path.
fn build(folder: &Path, options: &[&str]) -> PathBuf {
    let messages =
        Ran::of(Command::new(env!("CARGO")).current_dir(folder).args(["build", "--message-format=json"]).args(options))
            .ok();
    let path = |line: &str| Some(line.parse::<serde_json::Value>().ok()?["executable"].as_str()?.into());
    messages.lines().rev().find_map(path).unwrap()
}

fn check_screenshot_and_log(program: &Path) {
    let rig = Rig::builder().phone(Phone::builder()).start();
    let host = Host::with(rig.serial());
    let mut running = Running::start(&mut host.program(program));
    eventually("it follows the log", || rig.phone().running().iter().any(|it| it.starts_with("logcat -b")));
    rig.phone().model().log(NOTES, 'E', "Probe", "an error");
    running.lines_until("E Probe   : an error");
    assert_eq!(running.exit_code(), Some(0));
    assert_eq!(adbwire::android::screen::Frame::from_png(&host.read("screen.png")).unwrap().width(), 1080);
}

#[test]
fn the_examples_run() {
    let example = |name| build(ROOT.as_ref(), &["--example", name]);
    check_screenshot_and_log(&example("screenshot_and_log"));

    let rig = Rig::builder().phone(Phone::builder()).start();
    let host = Host::with(rig.serial());
    assert_eq!(Ran::of(&mut host.program(example("frames"))).ok().matches("x640, ").count(), 10);

    let runner = Package { instrumentation: Some(("a.Runner".into(), NOTES.into())), ..Package::new() };
    rig.phone().model().install("com.example.test", runner);
    rig.phone().model().tests.push(TestCase { class: "a.B".into(), name: "c".into(), outcome: Outcome::Pass });
    assert_eq!(Ran::of(&mut host.program(example("run_tests"))).ok(), "passed a.B#c\n");
}

#[test]
#[ignore = "builds the library anew, without its default features"]
fn a_program_outside_the_workspace_uses_the_lean_library() {
    let outside = Host::new();
    let manifest = format!(
        "[package]\nname = 'outside'\nedition = '2024'\n[profile.dev]\ndebug = false\n[dependencies]\n\
         adbwire = {{ path = '{ROOT}', default-features = false }}\ntokio = {{ version = '1', features = ['macros'] }}\n"
    );
    outside.write("Cargo.toml", manifest);
    outside.write("Cargo.lock", fs::read(format!("{ROOT}/Cargo.lock")).unwrap());
    outside.write("src/main.rs", include_str!("../../examples/screenshot_and_log.rs"));
    check_screenshot_and_log(&build(&outside.project(), &["--target-dir", env!("CARGO_TARGET_TMPDIR")]));
    let lock = String::from_utf8(outside.read("Cargo.lock")).unwrap();
    assert!(["axum", "clap", "rmcp"].iter().all(|name| !lock.contains(&format!("name = \"{name}\""))));
}
