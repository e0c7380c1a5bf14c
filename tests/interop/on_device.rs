//! The program running inside the rig's sandbox, as it would in Termux.

use std::fs;

use crate::{
    files::{self, Set},
    prelude::*,
};

const HOME: &str = "data/data/com.termux/files/home";

/// Who the program runs as. The sandbox has only one user, so `id` and `su` say what they are told to.
#[derive(Clone, Copy, PartialEq)]
enum User {
    Shell,
    App,
    AppWithRoot,
}

fn inside(user: User) -> Set {
    let rig = Rig::builder().phone(Phone::builder()).start();
    let host = Host::with(rig.serial());
    put(&rig, "system/build.prop", "");
    let program = put(&rig, &format!("{HOME}/project/adbwire"), "").with_file_name("../adbwire");
    fs::hard_link(PROGRAM, &program).or_else(|_| fs::copy(PROGRAM, &program).map(drop)).unwrap();
    fs::remove_dir(host.project()).unwrap();
    std::os::unix::fs::symlink(rig.root().join(HOME).join("project"), host.project()).unwrap();
    if user != User::Shell {
        stand_in(&rig, "id", r#"echo "uid=${AS:-10123}(user)""#);
    }
    if user == User::AppWithRoot {
        stand_in(
            &rig,
            "su",
            r#"[ "$1 $2" = "2000 -c" ] || exit 1; echo "$3" >>/device/su.log; AS=2000 exec sh -c "$3""#,
        );
    }
    let start = format!("export HOME=/{HOME}; cd ~/project; exec ../adbwire mcp --allow all --structured");
    Set { mcp: Mcp::start(host.command(&["shell", "-T", &start])), rig, host }
}

#[test]
fn the_file_tests_pass_directly_and_through_su() {
    for user in [User::Shell, User::AppWithRoot] {
        for test in files::FOR_ANY_TRANSPORT {
            test(inside(user));
        }
    }
}

#[test]
fn a_callers_text_is_elevated_only_as_one_listed_command() {
    let Set { mut mcp, rig, host: _host } = inside(User::AppWithRoot);
    assert_has!(mcp.ok("adb_devices", json!({})), "local");
    stand_in(&rig, "settings", "id");
    let mut uid =
        |command: &str| mcp.value("adb_shell", json!({"command": command}))["stdout"].as_str().unwrap().to_owned();
    assert_has!(uid("settings get global 'a b'"), "uid=2000");
    for text in [
        "id /sdcard",
        "ls /sdcard /system /storage >/dev/null; id",
        "settings; id",
        "settings | id",
        "settings $(id)",
        "settings >/sdcard/a; id",
        "A=b settings",
        "/system/bin/settings",
        "sh -c settings",
    ] {
        let said = uid(text);
        assert!(said.contains("uid=10123") && !said.contains("uid=2000"), "{text}: {said}");
    }

    // The app's own files are closed to the shell user.
    let own = format!("/{HOME}/project/note");
    for content in ["old", "new"] {
        mcp.ok("adb_file_write", json!({"path": own, "content": content}));
    }
    assert_eq!(mcp.value("adb_cat", json!({"path": own}))["text"], "new");
    // They are this computer's files too, so the allowed folders hold.
    for fenced in [format!("/{HOME}/note"), format!("/{HOME}/.android/adbkey")] {
        mcp.fails("adb_cat", json!({"path": fenced}), "PATH_NOT_ALLOWED");
        mcp.fails("adb_file_write", json!({"path": fenced, "content": "x"}), "PATH_NOT_ALLOWED");
    }
    assert!(!fs::read_to_string(rig.root().join("device/su.log")).unwrap().contains("termux"));
    assert!(mcp.call("adb_screencap", json!({})).ok().image.is_some());
    put(&rig, &format!("{HOME}/project/a.apk"), simulated_phone::Apk::new("org.sample.fresh").padding(1 << 20).build());
    mcp.ok("adb_install", json!({"apkPath": "a.apk"}));
    assert!(rig.phone().model().packages.contains_key("org.sample.fresh"));
}

#[test]
fn the_shell_works_without_root_and_what_needs_root_says_so() {
    let Set { mut mcp, rig, host: _host } = inside(User::App);
    assert_eq!(
        mcp.ok("adb_shell", json!({"command": "cat; echo a; echo b >&2; exit 3"})),
        "exit 3\nstderr:\nb\nstdout:\na"
    );
    assert_eq!(mcp.value("adb_shell", json!({"command": "sleep 100 & kill -9 $$"}))["exitCode"], 137);
    assert_eq!(
        mcp.value("adb_shell", json!({"command": "head -c 6000000 /dev/zero"}))["droppedBytes"],
        6_000_000 - (5 << 20)
    );
    let slow = json!({"command": "echo $$ >/device/pid; echo begun; exec sleep 100", "timeout": 2000});
    assert_has!(mcp.fails("adb_shell", slow, "TIMEOUT"), "begun");
    eventually("it is hung up", || {
        mcp.ok("adb_shell", json!({"command": "test -d /proc/$(cat /device/pid)"})) == "exit 1"
    });
    stand_in(
        &rig,
        "input",
        "echo 'java.lang.SecurityException: Injecting input events requires INJECT_EVENTS' >&2; exit 255",
    );
    mcp.fails("adb_input", json!({"type": "tap", "args": "1 2", "observe": false}), "ROOT_REQUIRED");
}

#[test]
fn a_root_shell_is_roots_even_where_our_own_commands_are_too() {
    let Set { mut mcp, rig, host: _host } = inside(User::App);
    stand_in(&rig, "su", r#"[ "$1" = -c ] || exit 1; AS=0 exec sh -c "$2""#);
    assert_has!(mcp.ok("adb_root_shell", json!({"command": "true; id"})), "uid=0(");
    assert_has!(mcp.ok("adb_shell", json!({"command": "true; id"})), "uid=10123");
}
