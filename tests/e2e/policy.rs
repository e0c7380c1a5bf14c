//! The checkpoint: toolsets, read-only, allow and deny, approval, the command policy and the audit log.

use serde_json::Value;

use crate::prelude::*;

fn names(mcp: &mut Mcp) -> Vec<String> {
    mcp.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

fn touch() -> Value {
    json!({"command": "touch /sdcard/ran"})
}

fn through_call(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments.to_string()})
}

#[test]
fn toolsets_decide_what_is_listed_and_what_can_be_reached() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut core = host.mcp(&[]);
    assert!(!names(&mut core).contains(&"adb_job_list".into()));
    assert_eq!(core.ok("adb_call", json!({"tool": "adb_job_list"})), "0 jobs\njobs: none");

    let mut some = host.mcp(&["--toolsets", "server, devices", "--allow", "all"]);
    assert!(names(&mut some).contains(&"adb_job_list".into()));
    assert_has!(some.fails("adb_call", through_call("adb_shell", touch()), "POLICY_BLOCKED"), "--toolsets");
    assert!(!some.ok("adb_tools", json!({})).contains("adb_shell"));

    let mut inspect = host.mcp(&["--toolsets", "inspect"]);
    assert!(names(&mut inspect).iter().all(|name| "adb_devices adb_device_info adb_getprop".contains(name)));
    inspect.fails("adb_call", json!({"tool": "adb_devices"}), "POLICY_BLOCKED");
    assert_eq!(phone.read_file("/sdcard/ran"), None);
}

#[test]
fn a_setting_that_names_nothing_stops_start_up() {
    let host = Host::new();
    assert_has!(host.run(&["mcp", "--toolsets", "file"]).fails("ARGS_INVALID"), "did you mean files");
    assert_has!(host.run(&["mcp", "--deny", "adb_shel"]).fails("ARGS_INVALID"), "did you mean adb_shell");
    host.run(&["mcp", "--root", "missing"]).fails("LOCAL_FILE_NOT_FOUND");
    host.env("ADBWIRE_READ_ONLY", "perhaps").run(&["mcp"]).fails("invalid value");
}

#[test]
fn read_only_and_deny_beat_allow_by_either_route() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    for flag in ["--read-only", "--deny=adb_shell"] {
        let mut mcp = host.mcp(&[flag, "--allow", "all"]);
        assert!(!names(&mut mcp).contains(&"adb_shell".into()));
        assert_has!(mcp.fails("adb_shell", touch(), "POLICY_BLOCKED"), "not run", flag.split('=').next().unwrap());
        mcp.fails("adb_call", through_call("adb_shell", touch()), "POLICY_BLOCKED");
        assert_has!(mcp.ok("adb_call", json!({"tool": "adb_devices"})), phone.serial());
    }
    assert_eq!(phone.read_file("/sdcard/ran"), None);
}

#[test]
fn the_user_is_asked_and_an_answer_covers_only_what_it_says() {
    let (phone, other) = (Phone::start(), Phone::start());
    let host = Host::with(phone.serial());
    let mut mcp = host.mcp(&["--allow", "adb_call"]);
    let refusal = mcp.fails("adb_call", through_call("adb_shell", touch()), "APPROVAL_DENIED");
    assert_has!(refusal, "not run", "--allow adb_shell", "without showing");
    assert_has!(mcp.questions[0], "adb_shell", phone.serial(), "touch /sdcard/ran");
    assert_eq!(phone.read_file("/sdcard/ran"), None);

    for (answer, questions) in [("once", 2), ("always", 3), ("no", 3)] {
        mcp.user_says = answer;
        mcp.ok("adb_shell", touch());
        assert_eq!(mcp.questions.len(), questions);
    }
    mcp.ok("adb_connect", json!({"host": other.serial()}));
    mcp.fails("adb_shell", json!({"command": "id", "device": other.serial()}), "APPROVAL_DENIED");
    mcp.fails("adb_push", json!({"localPath": ".", "remotePath": "/sdcard/a"}), "APPROVAL_DENIED");
}

#[test]
fn every_revision_with_a_handshake_runs_a_call_only_once_it_is_approved() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let start = |revision, capabilities| {
        let mut mcp = Mcp::spawn(host.command(&["mcp"]));
        assert_eq!(mcp.initialize(revision, capabilities)["protocolVersion"], revision);
        mcp
    };
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        assert_has!(start(revision, json!({})).fails("adb_shell", touch(), "APPROVAL_UNAVAILABLE"), "--allow");

        // Questions came with 2025-06-18, but a client that declares them can answer on any revision.
        let mut mcp = start(revision, json!({"elicitation": {}}));
        mcp.fails("adb_shell", touch(), "APPROVAL_DENIED");
        assert_eq!(phone.read_file("/sdcard/ran"), None, "{revision}");
        for (answer, questions) in [("once", 2), ("always", 3), ("no", 3)] {
            mcp.user_says = answer;
            mcp.ok("adb_shell", touch());
            assert_eq!((mcp.questions.len(), phone.shell("rm /sdcard/ran").status), (questions, 0), "{revision}");
        }
    }
}

#[test]
fn a_client_that_cannot_ask_is_told_which_flag_allows_the_call() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut mcp = Mcp::spawn(host.command(&["mcp"]));
    mcp.initialize("2024-11-05", json!({}));
    assert_has!(mcp.fails("adb_shell", touch(), "APPROVAL_UNAVAILABLE"), "--allow adb_shell");
    mcp.fails("adb_shell", json!({"command": "id", "approved": true}), "ARGS_INVALID");
    assert_eq!(phone.read_file("/sdcard/ran"), None);
}

