//! The computer: its project, and stand-ins for its programs and for the registries.

use std::net::TcpListener;

use base64::{Engine, prelude::BASE64_STANDARD};
use simulated_phone::{Apk, Picture};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::prelude::*;

const PLUGIN: &str = include_str!("../../../fixtures/store/plugins/marker.json");
const WORKFLOW: &str = include_str!("../../../fixtures/workflows/cold-start.json");
const SCRCPY: &str = r#"[ "$1" = --serial ] || exec echo 'scrcpy 3.3'; echo 'INFO: Texture: 1x1'; exec sleep 100"#;
const EMULATOR: &str = r#"[ "$1" = -list-avds ] && exec cat "$HOME/avds"; : >"$HOME/booting"; exec sleep 100"#;
const GCLOUD: &str = r#"case "$*" in
*"android run"*) echo 'Test [matrix-1] has been created in the Google Cloud.' >&2; cat "$HOME/outcomes" ;;
*"models list"*) cat "$HOME/models" ;;
*) exit 1 ;;
esac"#;
const QEMU: &str =
    r#"[ "$1" = --version ] && exec echo "QEMU version 9.0"; echo '{"status": "running"}'; exec sleep 100"#;
const QEMU_IMG: &str = r#"echo '{"format": "raw", "virtual-size": 1}'"#;

pub(super) fn equip(host: Host, size: Size) -> Host {
    let apk = Apk::new("org.sample.fresh").padding(size.of(20_000_000)).build();
    fs::hard_link(host.write("app/build/outputs/apk/debug/app.apk", apk), host.project().join("app.apk")).unwrap();
    host.write("small.apk", Apk::new("org.sample.small").padding(size.of(200_000)).build());
    for n in 0..size.of(4) {
        host.write(
            format!("split{n}.apk"),
            Apk::new("org.sample.small").split(&format!("f{n}")).padding(4_000_000).build(),
        );
    }
    host.write("build.log", size.each(5000, |n| format!("> Task :module{n}:compileDebugKotlin UP-TO-DATE\n")));
    script(&host.project().join("gradlew"), "cat build.log");
    let profiles: Vec<_> =
        (0..size.of(5)).map(|n| json!({"name": format!("p{n}"), "executable": "./gradlew", "args": []})).collect();
    host.write("adb-mcp.config.json", json!({"profiles": profiles}).to_string());

    let list = |usual, item: &dyn Fn(usize) -> Value| Value::from_iter((0..size.of(usual)).map(item)).to_string();
    let outcomes = list(10, &|n| json!({"axis_value": format!("m{n}-34"), "outcome": "Passed", "test_details": ""}));
    let models =
        list(100, &|n| json!({"id": format!("m{n}"), "name": "A", "form": "PHYSICAL", "supportedVersionIds": ["34"]}));
    for (name, text) in [("outcomes", outcomes), ("models", models), ("avds", size.each(5, |n| format!("Avd{n}\n")))] {
        fs::write(host.home().join(name), text).unwrap();
    }
    let booting = host.home().join("booting");
    std::thread::spawn(move || {
        while booting.parent().unwrap().exists() {
            match fs::remove_file(&booting) {
                Ok(()) => be_emulator(5554, "Avd0"),
                Err(_) => std::thread::sleep(Duration::from_millis(20)),
            }
        }
    });

    let site = Site::start();
    let entries = (0..size.of(100)).map(|n| site.entry(&format!("flow{n}"), WORKFLOW));
    let host = site.serving(host, &entries.chain([site.entry("marker", PLUGIN)]).collect::<Vec<_>>());
    host.with_programs(&[("scrcpy", SCRCPY), ("emulator", EMULATOR), ("gcloud", GCLOUD)])
        .env("ADBWIRE_NO_DISCOVERY", "0")
        .env("ADBWIRE_TRANSPORT", "direct")
        .env("ADBWIRE_OBS_URL", be_obs())
        .env("ADBWIRE_OBS_DEVICE_SCENE", "Phone")
        .env("ADBWIRE_OBS_DEVICE_SOURCE", "Screen")
}

/// A phone that runs the program itself, and has QEMU.
pub fn on_phone(size: Size) -> Host {
    let host = Host::new().env("ADBWIRE_TRANSPORT", "local");
    host.write("kernel", "");
    let images = host.client().store().folder("qemu-images").unwrap();
    (0..size.of(3)).for_each(|n| fs::write(images.join(format!("disk{n}.qcow2")), "").unwrap());
    host.with_programs(&[("sh", r#"exec /bin/sh "$@""#), ("qemu-system-aarch64", QEMU), ("qemu-img", QEMU_IMG)])
}

/// Grants every request of OBS's WebSocket protocol with one answer that has all their fields. Returns its address.
fn be_obs() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("ws://{}", listener.local_addr().unwrap());
    let picture = BASE64_STANDARD.encode(Picture::plain(320, 180, [200; 4]).to_png());
    let mut state = json!({
        "currentProgramSceneName": "Phone", "videoActive": true, "imageData": format!("data:image/png;base64,{picture}"),
        "outputActive": false, "outputTimecode": "00:00:01", "outputDuration": 1000, "outputBytes": 1, "outputPath": "a.mkv",
    });
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten().filter_map(|socket| tungstenite::accept(socket).ok()) {
            let mut answer = json!({"op": 0, "d": {}});
            while let Ok(Message::Text(text)) = socket.send(answer.to_string().into()).and_then(|()| socket.read()) {
                let request: Value = serde_json::from_str(&text).unwrap();
                if let Some(verb @ ("StartRecord" | "StopRecord")) = request["d"]["requestType"].as_str() {
                    state["outputActive"] = (verb == "StartRecord").into();
                }
                let op = request["op"].as_u64().unwrap() + 1;
                answer = json!({"op": op, "d": {"requestStatus": {"result": true}, "responseData": state}});
            }
        }
    });
    address
}
