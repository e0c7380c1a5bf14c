use super::*;

/// The lines and fields are those in gcloud's source.
const GCLOUD: &str = r#"case "$*" in
*"android run"*)
    echo 'Test [matrix-1a2b3c] has been created in the Google Cloud.' >&2
    case "$*" in *broken*) echo 'ERROR: the service failed' >&2; exit 20 ;; esac
    echo 'Test results will be streamed to [ https://console.example/m/2 ].' >&2
    echo '[{"axis_value": "akita-34-en-portrait", "outcome": "Failed", "test_details": "1 test cases failed"}]'
    exit 10 ;;
*"models list"*) echo '[{"id": "akita", "name": "Pixel 8a", "form": "PHYSICAL", "supportedVersionIds": ["34"]}]' ;;
*"config list"*) echo '{"core": {}}' ;;
*print-access-token*) echo token ;;
*) echo 'ERROR: You do not currently have an active account selected.' >&2; exit 1 ;;
esac"#;

#[test]
fn a_matrix_is_run_and_remembered_even_if_gcloud_then_fails() {
    let host = with_program(Host::new(), "gcloud", GCLOUD);
    let (mut mcp, apk) = (host.mcp(&["--structured"]), host.write("a.apk", ""));
    let run = |device| json!({"appApk": apk, "testApk": apk, "devices": [device]});
    mcp.user_says = "once";
    mcp.fails("adb_farm_run", run("--flags-file=x"), "ARGS_INVALID");
    assert_has!(
        mcp.fails("adb_farm_run", run("model=broken"), "COMMAND_FAILED"),
        "the service failed",
        "matrix-1a2b3c was created"
    );
    assert_has!(mcp.questions[0], "may cost money");
    assert_eq!(mcp.value("adb_farm_results", json!({}))["runs"][0]["passed"], json!(null));
    assert_has!(
        mcp.ok("adb_farm_run", run("model=akita,version=34")),
        "Did not pass",
        "akita-34",
        "https://console.example/m/2"
    );
    assert_has!(calls(&host), "--type=instrumentation", "--device=model=akita,version=34 --timeout=300s");
    assert_eq!(mcp.value("adb_farm_results", json!({}))["runs"][0]["passed"], false);
    mcp.fails("adb_farm_results", json!({"matrixId": "../x"}), "ARGS_INVALID");
    mcp.fails("adb_farm_results", json!({"matrixId": "matrix-1a2b3c"}), "NOT_CONFIGURED");
    assert_has!(mcp.ok("adb_farm_matrix", json!({})), "akita\tPixel 8a");
    assert_has!(mcp.fails("adb_farm_matrix", json!({"type": "versions"}), "COMMAND_FAILED"), "active account");
}

#[test]
fn a_missing_program_is_named_with_how_to_get_it() {
    let phone = Phone::start();
    let host = Host::with(phone.serial()).env("ADBWIRE_OBS_URL", format!("ws://127.0.0.1:{}", free_port()));
    let (mut mcp, apk) = (host.trusting_mcp(), host.write("a.apk", ""));
    for (tool, arguments, step) in [
        ("adb_farm_run", json!({"appApk": apk, "testApk": apk}), "gcloud auth login"),
        ("adb_farm_results", json!({"matrixId": "matrix-1"}), "gcloud auth login"),
        ("adb_farm_matrix", json!({}), "gcloud auth login"),
        ("adb_mirror_start", json!({}), "install scrcpy"),
        ("adb_avd_list", json!({}), "sdkmanager"),
        ("adb_emulator_start", json!({"avdName": "a"}), "sdkmanager"),
    ] {
        assert_has!(mcp.fails(tool, arguments, "HOST_TOOL_NOT_FOUND"), step);
    }
    if !cfg!(target_os = "macos") {
        assert_has!(mcp.fails("adb_obs_open", json!({}), "HOST_TOOL_NOT_FOUND"), "obsproject.com");
    }
    assert_eq!(mcp.value("adb_mirror_status", json!({}))["installed"], false);
    assert_eq!(mcp.value("adb_obs_status", json!({}))["reason"], "notRunning");
    mcp.fails("adb_obs_record_stop", json!({}), "OBS_FAILED");
    assert_has!(
        mcp.fails("adb_obs_record_start", json!({"target": "physical_device"}), "NOT_CONFIGURED"),
        "--obs-device-scene"
    );
}
