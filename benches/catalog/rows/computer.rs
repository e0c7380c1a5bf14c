//! The toolsets `recording`, `build` and `virtual`.

use super::*;
use crate::stage::on_phone;

pub fn recording(stage: &Stage) {
    let (record, file) = (async || stage.device.record_screen(PATIENCE).await, stage.host.project().join("a.mp4"));
    let forget = || super::files::remove(&stage.host.data().join("recordings"));
    stage
        .tool("adb_screenrecord_start", none())
        .before(|_| forget())
        .after("adb_screenrecord_stop", none())
        .in_one_process()
        .library(record);
    stage
        .tool("adb_screenrecord_stop", none())
        .before(|mcp| (forget(), mcp.ok("adb_screenrecord_start", none())))
        .in_one_process()
        .library_from(record, async |mut recording| recording.save(&file).await);
    let mirror = |mcp: &mut Mcp| mcp.ok("adb_mirror_start", none());
    stage.tool("adb_mirror_start", none()).after("adb_mirror_stop", none()).in_one_process().run();
    stage.tool("adb_mirror_stop", none()).before(mirror).in_one_process().run();
    stage.tool("adb_mirror_status", none()).once(mirror).run();
    let target = json!({"target": "physical_device"});
    stage.tool("adb_obs_status", none()).run();
    stage.tool("adb_obs_open", target.clone()).run();
    stage.tool("adb_obs_record_start", target.clone()).after("adb_obs_record_stop", none()).run();
    stage.tool("adb_obs_record_stop", none()).before(|mcp| mcp.ok("adb_obs_record_start", target.clone())).run();
}

pub fn build(stage: &Stage) {
    stage.tool("adb_set_project_root", json!({"projectPath": stage.host.project()})).run();
    stage.tool("adb_build_profiles", none()).run();
    stage.tool("adb_build_run", json!({"profile": "p0"})).run();
    stage.tool("adb_gradle", json!({"projectPath": ".", "task": "lint"})).run();
    stage.tool("adb_build_and_install", json!({"projectPath": "."})).run();
}

pub fn machines(stage: &Stage) {
    let avd = json!({"avdName": "Avd0"});
    stage.tool("adb_avd_list", none()).run();
    stage.tool("adb_emulator_start", avd.clone()).after("adb_emulator_stop", avd.clone()).run();
    stage.tool("adb_emulator_stop", avd.clone()).before(|mcp| mcp.ok("adb_emulator_start", avd.clone())).run();

    let (phone, guest, name) = (on_phone(stage.size), Phone::start(), json!({"name": "vm"}));
    let machine = json!({"name": "vm", "image": "disk0", "kernel": "kernel", "adbPort": guest.address().port()});
    let start = |mcp: &mut Mcp| mcp.ok("adb_qemu_start", machine.clone());
    let connect = |mcp: &mut Mcp| mcp.ok("adb_qemu_connect", name.clone());
    let tool = |tool, arguments: &Value| stage.tool(tool, arguments.clone()).on(&phone);
    tool("adb_qemu_setup", &none()).run();
    tool("adb_qemu_images", &json!({"action": "list"})).run();
    tool("adb_qemu_status", &none()).once(start).run();
    tool("adb_qemu_start", &machine).after("adb_qemu_stop", name.clone()).in_one_process().run();
    tool("adb_qemu_stop", &name).before(start).in_one_process().run();
    tool("adb_qemu_connect", &name).once(start).after("adb_qemu_disconnect", name.clone()).in_one_process().run();
    tool("adb_qemu_disconnect", &name).once(start).before(connect).in_one_process().run();
    tool("adb_qemu_guest_shell", &json!({"name": "vm", "command": format!("seq {}", stage.size.of(10_000))}))
        .once(|mcp| (start(mcp), connect(mcp)))
        .in_one_process()
        .run();
}
