use simulated_phone::Apk;

use super::*;

fn with_profiles(host: &Host, profiles: serde_json::Value) {
    host.write("adb-mcp.config.json", format!("\u{feff}{:#}", json!({"profiles": profiles})).replace('\n', "\r\n"));
}

#[test]
fn a_profile_builds_and_installs_and_its_log_is_bounded() {
    let phone = Phone::start();
    let host = Host::with(phone.serial()).env("ADBWIRE_SECRET_A", "hunter2");
    host.write("app/made.apk", Apk::new("org.sample.fresh").build());
    script(&host.project().join("app/make"), r#"seq 2000; cp made.apk out.apk; echo "$1 ${ADBWIRE_SECRET_A-unset}""#);
    let profile = json!({"name": "debug", "executable": "./make", "args": ["$(id) *"], "cwd": "app", "artifactPath": "out.apk", "maxOutputBytes": 1024});
    with_profiles(&host, json!([profile]));
    let mut mcp = host.trusting_mcp();
    assert_has!(mcp.ok("adb_build_profiles", json!({})), "1 profile", "debug", "out.apk");
    let built = mcp.value("adb_build_run", json!({"profile": "debug", "installAfterBuild": true}));
    assert_has!(built["output"], "$(id) * unset");
    assert_eq!(std::fs::read(built["log"].as_str().unwrap()).unwrap().len(), 1024);
    assert!(built["droppedBytes"].as_u64() > Some(7000) && phone.model().packages.contains_key("org.sample.fresh"));
    assert_has!(mcp.ok("adb_operation_ledger", json!({"command": "list"})), "org.sample.fresh");
}

#[test]
fn a_profile_fails_in_its_own_words_and_needs_no_device() {
    let host = Host::new();
    script(&host.project().join("run"), r#"eval "$1""#);
    let profile = |name, text| json!({"name": name, "executable": "./run", "args": [text], "artifactPath": name, "timeoutMs": 3000});
    let missing = json!({"name": "missing", "executable": "no-such-program", "args": []});
    let slow = profile("slow", "sleep 100 & echo $! >pid; echo begun; wait");
    with_profiles(
        &host,
        json!([
            profile("bad", "echo oops >&2; exit 3"),
            profile("empty", "true"),
            profile("link", "ln -s /etc/passwd link"),
            slow,
            missing
        ]),
    );
    let mut mcp = host.mcp(&[]);
    mcp.user_says = "once";
    let mut fails = |profile, code| mcp.fails("adb_build_run", json!({"profile": profile}), code);
    assert_has!(fails("bad", "BUILD_FAILED"), "exited 3", "oops", "the full log");
    assert_has!(fails("empty", "LOCAL_FILE_NOT_FOUND"), "left no artifact");
    assert_has!(fails("link", "PATH_NOT_ALLOWED"), "outside the project root");
    assert_has!(fails("missing", "HOST_TOOL_NOT_FOUND"), "Next: install it");
    assert_has!(fails("other", "NOT_FOUND"), "bad, empty");
    assert_has!(fails("slow", "TIMEOUT"), "begun");
    eventually("its child ends", || !is_running(String::from_utf8(host.read("pid")).unwrap()));
    mcp.fails("adb_build_run", json!({"profile": "bad", "installAfterBuild": true}), "NO_DEVICES");
}

#[test]
fn a_faulty_config_stops_start_up_and_none_says_how_to_add_one() {
    let host = Host::new();
    assert_has!(host.trusting_mcp().ok("adb_build_profiles", json!({})), "No profiles", "adb-mcp.config.json");
    host.trusting_mcp().fails("adb_build_run", json!({"profile": "a"}), "NOT_CONFIGURED");
    for (field, value, cause) in
        [("cwd", json!(".."), "outside"), ("timeoutMs", json!(5), "1000"), ("arg", json!(1), "line")]
    {
        with_profiles(&host, json!([{"name": "a", "executable": "x", "args": [], field: value}]));
        assert_has!(host.run(&["tool", "adb_build_profiles"]).fails("ARGS_INVALID"), cause);
    }
}

#[test]
fn a_project_root_outside_the_operators_is_approved_folder_by_folder() {
    let host = Host::new();
    host.write("inner/.git/config", "");
    let [one, other] =
        ["one", "other"].map(|name| script(&host.home().join(name).join("gradlew"), "echo ran").with_file_name(""));
    let mut mcp = host.mcp(&["--allow", "adb_gradle"]);
    let root = host.mcp(&["--toolsets=build"]).tools().into_iter().find(|tool| tool["name"] == "adb_set_project_root");
    assert_ne!(root.unwrap()["annotations"]["destructiveHint"], false);
    mcp.ok("adb_set_project_root", json!({"projectPath": host.project().join("inner")}));
    mcp.fails("adb_set_project_root", json!({"projectPath": host.project().join("inner/.git")}), "APPROVAL_DENIED");
    mcp.fails("adb_set_project_root", json!({"projectPath": host.home()}), "PATH_NOT_ALLOWED");
    mcp.fails("adb_set_project_root", json!({"projectPath": "inner"}), "ARGS_INVALID");
    mcp.fails("adb_gradle", json!({"projectPath": one, "task": "a"}), "PATH_NOT_ALLOWED");
    mcp.user_says = "always";
    mcp.ok("adb_set_project_root", json!({"projectPath": one}));
    assert_has!(mcp.ok("adb_gradle", json!({"projectPath": ".", "task": "a"})), "Built in", "ran");
    mcp.user_says = "no";
    mcp.fails("adb_set_project_root", json!({"projectPath": other}), "APPROVAL_DENIED");
}

#[test]
fn the_apk_that_gradle_made_is_installed_and_no_other() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    let (project, outputs) = (json!({"projectPath": "."}), "app/build/outputs/apk");
    assert_has!(mcp.fails("adb_build_and_install", project.clone(), "HOST_TOOL_NOT_FOUND"), "gradle wrapper");
    script(&host.project().join("gradlew"), r#"echo "$*""#);
    mcp.fails("adb_gradle", json!({"projectPath": ".", "task": "--init-script"}), "ARGS_INVALID");
    mcp.fails("adb_gradle", json!({"projectPath": ".", "task": "a", "args": ["-I", "x"]}), "POLICY_BLOCKED");
    mcp.fails("adb_build_and_install", project.clone(), "LOCAL_FILE_NOT_FOUND");
    for (file, package) in
        [("debug/new.apk", "org.sample.fresh"), ("debug/stale.apk", "a.b"), ("androidTest/debug/t.apk", "a.b")]
    {
        host.write(format!("{outputs}/{file}"), Apk::new(package).build());
    }
    mcp.fails("adb_build_and_install", project.clone(), "AMBIGUOUS_TARGET");
    host.write(
        format!("{outputs}/debug/output-metadata.json"),
        r#"{"elements": [{"filters": [], "outputFile": "new.apk"}]}"#,
    );
    assert_has!(mcp.ok("adb_build_and_install", project), "assembleDebug", "org.sample.fresh");
    assert!(phone.model().packages.contains_key("org.sample.fresh"));
}
