//! The commands beside `adbwire tool`. The library's column is filled where no tool's row has the same call.

use futures_util::{StreamExt, TryStreamExt};
use simulated_phone::Package;

use super::{files::remove, *};
use crate::stage::{NOISE, RUNNER, TEST_APP, TEXT, TREE};

pub fn commands(stage: &Stage) {
    let run = |line: &str| stage.command(line.split(' ').next().unwrap(), line).run();
    let (device, spare, project) = (&stage.device, stage.others[0].serial(), stage.host.project());
    let splits = stage.size.each(4, |n| format!(" split{n}.apk"));
    for line in [
        "help",
        "version",
        "completions bash",
        "setup codex",
        "mcp",
        "tool",
        "devices -l",
        "get-state",
        "get-serialno",
        "wait-for-device",
        &format!("shell cat {TEXT}"),
        &format!("exec-out cat {NOISE}"),
        "install app.apk",
        &format!("install-multiple small.apk{splits}"),
        "screenshot shot.png",
        "logcat -d",
    ] {
        run(line);
    }
    stage.command("doctor", "doctor --device").library(async || Ok(device.self_test().await));
    stage.command("logcat, as JSON", "logcat -d --json").run();
    stage
        .command("uninstall", "uninstall org.sample.gone")
        .before(|_| stage.rig.phone().model().install("org.sample.gone", Package::new()))
        .run();
    let (pull, fresh) =
        (format!("pull {TREE} copy"), |name| move |_: &mut Mcp| remove(&stage.host.project().join(name)));
    stage.command("pull", &pull).before(fresh("copy")).run();
    stage.command("pull, replacing", &format!("pull {TREE} .")).library(async || device.pull(TREE, &project).await);
    stage
        .command("push", "push tree /sdcard/copy")
        .once(|mcp| mcp.ok("adb_pull", json!({"remotePath": TREE, "localPath": ".", "overwrite": true})))
        .before(|_| remove(&stage.rig.root().join("sdcard/copy")))
        .run();
    stage
        .command("push, replacing", "push tree /sdcard")
        .library(async || device.push(project.join("tree"), "/sdcard").await);
    stage.command("bugreport", "bugreport report.zip").before(fresh("report.zip")).run();
    stage
        .command("frames", "frames --out frames --all --count 10")
        .before(fresh("frames"))
        .library(async || device.screen().frames().unchanged(true).jpegs(80).take(10).try_collect::<Vec<_>>().await);
    stage.command("test", &format!("test --runner {TEST_APP}/{RUNNER} --out results")).before(fresh("results")).run();

    stage.pairing(|address, code| run(&format!("pair {address} {code}")));
    stage
        .command("disconnect", &format!("disconnect {spare}"))
        .before(|mcp| mcp.ok("adb_connect", json!({"host": spare})))
        .run();
    run(&format!("connect {spare}"));
    stage.others[0].model().set_property("ro.debuggable", "1");
    for line in ["root", "unroot", "tcpip 5555", "reboot"] {
        let name = line.split(' ').next().unwrap();
        stage.command(name, &format!("-s {spare} {line}")).before(|mcp| stage.wait_for_spare(mcp)).run();
    }
    let avd = json!({"avdName": "Avd0"});
    stage
        .command("emu", "-s emulator-5554 emu avd name")
        .before(|mcp| mcp.ok("adb_emulator_start", avd.clone()))
        .after("adb_emulator_stop", avd.clone())
        .run();

    // These go through a server.
    let host = Host::with(stage.rig.serial());
    let (start, kill) = (|_: &mut Mcp| host.run(&["start-server"]).ok(), |_: &mut Mcp| host.run(&["kill-server"]).ok());
    stage.command("start-server", "start-server").on(&host).before(kill).run();
    stage.command("forward", "forward tcp:0 tcp:80").on(&host).once(start).run();
    stage.command("reverse", "reverse tcp:0 tcp:80").on(&host).once(start).run();
    stage.command("kill-server", "kill-server").on(&host).before(start).run();
    host.run(&["kill-server"]).ok();
}
