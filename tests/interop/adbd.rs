//! The main job against the real adbd.

use std::{fs, os::unix::ffi::OsStrExt};

use simulated_phone::{Apk, Buffer};

use crate::prelude::*;

fn official_client_does_the_main_job(host: &Host, auth: Auth) {
    let rig = Rig::builder().auth(auth).phone(Phone::builder()).start();
    rig.phone().model().log_text(Buffer::Main, 1, 'I', "Test", "a line to find");
    host.write("app.apk", Apk::new("org.sample.fresh").padding(3 << 20).build());
    Ran::of(python(host, "main_job.py").args([PROGRAM, &rig.serial()])).ok();
    assert!(rig.phone().model().packages.contains_key("org.sample.fresh"));
    assert_eq!(rig.phone().count("am force-stop"), 1);
    eventually("nothing is left", || rig.root().join("data/local/tmp").read_dir().unwrap().count() == 0);
}

#[test]
fn the_official_client_does_the_main_job_with_a_key() {
    let host = Host::new();
    official_client_does_the_main_job(&host, Auth::Key(host.public_key()));
}

#[test]
fn the_official_client_does_the_main_job_over_tls() {
    official_client_does_the_main_job(&Host::new(), Auth::Tls);
}

#[test]
fn a_key_that_adbd_does_not_trust_is_named() {
    let (trusted, stranger) = (Host::new(), Host::new());
    fs::remove_dir_all(stranger.home().join(".android")).unwrap();
    let rig = Rig::builder().auth(Auth::Key(trusted.public_key())).start();
    assert_has!(stranger.run(&["-s", &rig.serial(), "shell", "id"]).fails("DEVICE_UNAUTHORIZED"), "Next:");
    assert_has!(trusted.run(&["-s", &rig.serial(), "shell", "id"]).ok(), "uid=2000");
}

#[tokio::test]
async fn trees_go_both_ways_whole_with_every_codec() {
    use adbwire::Compression;
    let rig = Rig::builder().start();
    let host = Host::with(rig.serial());
    let device = host.client().only_device().await.unwrap();
    let mut files = vec![(b"a b/-'\"\n$x/\xff\xe6\x97\xa5".to_vec(), b"odd".to_vec())];
    files.extend((0..200).map(|number| (format!("many/{number}").into(), noise(number))));
    for size in [0, 1, 65_535, 65_536, 65_537, 1 << 20, 3_000_001] {
        files.push((format!("noise{size}").into(), noise(size)));
        files.push((format!("text{size}").into(), b"a line\n".iter().copied().cycle().take(size).collect()));
    }
    let path = |folder: &str, name: &[u8]| std::path::Path::new(folder).join(std::ffi::OsStr::from_bytes(name));
    files.iter().for_each(|(name, content)| drop(host.write(path("tree", name), content)));
    // From the second round on, every file replaces one.
    for compression in [Compression::None, Compression::Lz4, Compression::Zstd, Compression::Auto] {
        device.push(host.project().join("tree"), "/sdcard").compression(compression).await.unwrap();
        let back = "back/tree";
        files
            .iter()
            .filter(|_| compression != Compression::None)
            .for_each(|(name, _)| drop(host.write(path(back, name), "old")));
        std::fs::create_dir_all(host.project().join("back")).unwrap();
        let pulled = device.pull("/sdcard/tree", host.project().join("back")).compression(compression).await.unwrap();
        assert_eq!(pulled.files, files.len() as u64);
        assert!(files.iter().all(|(name, content)| host.read(path(back, name)) == *content), "{compression:?}");
    }
}

#[tokio::test]
async fn an_unread_stream_stalls_only_itself() {
    let rig = Rig::builder().start();
    let device = Host::with(rig.serial()).client().only_device().await.unwrap();
    let _unread = device.shell("cat /dev/zero").spawn().await.unwrap();
    let echoes = (0..100).map(|number| device.shell(format!("echo {number}")).into_future());
    for (number, output) in futures_util::future::join_all(echoes).await.into_iter().enumerate() {
        assert_eq!(output.unwrap().text(), format!("{number}\n"));
    }
}

#[test]
fn a_screenshot_has_the_screens_own_pixels() {
    use adbwire::android::screen::Frame;
    let rig = Rig::builder().start();
    let host = Host::with(rig.serial());
    let screen = Frame::new(333, 777, noise(333 * 777 * 4).into()).unwrap().to_png();
    fs::write(rig.root().join("device/screen.png"), &screen).unwrap();
    host.run(&["screenshot", "screen.png"]).ok();
    assert!(Frame::from_png(&host.read("screen.png")).unwrap() == Frame::from_png(&screen).unwrap());
}

