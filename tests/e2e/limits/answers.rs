//! What one call may take, and what it may give back.

use adbwire::{
    Code,
    store::{Record, Store},
};

use super::*;

#[test]
fn arguments_past_their_bounds_are_refused_before_the_device_is_touched() {
    let (mut mcp, phone, _host) = start();
    let keys = json!({"type": "keyevent", "args": "BACK ".repeat(201)});
    let delays = [5000, 5000, 5000, 1].map(|ms| json!({"type": "back", "delayMsAfter": ms}));
    let cases = [
        ("adb_input_text", json!({"text": "a".repeat(5001)}), "5000"),
        ("adb_input", json!({"type": "text", "args": "a".repeat(5001)}), "5000"),
        ("adb_batch_actions", json!({"actions": vec![json!({"type": "back"}); 51]}), "50"),
        ("adb_batch_actions", json!({"actions": [keys]}), "200 keys"),
        ("adb_batch_actions", json!({"actions": delays}), "15000"),
        ("adb_at_send", json!({"command": format!("AT{}", "a".repeat(999))}), "1,000"),
        ("adb_at_batch", json!({"commands": vec!["AT"; 51]}), "50"),
        ("adb_network_scan", json!({"ports": Vec::from_iter(1..=21)}), "20"),
        ("adb_cat", json!({"path": "/a".repeat(509)}), "1,017 bytes"),
    ];
    for (tool, arguments, limit) in cases {
        assert_has!(mcp.fails(tool, arguments, "ARGS_INVALID"), limit);
    }
    assert_eq!(phone.connections(), 0);
}

#[test]
fn a_question_is_measured_in_characters_and_one_too_long_to_show_says_so() {
    let (_, phone, host) = start();
    let mut mcp = host.mcp(&[]);
    mcp.user_says = "once";
    let run = |length| json!({"command": format!("true {}", "é".repeat(length))});
    mcp.ok("adb_shell", run(0));
    let room = 20_000 - mcp.questions[0].chars().count();
    mcp.ok("adb_shell", run(room));
    assert_has!(mcp.fails("adb_shell", run(room + 1), "APPROVAL_UNAVAILABLE"), "20000 characters", "--allow adb_shell");

    let step = json!({"name": "a", "action": "shell", "command": format!("touch /sdcard/ran {}", "a".repeat(20_000))});
    host.write("long.json", json!({"name": "w", "steps": [step]}).to_string());
    let refusal = mcp.fails("adb_workflow_run", json!({"workflow": "./long.json"}), "APPROVAL_UNAVAILABLE");
    assert_has!(refusal, "20000 characters", "--allow");
    assert_eq!((mcp.questions.len(), phone.read_file("/sdcard/ran")), (2, None));
}

#[test]
fn output_past_5_mib_is_cut_with_a_note() {
    let (_, phone, host) = start();
    let mut mcp = host.mcp(&["--allow=all"]);
    for (size, is_cut) in [(5 * MIB, false), (5 * MIB + 1, true)] {
        phone.write_file("/sdcard/long", text_of(size));
        phone.reply("dumpsys long", Reply::out(text_of(size)));
        for (tool, arguments) in [
            ("adb_shell", json!({"command": "cat /sdcard/long"})),
            ("adb_cat", json!({"path": "/sdcard/long"})),
            ("adb_dumpsys", json!({"service": "long"})),
        ] {
            let text = mcp.ok(tool, arguments);
            assert_eq!(text.contains("5 MiB"), is_cut, "{tool}: {}", &text[..100]);
        }
    }
}

#[test]
fn the_last_20_cut_answers_are_kept_up_to_10_mib() {
    let (_, phone, host) = start();
    let mut mcp = host.mcp(&["--allow=all"]);
    let cut =
        |number: usize, offset: usize| json!({"tool": "shell", "name": format!("cut.{number}"), "offset": offset});
    phone.write_file("/sdcard/long", text_of(10_001));
    (0..21).for_each(|_| drop(mcp.ok("adb_shell", json!({"command": "cat /sdcard/long"}))));
    mcp.fails("adb_result_get", cut(1, 0), "NOT_FOUND");
    mcp.ok("adb_result_get", cut(2, 0));

    phone.reply("both", Reply { stdout: text_of(5 * MIB).into(), stderr: text_of(5 * MIB).into(), status: 0 });
    mcp.ok("adb_shell", json!({"command": "both"}));
    assert_has!(mcp.ok("adb_result_get", cut(22, 10 * MIB - 100)), "not kept", "10 MiB");
    mcp.fails("adb_result_get", cut(21, 0), "NOT_FOUND");
}

#[test]
fn handles_past_100_push_out_the_least_used_and_one_past_5_mib_is_not_stored() {
    let (_, phone, host) = start();
    let mut mcp = host.mcp(&[]);
    let (store, get) = (
        |number: usize| json!({"service": "a", "result_handle": number.to_string()}),
        |number: usize| json!({"tool": "dumpsys", "name": number.to_string()}),
    );
    phone.reply("dumpsys a", Reply::out("a"));
    (0..100).for_each(|number| drop(mcp.ok("adb_dumpsys", store(number))));
    mcp.ok("adb_result_get", get(0));
    mcp.ok("adb_dumpsys", store(100));
    assert_has!(mcp.ok("adb_result_list", json!({})), "100 stored results");
    mcp.ok("adb_result_get", get(0));

    phone.reply("dumpsys a", Reply::out(text_of(5 * MIB + 1)));
    assert_has!(mcp.ok("adb_dumpsys", store(101)), "not stored", "at most 5 MiB");
}

#[tokio::test]
async fn a_record_past_64_mib_is_neither_saved_nor_read() {
    #[derive(Debug, serde::Serialize, serde::Deserialize)]
    struct Note(Box<serde_json::value::RawValue>);
    impl Record for Note {
        const FOLDER: &'static str = "notes";
    }
    let note = |length| Note(serde_json::value::RawValue::from_string(format!("\"{}\"", "x".repeat(length))).unwrap());
    let host = Host::new();
    let shelf = Store::at(host.data()).shelf::<Note>();
    let path = shelf.put("a", None, note(1)).await.unwrap().path;
    let unsaved = shelf.put("a", None, note(64 * MIB)).await.map(drop).unwrap_err();
    assert_eq!(std::fs::read_to_string(&path).unwrap().matches("\"x\"").count(), 1);

    std::fs::File::options().write(true).open(path).unwrap().set_len(64 * MIB as u64 + 1).unwrap();
    for error in [unsaved, shelf.get("a").await.unwrap_err()] {
        assert_eq!(error.code(), Code::LimitReached);
        assert_has!(error, "64 MiB");
    }
}

#[test]
fn a_switch_that_does_not_move_says_how_long_it_was_waited_for() {
    let (_, phone, host) = start();
    phone.reply("svc", Reply::out(""));
    phone.model().settings.insert("global/wifi_on".into(), "0".into());
    let mut mcp = host.mcp(&["--allow=all", "--timeout=2"]);
    assert_has!(mcp.fails("adb_wifi", json!({"enabled": true}), "VERIFY_FAILED"), "in 2 s");
}