#[test]
fn an_answer_that_comes_with_a_repeated_call_approves_that_call_once() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut mcp = Mcp::spawn(host.command(&["mcp"]));
    let mut call = |command: &str, ticket: &Value| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        });
        let mut params = json!({"name": "adb_shell", "arguments": {"command": command}, "_meta": meta});
        if !ticket.is_null() {
            params["requestState"] = ticket.clone();
            params["inputResponses"] = json!({"approval": {"action": "accept", "content": {"allow": "once"}}});
        }
        mcp.request("tools/call", params)["result"].take()
    };
    let asked = call("echo harmless", &Value::Null);
    assert_has!(asked["inputRequests"]["approval"]["params"]["message"].as_str().unwrap(), "echo harmless");
    let ticket = &asked["requestState"];
    assert_eq!(call("touch /sdcard/ran", ticket)["resultType"], "input_required");
    assert_eq!(call("echo harmless", &json!("invented"))["resultType"], "input_required");
    assert_eq!(call("echo harmless", ticket)["content"][0]["text"], "exit 0\nstdout:\nharmless");
    assert_eq!(call("echo harmless", ticket)["resultType"], "input_required");
    assert_eq!(phone.read_file("/sdcard/ran"), None);
}

#[test]
fn the_command_policy_sees_every_command_of_the_text() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut mcp = host.mcp(&["--allow=all", "--allowed-commands=echo,pm list", "--blocked-commands=Forbidden"]);
    assert_has!(mcp.ok("adb_shell", json!({"command": "echo 'a; b' && pm list packages"})), "a; b", "package:");
    for command in
        ["echo; touch /sdcard/ran", "echo $(touch /sdcard/ran)", "echo >/sdcard/ran", "pm clear a", "echo FORBIDDEN"]
    {
        mcp.fails("adb_shell", json!({"command": command}), "POLICY_BLOCKED");
    }
    assert_eq!(phone.read_file("/sdcard/ran"), None);
}

#[test]
fn calls_beyond_the_rate_limit_are_refused() {
    let host = Host::new();
    let mut mcp = host.mcp(&["--rate-limit", "2"]);
    mcp.ok("adb_job_list", json!({}));
    mcp.ok("adb_call", json!({"tool": "adb_job_list"}));
    assert_has!(mcp.fails("adb_job_list", json!({}), "RATE_LIMITED"), "try again in");
}

#[test]
fn the_audit_log_has_every_call_and_no_secret() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut mcp = host.mcp(&["--allow=adb_shell", "--deny=adb_push", "--log-level=trace"]);
    mcp.ok("adb_shell", json!({"command": "true\ntrue --password hunter2"}));
    mcp.fails("adb_push", json!({}), "POLICY_BLOCKED");
    let log = mcp.finish();
    let lines: Vec<_> = log.lines().filter(|line| line.contains("audit")).collect();
    assert_has!(lines[0], "adb_shell", phone.serial(), "allowed by --allow", "outcome=ok", r"true\ntrue --pass ***");
    assert_has!(lines[1], "adb_push", "refused", "POLICY_BLOCKED");
    assert!(!log.contains("hunter2"), "{log}");
}

#[test]
fn an_agent_cannot_have_a_new_address_dialled_by_naming_it() {
    let phone = Phone::start();
    let host = Host::new();
    host.trusting_mcp().fails("adb_shell", json!({"command": "id", "device": phone.serial()}), "DEVICE_NOT_FOUND");
    assert_eq!(phone.connections(), 0);
}

#[test]
fn jobs_and_cut_answers_point_only_to_tools_that_can_be_called() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    (0..100).for_each(|line| phone.model().log(simulated_phone::NOTES, 'I', "Long", &format!("line {line}")));
    let watch = json!({"run_in_background": true});

    let mut some = host.mcp(&["--toolsets=logs,server", "--deny=adb_job_list", "--max-output=500"]);
    assert_has!(some.ok("adb_logcat", json!({})), "left out: adb_result_get");
    assert_has!(some.ok("adb_result_get", json!({"tool": "logcat", "name": "cut.1"})), "line 1");
    assert_has!(some.ok("adb_watch_crash", watch.clone()), "adb_job_output");
    assert_has!(some.ok("adb_job_kill", json!({"jobId": "all"})), "1 job ended");
    assert!(!some.fails("adb_job_output", json!({"jobId": "job_9"}), "NOT_FOUND").contains("adb_job_list"));

    let mut denied = Mcp::spawn(host.command(&["mcp", "--toolsets=logs", "--max-output=500"]));
    let instructions = denied.initialize("2025-11-25", json!({}))["instructions"].to_string();
    assert!(instructions.contains("adb_logcat") && !instructions.contains("adb_call"), "{instructions}");
    assert_has!(denied.ok("adb_logcat", json!({})), "left out: ask for less]");
    for tool in ["adb_watch_crash", "adb_bugreport"] {
        assert!(!denied.fails(tool, watch.clone(), "POLICY_BLOCKED").contains("adb_job"));
    }
}

#[test]
fn the_command_line_names_the_flag_that_took_a_tool_away() {
    Host::new().run(&["tool", "--read-only", "shell", "--command", "id"]).fails("switched off by --read-only");
}
