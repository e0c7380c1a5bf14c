use std::fs;

use crate::prelude::*;

const PASSWORD: &str = "correct horse";

/// What an operator would have set up in OBS's windows.
fn configure(host: &Host) {
    let write = |name: &str, text: String| host.write(host.home().join(".config/obs-studio").join(name), text);
    let socket =
        format!("[OBSWebSocket]\nFirstLoad=false\nServerEnabled=true\nAuthRequired=true\nServerPassword={PASSWORD}\n");
    write(
        "global.ini",
        format!(
            "[General]\nFirstRun=true\n[Basic]\nProfile=P\nProfileDir=P\nSceneCollection=S\nSceneCollectionFile=S\n{socket}"
        ),
    );
    let video = "[Video]\nBaseCX=320\nBaseCY=180\nOutputCX=320\nOutputCY=180\nFPSType=1\nFPSInt=10\n";
    write(
        "basic/profiles/P/basic.ini",
        format!("[General]\nName=P\n{video}[SimpleOutput]\nFilePath={}\n", host.project().display()),
    );
    let scene = |name, items| json!({"id": "scene", "name": name, "settings": {"items": items}});
    let item = |name| json!({"name": name, "visible": true, "scale": {"x": 1, "y": 1}, "align": 5});
    let sources = [
        json!({"id": "xcomposite_input", "name": "Window", "settings": {}}),
        json!({"id": "color_source_v3", "name": "Green", "settings": {"color": 0xff00_ff00u32, "width": 320, "height": 180}}),
        scene("Emulator", json!([item("Window"), item("Green")])),
        scene("Phone", json!([])),
    ];
    let order = [json!({"name": "Phone"}), json!({"name": "Emulator"})];
    let scenes = json!({"name": "S", "current_scene": "Phone", "current_program_scene": "Phone", "scene_order": order, "sources": sources});
    write("basic/scenes/S.json", scenes.to_string());
}

#[test]
fn obs_is_started_aimed_and_leaves_a_video_of_its_scene() {
    in_namespace(|| {
        let mut host = equipped();
        let screen = Running::start(host.program("Xvfb").args([
            "-displayfd",
            "1",
            "-nolisten",
            "unix",
            "-screen",
            "0",
            "1280x800x24",
        ]));
        host = host.env("DISPLAY", format!(":{}", screen.line()));
        let manager = Running::start(host.program("openbox").args(["--startup", "echo ready"]));
        manager.lines_until("ready");
        let _windows = ["Pixel_7:5554", "Pixel_7_Pro:5556"].map(|name| {
            let title = format!("Android Emulator - {name}");
            Running::start(host.program("xlogo").args(["-title", &title]))
        });
        configure(&host);
        for (name, value) in [
            ("EMULATOR_SCENE", "Emulator"),
            ("EMULATOR_SOURCE", "Window"),
            ("DEVICE_SCENE", "Phone"),
            ("DEVICE_SOURCE", "Window"),
        ] {
            host = host.env(&format!("ADBWIRE_OBS_{name}"), value);
        }
        let host = host.env("ADBWIRE_OBS_PASSWORD", PASSWORD);
        let (mut mcp, avd) = (host.trusting_mcp(), |name| json!({"target": "emulator", "avdName": name}));
        assert_eq!(mcp.value("adb_obs_status", json!({}))["reason"], "notRunning");
        let opened = mcp.call("adb_obs_open", json!({"timeoutMs": 44_000}));
        assert_eq!(
            opened.value["launched"],
            true,
            "{}\n{:?}",
            opened.text,
            fs::read_to_string(host.data().join("reports/obs.log"))
        );
        assert_has!(
            mcp.fails("adb_obs_record_start", json!({"target": "physical_device"}), "OBS_FAILED"),
            "not visible"
        );
        assert_has!(
            mcp.fails("adb_obs_record_start", avd("Nexus"), "OBS_FAILED"),
            "nothing is being recorded",
            "Nexus"
        );
        assert_eq!(mcp.value("adb_obs_record_stop", json!({}))["stopped"], false);

        // With no graphics card, OBS finds a window but cannot read its pixels: obsproject/obs-studio#13478.
        mcp.fails("adb_obs_record_start", json!({"target": "emulator"}), "NO_DEVICES");
        assert_has!(mcp.ok("adb_obs_record_start", avd("Pixel_7")), "Pixel_7:5554", "picture is black");
        assert_eq!(mcp.value("adb_obs_record_start", avd("Pixel_7"))["alreadyRecording"], true);
        assert_has!(mcp.fails("adb_obs_open", json!({"target": "physical_device"}), "OBS_FAILED"), "another scene");
        eventually("two seconds are recorded", || {
            mcp.value("adb_obs_status", json!({}))["durationMs"].as_u64() > Some(2000)
        });
        let video = mcp.value("adb_obs_record_stop", json!({}))["path"].take();
        let decode = [
            "-v",
            "error",
            "-i",
            video.as_str().unwrap(),
            "-vf",
            "scale=1:1",
            "-pix_fmt",
            "rgb24",
            "-f",
            "rawvideo",
            "-",
        ];
        let pixels = host.program("ffmpeg").args(decode).output().unwrap().stdout;
        assert!(pixels.len() >= 30 && matches!(pixels[..], [.., 0..=50, 200..=255, 0..=50]), "{pixels:?}");
        let log = host.home().join(".config/obs-studio/logs").read_dir().unwrap().next().unwrap().unwrap().path();
        let log = fs::read_to_string(log).unwrap();
        assert_has!(log.lines().rfind(|line| line.contains("title: ")).unwrap(), "Pixel_7:5554");
        assert!(!mcp.finish().contains(PASSWORD));

        let host = host.env("ADBWIRE_OBS_PASSWORD", "wrong");
        let mut mcp = host.trusting_mcp();
        assert_eq!(mcp.value("adb_obs_status", json!({}))["reason"], "wrongPassword");
        assert_has!(mcp.fails("adb_obs_open", json!({}), "OBS_FAILED"), "refused the password");
    });
}
