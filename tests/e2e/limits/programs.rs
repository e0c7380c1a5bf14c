//! Programs on this computer.

use simulated_phone::Apk;

use super::*;

fn gradle(host: &Host, body: &str) -> Value {
    script(&host.project().join("gradlew"), body);
    json!({"projectPath": ".", "task": "a"})
}

#[test]
fn an_error_shows_the_last_6000_bytes() {
    let host = Host::new();
    let failing = gradle(&host, "seq 100000 101000; exit 1");
    let error = host.trusting_mcp().fails("adb_gradle", failing, "BUILD_FAILED");
    // A line has 7 bytes, and one that is cut is left out.
    assert_has!(error, "\n100144\n", "\n101000", "the full log");
    assert!(!error.contains("100143"));
}

#[test]
fn a_jobs_unread_output_is_2000_lines_of_4_kib() {
    let host = Host::new();
    let mut mcp = host.trusting_mcp();
    let mut build = gradle(&host, &format!("echo first; echo {0}; echo {0}y; seq 1998", "x".repeat(4096)));
    build["run_in_background"] = true.into();
    let job = json!({"jobId": mcp.value("adb_gradle", build)["jobId"]});
    eventually("it ends", || mcp.value("adb_job_list", json!({}))["jobs"][0]["state"] == "completed");
    let line = "x".repeat(4096);
    assert_has!(mcp.ok("adb_job_output", job), format!("1 lost unread\n{line}\n{line} [cut]\n1\n"));
}

#[test]
fn modules_are_looked_for_four_folders_deep() {
    let (mut mcp, _phone, host) = start();
    gradle(&host, "true");
    let apk = |module| host.write(format!("{module}/build/outputs/apk/debug/a.apk"), Apk::new("a.b").build());
    apk("a/b/c/d/e");
    let project = json!({"projectPath": "."});
    assert_has!(mcp.fails("adb_build_and_install", project.clone(), "LOCAL_FILE_NOT_FOUND"), "4 folders deep");
    apk("a/b/c/d");
    mcp.ok("adb_build_and_install", project);
}

#[test]
fn a_file_of_build_profiles_has_1_mib() {
    let host = Host::new();
    let with_size = |size: usize| {
        host.write("adb-mcp.config.json", " ".repeat(size - 15) + r#"{"profiles":[]}"#);
        host.run(&["tool", "adb_build_profiles"])
    };
    with_size(MIB).ok();
    assert_has!(with_size(MIB + 1).fails("LIMIT_REACHED"), "1 MiB");
}

#[test]
fn a_failed_build_says_when_its_log_was_cut() {
    let host = Host::new();
    script(&host.project().join("make"), "seq 1000; exit 1");
    let profile = json!({"name": "a", "executable": "./make", "args": [], "maxOutputBytes": 1024});
    host.write("adb-mcp.config.json", json!({"profiles": [profile]}).to_string());
    let error = host.trusting_mcp().fails("adb_build_run", json!({"profile": "a"}), "BUILD_FAILED");
    assert_has!(error, "\n1000\n", "only the first 1.0 kB");
}

#[test]
fn a_builds_log_has_10_mib_and_output_that_is_parsed_16() {
    let host = Host::new();
    let print = format!("yes {} | head -c {}", "x".repeat(9999), 16 * MIB + 1);
    let emulator = script(&host.project().join("emulator"), &print);
    let mut mcp = host.mcp(&["--allow=all", "--structured", "--emulator", emulator.to_str().unwrap()]);
    assert_has!(mcp.fails("adb_avd_list", json!({}), "LIMIT_REACHED"), "16 MiB");
    let log = mcp.value("adb_gradle", gradle(&host, &print))["log"].take();
    assert_eq!(std::fs::metadata(log.as_str().unwrap()).unwrap().len(), 10 * MIB as u64);
}
