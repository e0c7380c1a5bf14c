//! Calls made from a tool's schema: plausible values, with shell syntax added to one of them.

use serde_json::{Map, Value, json};
use simulated_phone::NOTES;

/// The rig and a second device, in the test's own network namespace.
pub const PORT: u16 = 7000;
pub const WATCH_PORT: u16 = 7010;
const SERIAL: &str = "127.0.0.1:7000";
const WATCH: &str = "127.0.0.1:7010";
/// The same path can be written on both sides: the device's is in its sandbox.
pub const CANARY: &str = "/dev/shm/canary";
/// Each breaks out of one way of quoting. A redirection needs no program, so it works on either side.
const PAYLOADS: [&str; 4] = [";:>CANARY;", "$(:>CANARY)`:>CANARY`", "';:>CANARY;'", "\"\n:>CANARY\n\""];
const WORKFLOW: &str = r#"{"name": "a", "steps": [{"name": "a", "action": "getprop", "key": "aHERE"}]}"#;
/// Values that get a call past validation. The first that ends "tool parameter", in lower case, is taken, or else "a".
/// A payload goes at the end, or in JSON at `HERE`.
const PLAUSIBLE: &[(&str, &str)] = &[
    // Apps.
    ("packagename", NOTES),
    ("package", NOTES),
    ("confirm", NOTES),
    ("heap_dump target", NOTES),
    ("activity", ".LoginActivity"),
    ("url", "notes://all"),
    ("intent", "-d notes://all"),
    ("permission", "android.permission.CAMERA"),
    ("sqlite_inspect query", "select 1"),
    // This computer's files and programs.
    ("apkpath", "app.apk"),
    ("apkpaths", "app.apk"),
    ("apk", "app.apk"),
    ("push localpath", "app.apk"),
    ("localpath", "pulled"),
    ("image", "app.apk"),
    ("kernel", "kernel"),
    ("initrd", "kernel"),
    ("set_project_root projectpath", "PROJECT/gradle"),
    ("projectpath", "gradle"),
    ("baselinepath", "a"),
    ("fingerprintpath", "a"),
    ("snapshotpath", "a"),
    ("farm_run devices", "model=a"),
    ("farm_run timeout", "5m"),
    ("matrixid", "matrix-1"),
    ("bitrate", "4M"),
    ("record", "a.mp4"),
    // The device's files, screen, log and modem.
    ("path", "/sdcard/Download/a"),
    ("source", "/sdcard/Download/a"),
    ("destination", "/sdcard/Download/b"),
    ("mode", "644"),
    ("owner", "shell"),
    ("timestamp", "2026-01-31 18:30:00"),
    (" ref", "e9999"),
    ("focus_element text", "absent"),
    ("crop", "0 0 9 9"),
    ("display", "0"),
    ("since", "01-31 18:30:00.000"),
    ("until", "01-31 18:30:00.000"),
    ("command", "AT"),
    ("commands", "AT"),
    (" port", "/dev/umts_router0"),
    // Addresses.
    ("weardevice", WATCH),
    ("devices", SERIAL),
    ("device", SERIAL),
    ("host", "127.0.0.1:1"),
    ("iprange", "127.0.0.2"),
    ("code", "123456"),
    ("forward local", "tcp:0"),
    ("reverse remote", "tcp:0"),
    ("local", "tcp:7001"),
    ("remote", "tcp:7002"),
    ("spec", "tcp:7003"),
    // JSON.
    ("market_export workflow", "a"),
    ("workflow", WORKFLOW),
    ("variables", r#"{"a": "aHERE"}"#),
    ("profile_save profile", r#"{"device": "aHERE"}"#),
    ("call tool", "adb_getprop"),
    ("call arguments", r#"{"key": "aHERE"}"#),
];

/// What a parameter needs beside those that the schema requires.
fn companions(tool: &str, parameter: &str) -> Value {
    match (tool, parameter) {
        ("adb_ci_run_tests", "testMethod") => json!({"testClass": "a"}),
        ("adb_clear_data", _) => json!({"confirm": NOTES}),
        ("adb_emulator_start", _) => json!({"wait": false}),
        ("adb_input_text", "ref") => json!({"text": "a"}),
        ("adb_pair", _) => json!({"host": "127.0.0.1:1"}),
        ("adb_qemu_start", _) => json!({"kernel": "kernel"}),
        ("adb_result_drop", _) => json!({"tool": "a", "name": "a"}),
        ("adb_sqlite_inspect", "query") => json!({"database": "a", "action": "query"}),
        ("adb_wear_datalayer_preflight", _) => json!({"phoneDevice": SERIAL, "wearDevice": WATCH}),
        ("adb_workflow_run", "variables") => {
            let step = json!({"name": "a", "action": "shell", "command": r#"echo {{a}} "{{a}}" '{{a}}'"#});
            json!({"workflow": json!({"name": "a", "variables": {"a": ""}, "steps": [step]}).to_string()})
        }
        _ => json!({}),
    }
}

/// One string parameter of one tool.
pub struct Parameter<'a> {
    pub tool: &'a str,
    pub name: &'a str,
    schema: &'a Value,
}

pub fn payloads() -> [String; 4] {
    PAYLOADS.map(|payload| payload.replace("CANARY", CANARY))
}

impl<'a> Parameter<'a> {
    pub fn all_of(tool: &'a Value) -> impl Iterator<Item = Self> {
        let (schema, tool) = (&tool["inputSchema"], tool["name"].as_str().unwrap());
        let is_text = |it: &Value| within(it).iter().any(|it| it["type"] == "string" && it["enum"].is_null());
        properties(schema).iter().filter(move |(_, it)| is_text(it)).map(move |(name, _)| Self { tool, name, schema })
    }

    /// Whether it is judged before the tool runs, by code that all tools share.
    pub fn is_shared(&self) -> bool {
        ["device", "result_handle"].contains(&self.name)
    }

    /// The arguments for each of the tool's choices, with `extra` added to this parameter.
    pub fn calls(&self, extra: &str) -> Vec<Value> {
        let is_needed = |name: &str, it: &Value| {
            let is_wait =
                ["timeout", "Ms", "Seconds"].iter().any(|word| name.contains(word)) && it["type"] == "integer";
            let is_required = self.schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
            name == self.name || is_wait || is_required || it["enum"].is_array()
        };
        let choices = within(self.schema).iter().filter_map(|it| it["enum"].as_array().map(Vec::len)).max();
        let call = |choice| {
            let mut arguments = companions(self.tool, self.name);
            for (name, it) in properties(self.schema) {
                let is_left = name != self.name && arguments.get(name).is_some();
                if is_needed(name, it) && !is_left {
                    arguments[name] = self.fill(name, it, choice, if name == self.name { extra } else { "" });
                }
            }
            for (flag, value) in [("observe", false), ("root", extra.starts_with('\''))] {
                if properties(self.schema).contains_key(flag) {
                    arguments[flag] = value.into();
                }
            }
            arguments
        };
        (0..choices.filter(|_| !self.is_shared()).unwrap_or(1)).map(call).collect()
    }

    /// The least that a schema takes, with `choice` picking among allowed values, and `extra` added to every free string.
    fn fill(&self, name: &str, schema: &Value, choice: usize, extra: &str) -> Value {
        if let Some(allowed) = schema["enum"].as_array() {
            return allowed[choice % allowed.len()].clone();
        }
        match schema["type"].as_str().unwrap() {
            "string" => {
                let place = format!("{} {name}", self.tool).to_lowercase();
                let known = PLAUSIBLE.iter().find(|(end, _)| place.ends_with(end));
                let value = known.map_or("a", |(_, value)| value);
                match value.contains("HERE") {
                    true => value.replace("HERE\"", &json!(extra).to_string()[1..]).into(),
                    false => format!("{value}{extra}").into(),
                }
            }
            "array" => json!([self.fill(name, &schema["items"], choice, extra)]),
            "object" => {
                properties(schema).iter().map(|(name, it)| (name.clone(), self.fill(name, it, choice, extra))).collect()
            }
            "boolean" => true.into(),
            _ => schema.get("minimum").cloned().unwrap_or(1.into()),
        }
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