#[tokio::test]
async fn a_size_above_4_gib_is_not_cut_to_32_bits() {
    let rig = Rig::builder().start();
    let host = Host::with(rig.serial());
    fs::File::create(rig.root().join("sdcard/Download/sparse")).unwrap().set_len((4 << 30) + 5).unwrap();
    let files = host.client().only_device().await.unwrap().files();
    let listing = files.list(&"/sdcard/Download".parse().unwrap(), false).await.unwrap();
    assert_eq!(listing.entries[0].stat.as_ref().unwrap().size, (4 << 30) + 5);
}

#[tokio::test]
async fn a_shell_that_was_started_ahead_is_like_any_other_and_may_have_been_killed() {
    let rig = Rig::builder().start();
    let host = Host::with(rig.serial());
    let device = host.client().only_device().await.unwrap();
    let spare = async || loop {
        let found = device.run(adbwire::command!("pgrep", "-f", "IFS[=] read")).await.unwrap();
        if let Ok(pid) = found.text().trim().parse::<u32>() {
            break pid;
        }
    };
    for _ in 0..2 {
        device.shell("true").await.unwrap();
    }
    let pid = spare().await;
    assert_eq!(device.shell("echo $$").await.unwrap().text(), format!("{pid}\n"));

    for text in [
        r#"  echo "$0" $# "$line" 'a\b' "$IFS" $-; cat; env | sort; ls /proc/$$/fd; trap; umask; pwd  "#,
        "echo; echo a >&2; exit 7",
        "missing",
        "if",
        "-x",
        "kill -9 $$",
        r"echo a\",
    ] {
        let direct = host.client().only_device().await.unwrap().shell(text).await.unwrap();
        spare().await;
        assert_eq!(device.shell(text).await.unwrap(), direct, "{text}");
    }
    for round in 1..=20 {
        device.run(adbwire::command!("kill", spare().await.to_string())).await.unwrap();
        let counted = device.shell("echo >>/sdcard/runs; wc -l </sdcard/runs").await.unwrap();
        assert_eq!(counted.text().trim(), round.to_string());
    }
}

#[test]
fn a_command_on_two_devices_gives_each_its_own_result() {
    let (host, rigs) = (Host::new(), [Auth::None, Auth::Tls].map(|auth| Rig::builder().auth(auth).start()));
    let mut mcp = host.trusting_mcp();
    for (rig, name) in rigs.iter().zip(["first", "second"]) {
        put(rig, "sdcard/name", format!("shared\n{name}\n"));
        mcp.ok("adb_connect", json!({"host": rig.serial()}));
    }
    let on_both = |command| json!({"command": command, "devices": rigs.each_ref().map(Rig::serial)});
    let ran = mcp.call("adb_multi_shell", on_both("cat /sdcard/name; echo note >&2; grep -q first /sdcard/name"));
    assert_has!(ran.text, "Ran on 2 of 2 devices");
    for (rig, stdout, exit) in [(&rigs[0], "shared\nfirst\n", 0), (&rigs[1], "shared\nsecond\n", 1)] {
        let row = ran.value["devices"].as_array().unwrap().iter().find(|row| row["device"] == rig.serial()).unwrap();
        assert_eq!(row["result"], json!({"exitCode": exit, "stdout": stdout, "stderr": "note\n", "droppedBytes": 0}));
    }

    let compared = mcp.ok("adb_multi_compare", on_both("cat /sdcard/name"));
    assert_has!(compared, "2 different results", "\nfirst", "\nsecond");
    assert!(!compared.contains("\nshared"), "{compared}");
    for (command, identical) in [("head -n 1 /sdcard/name", true), ("grep -q first /sdcard/name", false)] {
        assert_eq!(mcp.call("adb_multi_compare", on_both(command)).value["identical"], identical, "{command}");
    }
}

#[test]
fn a_reverse_on_any_free_port_listens_only_on_the_devices_loopback() {
    let rig = Rig::builder().start();
    let host = Host::with(rig.serial());
    let mut mcp = host.trusting_mcp();
    let remote = mcp.value("adb_reverse", json!({"remote": "tcp:0", "local": "tcp:9"}))["remote"].take();
    let port: u16 = remote.as_str().unwrap().trim_start_matches("tcp:").parse().unwrap();
    assert_has!(mcp.ok("adb_shell", json!({"command": "cat /proc/net/tcp"})), format!(" 0100007F:{port:04X} "));
    mcp.ok("adb_reverse_remove", json!({"remote": remote}));
}
