//! A device and a computer that have what each tool needs to get as far as its command.

use std::{collections::BTreeMap, fs, process::Command, time::Duration};

use serde_json::Value;
use simulated_phone::{Apk, NOTES, Package, Reply};

use super::calls::{CANARY, PORT, WATCH_PORT, payloads};
use crate::prelude::*;

const FLAGS: [&str; 4] = ["--toolsets=all", "--allow=all", "--log-level=off", "--timeout=3"];
/// Scripts in place of this computer's programs.
const PROGRAMS: [(&str, &str); 7] = [
    ("sh", r#"exec /bin/sh "$@""#),
    ("scrcpy", r#"[ "$1" = --serial ] || exit 0; echo "Texture: 1x1"; exec sleep 100"#),
    ("emulator", r#"[ "$1" = -list-avds ] && echo a"#),
    ("gcloud", "exit 1"),
    ("obs", "exit 1"),
    ("qemu-system-aarch64", r#"[ "$1" = --version ] && exit; echo '{"status": "running"}'; exec sleep 100"#),
    ("qemu-img", r#"echo '{"format": "raw", "virtual-size": 1}'"#),
];

pub struct Stage {
    pub computer: Mcp,
    /// The program as it runs on a phone, where the rig is its virtual machine.
    on_device: Mcp,
    packages: BTreeMap<String, Package>,
    _modem: Running,
    rig: Rig,
    watch: Phone,
    host: Host,
}

impl Stage {
    pub fn new() -> Self {
        Ran::of(Command::new("/usr/bin/mount").args(["-t", "tmpfs", "none", "/dev/shm"])).ok();
        let rig = Rig::builder().port(PORT).phone(Phone::builder()).start();
        rig.phone().model().dump_time = Duration::ZERO;
        rig.phone().model().physical_size = (216, 480);
        for command in ["dumpsys a", "pm grant", "pm revoke"] {
            rig.phone().reply(command, Reply::out("a"));
        }
        rig.phone().reply("cmd clipboard", Reply::out("get-primary-clip\nset-primary-clip"));
        let root = rig.root().to_owned();
        rig.phone().handle("am dumpheap", move |_, words| {
            Ok(fs::write(root.join(&words[words.len() - 1][1..]), "a").is_err().into())
        });
        stand_in(&rig, "run-as", r#"shift; exec "$@""#);
        stand_in(&rig, "tcpdump", "exit 1");
        put(&rig, &format!("data/data/{NOTES}/databases/a"), "");
        let installed = String::from_utf8(rig.phone().shell(&format!("pm path {NOTES}")).stdout).unwrap();
        put(&rig, installed.trim().trim_start_matches("package:/"), Apk::new(NOTES).build());

        let host = Host::with(rig.serial()).with_programs(&PROGRAMS);
        let obs = ["EMULATOR_SCENE", "EMULATOR_SOURCE", "DEVICE_SCENE", "DEVICE_SOURCE"];
        let host = obs.iter().fold(host, |host, name| host.env(&format!("ADBWIRE_OBS_{name}"), "a"));
        // A path must exist to be handed to a program, so each does under its hostile names too.
        let apk = Apk::new("org.sample.app").build();
        for extra in payloads().iter().chain([&String::new()]) {
            for file in ["app.apk", "kernel"] {
                host.write(format!("{file}{extra}"), &apk);
            }
            host.write(format!("gradle{extra}/app/build/outputs/apk/debug/app.apk"), &apk);
            script(&host.project().join(format!("gradle{extra}/gradlew")), "true");
        }
        let profile = json!({"name": "a", "executable": "gradle/gradlew", "args": []});
        host.write("adb-mcp.config.json", json!({"profiles": [profile]}).to_string());

        let mut on_device = host.command(&[&["mcp", "--transport=local"], &FLAGS[..]].concat());
        on_device.env_remove("ANDROID_SERIAL");
        let packages = rig.phone().model().packages.clone();
        let (_modem, mut computer) = (with_modem(&rig, &host), host.mcp(&FLAGS));
        let watch = Phone::builder().port(WATCH_PORT).start();
        watch.model().set_property("ro.build.characteristics", "watch");
        computer.ok("adb_connect", json!({"host": watch.serial()}));
        Self { computer, on_device: Mcp::start(on_device), packages, _modem, rig, watch, host }
    }

    /// Makes a call that earlier ones have not spoiled, and ends what it starts.
    pub fn call(&mut self, tool: &str, mut arguments: Value) -> Answer {
        let file = self.rig.root().join("sdcard/Download/a");
        if !file.is_file() {
            drop(fs::remove_dir_all(&file));
            fs::write(file, "a").unwrap();
        }
        let mut model = self.rig.phone().model();
        if !model.packages.contains_key(NOTES) {
            model.packages = self.packages.clone();
        }
        model.start_process(NOTES);
        drop(model);
        if tool.starts_with("adb_qemu_") {
            return self.call_on_device(tool, arguments);
        }
        if let Some(path) = arguments["projectPath"].as_str().and_then(|path| path.strip_prefix("PROJECT/")) {
            arguments["projectPath"] = json!(self.host.project().join(path));
        }
        let answer = self.computer.call(tool, arguments);
        match tool {
            _ if answer.is_error => {}
            "adb_set_project_root" => drop(self.computer.ok(tool, json!({"projectPath": self.host.project()}))),
            "adb_mirror_start" => drop(self.computer.call("adb_mirror_stop", json!({}))),
            "adb_logcat_start" => drop(self.computer.ok("adb_logcat_stop", json!({"session": "all"}))),
            _ => {}
        }
        answer
    }

    fn call_on_device(&mut self, tool: &str, arguments: Value) -> Answer {
        let (mcp, machine) = (&mut self.on_device, json!({"name": "a"}));
        if tool != "adb_qemu_start" {
            mcp.ok("adb_qemu_start", json!({"name": "a", "image": "app.apk", "kernel": "kernel", "adbPort": PORT}));
            mcp.ok("adb_qemu_connect", machine.clone());
        }
        let answer = mcp.call(tool, arguments);
        mcp.call("adb_qemu_stop", machine);
        answer
    }

    /// Whether a payload has run, on either side, since this was last asked.
    pub fn take_canary(&mut self) -> bool {
        let on_device = self.computer.ok("adb_shell", json!({"command": format!("test -e {CANARY} && rm {CANARY}")}));
        fs::remove_file(CANARY).is_ok() | (on_device == "exit 0")
    }

    pub fn finish(self) {
        drop((self.computer, self.on_device));
        self.rig.phone().take_unknown();
        self.watch.take_unknown();
    }
}
