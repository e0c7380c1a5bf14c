use simulated_phone::{Apk, CRASHER, Crash, NOTES};

use super::*;

const COLD_START: &str = include_str!("../../../fixtures/workflows/cold-start.json");

#[test]
fn a_workflow_runs_as_any_editor_saves_it() {
    let (mut mcp, _phone, host) = small_phone();
    let windows = COLD_START.replacen('{', "\u{feff}{\"owner\": \"QA\",", 1).replace('\n', "\r\n");
    store(&host, "workflows/mon test.json", &windows);
    host.write("wide.json", windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let object: Value = serde_json::from_str(COLD_START).unwrap();
    for source in [json!(windows), json!("mon test"), json!("./wide.json"), object] {
        let ran = mcp.call("adb_workflow_run", json!({"workflow": source})).ok();
        assert_has!(ran.text, "cold-start passed (5 ok, 1 skipped)", "3. ok écho", "4. skipped old");
        assert_eq!(ran.value["captured"]["said"], "Grüße");
        assert!(fs::read(ran.value["captured"]["png"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
    }
    store(&host, "workflows/ansi.json", b"{\n\"name\": \"\xe9\"}");
    assert_has!(mcp.fails("adb_workflow_run", json!({"workflow": "ansi"}), "ARGS_INVALID"), "line 2", "UTF-8");
    mcp.fails("adb_workflow_run", json!({"workflow": "missing"}), "NOT_FOUND");
    mcp.fails("adb_workflow_run", json!({"workflow": "../.android/adbkey"}), "PATH_NOT_ALLOWED");
}

#[test]
fn it_installs_reads_the_log_and_needs_root_for_a_root_step() {
    let (mut mcp, phone, host) = small_phone();
    host.write("app.apk", Apk::new("com.example.shop").build());
    phone.model().log(NOTES, 'I', "Sync", "done");
    let steps = json!([
        {"name": "install", "action": "install", "apkPath": "app.apk"},
        {"name": "log", "action": "logcat", "tag": "Sync", "capture": "log", "expect": "{{log}} contains Sync: done"},
        {"name": "root", "action": "root_shell", "command": "id"},
    ]);
    assert_has!(mcp.fails("adb_workflow_run", workflow(steps), "ROOT_REQUIRED"), "failed at step 3", "2 ok");
    assert!(phone.model().packages.contains_key("com.example.shop"));
}

#[test]
fn captured_output_and_arguments_stay_text() {
    let (mut mcp, phone, _host) = small_phone();
    let hostile = "a'; touch /sdcard/ran; \"$(touch /sdcard/ran)\" {{given}}";
    phone.write_file("/sdcard/name", hostile);
    let mut steps = [shell("cat /sdcard/name"), shell("echo {{got}} '{{given}}' \"{{got}}\""), shell("{{code:raw}}")];
    (steps[0]["capture"], steps[1]["capture"]) = ("got".into(), "echoed".into());
    let mut arguments = workflow(json!(steps));
    arguments["variables"] = json!({"given": hostile, "code": "touch /sdcard/meant"});
    assert_eq!(mcp.value("adb_workflow_run", arguments)["captured"]["echoed"], [hostile; 3].join(" "));
    assert_eq!((phone.read_file("/sdcard/ran"), phone.read_file("/sdcard/meant")), (None, Some(Vec::new())));
}

#[test]
fn a_failed_step_stops_the_run_unless_told_otherwise_and_is_always_an_error() {
    let (mut mcp, phone, _host) = small_phone();
    let steps = json!([shell("exit 3"), shell("touch /sdcard/ran")]);
    assert_has!(
        mcp.fails("adb_workflow_run", workflow(steps.clone()), "COMMAND_FAILED"),
        "step 1, exit 3",
        "1 not run"
    );
    assert_eq!(phone.read_file("/sdcard/ran"), None);
    let carries_on = json!({"workflow": {"name": "w", "continueOnError": true, "steps": steps}});
    assert_has!(mcp.fails("adb_workflow_run", carries_on, "COMMAND_FAILED"), "1 ok, 1 failed");

    let skipped = json!({"name": "s", "action": "shell", "command": "echo a", "if": "1 == 2", "capture": "folder"});
    let unset = workflow(json!([skipped, shell("rm -r /sdcard/{{folder}}")]));
    assert_has!(mcp.fails("adb_workflow_run", unset, "ARGS_INVALID"), "{{folder}} has no value");
    assert!(phone.read_file("/sdcard/ran").is_some());
}

#[test]
fn validation_and_a_dry_run_need_no_device() {
    let host = Host::new();
    let mut mcp = host.mcp(&["--read-only"]);
    assert_has!(mcp.ok("adb_workflow_validate", json!({"workflow": COLD_START})), "Valid: cold-start, 6 steps");
    let dry = json!({"workflow": COLD_START, "dryRun": true, "variables": r#"{"mot": "a b"}"#});
    assert_has!(mcp.ok("adb_workflow_run", dry), "3. écho [if {{api}} != 23] [capture said]: shell echo 'a b'");
    let steps = json!([
        {"name": "a", "action": "sleep", "ms": "5", "repeat": 101},
        {"action": "shell", "command": "echo {{later}}", "expekt": "x"},
        {"name": "c", "action": "tap", "capture": "later", "if": "1 > 2"},
    ]);
    let problems = mcp.fails("adb_workflow_validate", workflow(steps), "ARGS_INVALID");
    assert_has!(
        problems,
        "7 problems",
        "step 1: `ms`",
        "step 2: `command` uses {{later}}",
        "did you mean `expect`",
        "step 3: `if`"
    );
    mcp.fails("adb_workflow_validate", workflow(json!(vec![shell("id"); 201])), "ARGS_INVALID");
}

#[test]
fn saving_keeps_a_backup_and_the_list_flags_what_is_invalid() {
    let host = Host::new();
    let mut mcp = host.trusting_mcp();
    with_samples(&host, "workflows");
    store(&host, "workflows/cut.json", "{\"name\":");
    store(&host, "workflows/newer.json", COLD_START.replacen('{', "{\"formatVersion\": 2,", 1));
    let listed = mcp.ok("adb_workflow_list", json!({}));
    assert_has!(listed, "3 saved workflows", "not JSON", "update adbwire", "https://example.com/sample.json");
    mcp.fails("adb_test_gen_save", json!({"name": "sample", "workflow": "{}"}), "ARGS_INVALID");
    let saved = mcp.value("adb_test_gen_save", json!({"name": "sample", "workflow": COLD_START}));
    assert_has!(fs::read_to_string(saved["backup"].as_str().unwrap()).unwrap(), "Reads the model");
    assert_has!(mcp.ok("adb_workflow_validate", json!({"workflow": "sample"})), "6 steps");
    let escaping = mcp.value("adb_test_gen_save", json!({"name": "../plugins/x", "workflow": COLD_START}));
    assert_eq!(Path::new(escaping["path"].as_str().unwrap()).parent().unwrap(), host.data().join("workflows"));
}

/// A generated workflow, read back from the text that a model sees, with its waits taken out.
fn generated(mcp: &mut Mcp, tool: &str, package: &str) -> Value {
    let text = mcp.ok(tool, json!({"packageName": package})).replace(":1500", ":0").replace(":1000", ":0");
    json!({"workflow": text.split_once('\n').unwrap().1.replace("sleep 1; ", "")})
}

#[test]
fn a_generated_ui_test_taps_only_its_app_and_fails_on_a_new_crash() {
    let (mut mcp, phone, _host) = small_phone();
    mcp.fails("adb_test_gen_from_ui", json!({"packageName": NOTES}), "ELEMENT_NOT_FOUND");
    phone.model().crash(NOTES, &Crash::Java("java.lang.Error: earlier".into()));
    phone.model().launch(NOTES);
    let test = generated(&mut mcp, "adb_test_gen_from_ui", NOTES);
    assert!(phone.model().taps.is_empty());
    mcp.ok("adb_workflow_run", test.clone());
    assert_eq!(phone.model().taps.len(), test["workflow"].as_str().unwrap().matches("input tap").count());

    phone.after("input tap", |model| model.crash(NOTES, &Crash::Java("java.lang.Error: tapped".into())));
    assert_has!(mcp.fails("adb_workflow_run", test.clone(), "APP_CRASHED"), "step 4", "tapped");
    phone.model().go_home();
    let taps = phone.count("input tap");
    mcp.fails("adb_workflow_run", test, "COMMAND_FAILED");
    assert_eq!(phone.count("input tap"), taps);
}

#[test]
fn a_busy_screen_gives_a_valid_workflow_that_names_what_it_left_out() {
    let (mut mcp, phone, _host) = small_phone();
    let button = |n| format!(r#"<node package="a.b" text="B{n}" clickable="true" bounds="[0,{n}][9,{}]"/>"#, n + 1);
    phone.model().show_xml(&format!("<hierarchy>{}</hierarchy>", (0..41).map(button).collect::<String>()));
    let made = mcp.value("adb_test_gen_from_ui", json!({"packageName": "a.b"}));
    assert_eq!(made["omitted"], json!(["B39", "B40"]));
    assert_has!(mcp.ok("adb_workflow_validate", json!({"workflow": made["workflow"]})), "196 steps");
}

#[test]
fn a_generated_intent_test_finds_an_activity_that_dies() {
    let (mut mcp, _phone, _host) = small_phone();
    let sound = generated(&mut mcp, "adb_test_gen_from_intents", NOTES);
    assert_has!(mcp.ok("adb_workflow_run", sound), "passed", "Status: ok");
    let dying = generated(&mut mcp, "adb_test_gen_from_intents", CRASHER);
    mcp.fails("adb_workflow_run", dying, "APP_CRASHED");
    mcp.fails("adb_test_gen_from_intents", json!({"packageName": "no.such"}), "PACKAGE_NOT_FOUND");
}

#[test]
fn a_file_in_the_project_is_not_taken_for_a_saved_workflow_of_its_name() {
    let host = Host::new();
    let named = |name| json!({"name": name, "steps": [{"name": "wait", "action": "sleep", "ms": 1}]}).to_string();
    let validate = |workflow| host.run(&["tool", "workflow_validate", "--workflow", workflow]).ok();
    host.run(&["tool", "test_gen_save", "--name", "start", "--workflow", &named("saved")]).ok();
    assert_has!(validate("start.json"), "Valid: saved");
    host.write("start.json", named("edited"));
    assert_has!(validate("start.json"), "Valid: edited");
    assert_has!(validate("start"), "Valid: saved");
}
