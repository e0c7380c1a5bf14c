//! Shell syntax in any string parameter of any tool stays text, on the device and on this computer.

mod calls;
mod stage;

use std::collections::{BTreeMap, BTreeSet};

use self::{
    calls::{Parameter, payloads},
    stage::Stage,
};
use crate::apart::in_namespace;

/// The parameters that exist to run commands.
const COMMANDS: [&str; 6] = [
    "adb_shell command",
    "adb_root_shell command",
    "adb_multi_shell command",
    "adb_multi_compare command",
    "adb_multi_test commands",
    "adb_qemu_guest_shell command",
];
/// A call that ends in one of these was turned away before the tool did its work, and proves nothing.
const REFUSALS: [&str; 12] = [
    "APP_NOT_RUNNING",
    "ARGS_INVALID",
    "BASELINE_NOT_FOUND",
    "DEVICE_NOT_FOUND",
    "HOST_TOOL_NOT_FOUND",
    "LIMIT_REACHED",
    "LOCAL_FILE_NOT_FOUND",
    "NOT_CONFIGURED",
    "NOT_FOUND",
    "PATH_NOT_ALLOWED",
    "POLICY_BLOCKED",
    "UNSUPPORTED",
];
/// The tools and parameters that are turned away even without a payload, and why that hides nothing.
const EXCUSED: &[(&str, &[&str])] = &[
    (
        "only looked up among the jobs, mappings, secrets, devices or records that exist",
        &[
            "adb_disconnect",
            "adb_emulator_stop",
            "adb_firmware_diff",
            "adb_forward_remove",
            "adb_input_text secret",
            "adb_job_kill",
            "adb_job_output",
            "adb_logcat_poll",
            "adb_logcat_stop",
            "adb_ota_check",
            "adb_regression_check baselinePath",
            "adb_regression_check id",
            "adb_regression_delete",
            "adb_result_drop",
            "adb_result_get",
            "adb_reverse_remove",
            "adb_ril_poll",
            "adb_ril_stop",
            "adb_snapshot_compare",
            "adb_snapshot_restore_settings",
            "adb_thermal_compare",
            "adb_tunnel_close",
        ],
    ),
    (
        "only looked up in a registry's manifest, and there is no registry here",
        &["adb_market_install", "adb_market_search", "adb_registry_install", "adb_registry_search"],
    ),
    ("one device is too few, and adb_multi_shell reads the list in the same way", &["adb_multi_compare devices"]),
    ("the rig has no battery, and the parameter is a checked package name", &["adb_battery_drain"]),
];

#[test]
fn only_the_tools_that_exist_to_run_commands_run_shell_syntax() {
    in_namespace(|| {
        let mut stage = Stage::new();
        let (mut ran, mut refused) = (BTreeSet::new(), BTreeMap::new());
        for parameter in stage.computer.tools().iter().flat_map(Parameter::all_of) {
            let place = format!("{} {}", parameter.tool, parameter.name);
            if !parameter.is_shared() {
                let mut refusals = Vec::new();
                let mut answers = parameter.calls("").into_iter().map(|call| stage.call(parameter.tool, call));
                let gets_through = answers.any(|answer| {
                    let is_refused = answer.is_error && REFUSALS.iter().any(|code| answer.text.starts_with(code));
                    refusals.push(answer.text);
                    !is_refused
                });
                refused.extend((!gets_through).then(|| (place.clone(), refusals)));
            }
            let payloads = if parameter.is_shared() { &[payloads().concat()][..] } else { &payloads() };
            for call in payloads.iter().flat_map(|payload| parameter.calls(payload)) {
                stage.call(parameter.tool, call);
            }
            ran.extend(stage.take_canary().then_some(place));
        }
        stage.finish();
        assert_eq!(ran, COMMANDS.map(String::from).into());

        for (reason, excused) in EXCUSED.iter().flat_map(|(reason, places)| places.iter().map(move |it| (reason, it))) {
            let before = refused.len();
            refused.retain(|place, _| place != excused && place.split(' ').next() != Some(excused));
            assert!(refused.len() < before, "{excused} gets through, so drop its excuse: {reason}");
        }
        assert!(refused.is_empty(), "give these what they need, in `calls` or `stage`: {refused:#?}");
    });
}
