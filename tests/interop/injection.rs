//! Shell syntax in any string parameter of any tool stays text, on the device and on this computer.

use serde_json::{Map, Value};
use simulated_phone::{Apk, NOTES};

use crate::{apart::in_namespace, prelude::*};

/// The parameters that exist to run commands.
const COMMANDS: [&str; 6] = [
    "adb_shell command",
    "adb_root_shell command",
    "adb_multi_shell command",
    "adb_multi_compare command",
    "adb_multi_test commands",
    "adb_qemu_guest_shell command",
];
/// Each breaks out of one way of quoting. A redirection needs no program, so it works on either side.
const PAYLOADS: [&str; 4] = [";:>CANARY;", "$(:>CANARY)`:>CANARY`", "';:>CANARY;'", "\"\n:>CANARY\n\""];
/// Values that get a call past validation, by the end of the parameter's name in lower case.
const PLAUSIBLE: [(&str, &str); 14] = [
    ("packagename", NOTES),
    ("package", NOTES),
    ("apkpath", "app.apk"),
    ("apkpaths", "app.apk"),
    ("localpath", "app.apk"),
    ("path", "/sdcard/Download/a"),
    ("source", "/sdcard/Download/a"),
    ("destination", "/sdcard/Download/b"),
    ("url", "notes://all"),
    ("intent", "-d notes://all"),
    ("permission", "android.permission.CAMERA"),
    ("mode", "644"),
    ("owner", "shell"),
    ("command", "AT"),
];

/// The least that a schema takes, with `choice` picking among allowed values, and `extra` added to every free string.
fn fill(name: &str, schema: &Value, choice: usize, extra: &str) -> Value {
    if let Some(allowed) = schema["enum"].as_array() {
        return allowed[choice % allowed.len()].clone();
    }
    match schema["type"].as_str().unwrap() {
        "string" => {
            let known = PLAUSIBLE.iter().find(|(end, _)| name.to_lowercase().ends_with(end));
            format!("{}{extra}", known.map_or("a", |(_, value)| value)).into()
        }
        "array" => json!([fill(name, &schema["items"], choice, extra)]),
        "object" => properties(schema).iter().map(|(name, it)| (name.clone(), fill(name, it, choice, extra))).collect(),
        "boolean" => true.into(),
        _ => schema.get("minimum").cloned().unwrap_or(1.into()),
    }
}

fn properties(schema: &Value) -> &Map<String, Value> {
    schema["properties"].as_object().unwrap()
}

/// Every schema inside a schema, and itself.
fn within(schema: &Value) -> Vec<&Value> {
    let inner =
        schema.get("items").into_iter().chain(schema["properties"].as_object().into_iter().flat_map(Map::values));
    inner.flat_map(within).chain([schema]).collect()
}

fn calls(tool: &Value, canary: &str) -> Vec<(String, Value)> {
    let schema = &tool["inputSchema"];
    let is_text = |it: &Value| within(it).iter().any(|it| it["type"] == "string" && it["enum"].is_null());
    let is_needed = |name: &str, it: &Value| {
        let is_wait = ["timeout", "Ms", "Seconds"].iter().any(|word| name.contains(word)) && it["type"] == "integer";
        is_wait || it["enum"].is_array() || schema["required"].as_array().is_some_and(|all| all.contains(&name.into()))
    };
    let choices = within(schema).iter().filter_map(|it| it["enum"].as_array().map(Vec::len)).max().unwrap_or(1);
    let mut calls = Vec::new();
    for (target, _) in properties(schema).iter().filter(|(_, it)| is_text(it)) {
        // A wrong `device` or handle stops a call before its choices matter.
        let choices = if ["device", "result_handle"].contains(&&**target) { 1 } else { choices };
        for (choice, payload) in (0..choices).flat_map(|choice| PAYLOADS.map(|payload| (choice, payload))) {
            let given = properties(schema).iter().filter(|(name, it)| *name == target || is_needed(name, it));
            let extra = |name| if name == target { payload.replace("CANARY", canary) } else { String::new() };
            let mut arguments: Value =
                given.map(|(name, it)| (name.clone(), fill(name, it, choice, &extra(name)))).collect();
            for (flag, value) in [("observe", false), ("root", payload == PAYLOADS[2])] {
                if properties(schema).contains_key(flag) {
                    arguments[flag] = value.into();
                }
            }
            calls.push((format!("{} {target}", tool["name"].as_str().unwrap()), arguments));
        }
    }
    calls
}

#[test]
fn only_the_tools_that_exist_to_run_commands_run_shell_syntax() {
    in_namespace(|| {
        let rig = Rig::builder().phone(Phone::builder()).start();
        rig.phone().model().dump_time = std::time::Duration::ZERO;
        rig.phone().model().physical_size = (216, 480);
        stand_in(&rig, "su", r#"[ "$4" = id ] && echo "uid=0(root)" || { shift; exec "$@"; }"#);
        let host = Host::with(rig.serial());
        host.write("app.apk", Apk::new("org.sample.app").build());
        // The same path can be written on both sides: the device's is in its sandbox.
        let canary = "/dev/shm/canary";
        Ran::of(std::process::Command::new("/usr/bin/mount").args(["-t", "tmpfs", "none", "/dev/shm"])).ok();
        let mut mcp = host.mcp(&["--toolsets=all", "--allow=all", "--log-level=off", "--timeout=3"]);
        let (mut ran, mut count) = (std::collections::BTreeSet::new(), 0);
        for (parameter, arguments) in mcp.tools().iter().flat_map(|tool| calls(tool, canary)) {
            if !rig.root().join("sdcard/Download/a").is_file() {
                drop(std::fs::write(rig.root().join("sdcard/Download/a"), "a"));
            }
            mcp.call(parameter.split(' ').next().unwrap(), arguments);
            let on_device =
                mcp.ok("adb_shell", json!({"command": format!("test -e {canary} && rm {canary}")})) == "exit 0";
            if on_device || std::fs::remove_file(canary).is_ok() {
                ran.insert(parameter);
            }
            count += 1;
        }
        drop(mcp);
        rig.phone().take_unknown();
        assert!(
            ran.contains("adb_shell command") && ran.contains("adb_root_shell command") && count > 1000,
            "{count} {ran:?}"
        );
        ran.retain(|parameter| !COMMANDS.contains(&&**parameter));
        assert!(ran.is_empty(), "{ran:?}");
    });
}
