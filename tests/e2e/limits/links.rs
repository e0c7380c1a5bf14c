//! Commands, transfers and scans.

use std::time::Duration;

use super::*;

#[test]
fn a_command_longer_than_a_packet_is_refused() {
    for (api, most) in [(22, 4095), (34, 65_535)] {
        let (mut mcp, _phone, _host) = serve(Phone::builder().api(api));
        let run = |length| json!({"command": format!("true {}", "a".repeat(length))});
        assert_has!(mcp.fails("adb_shell", run(most), "LIMIT_REACHED"), format!("takes {most}"));
        assert_eq!(mcp.ok("adb_shell", run(most - 100)), "exit 0");
    }
}

#[test]
fn an_apps_routing_tables_are_all_read_or_none() {
    let (mut mcp, phone, _host) = start();
    for command in ["ip", "dumpsys netpolicy", "dumpsys connectivity"] {
        phone.reply(command, Reply::out("default dev tun0\n"));
    }
    let mut with_tables = |count| {
        let rule = |number| format!("1:\tfrom all uidrange 0-99999 lookup t{number}\n");
        phone.reply("ip rule", Reply::out((0..count).map(rule).collect::<String>()));
        mcp.call("adb_app_route_context", json!({"packageName": NOTES})).ok().value
    };
    assert_eq!(with_tables(64)["tables"].as_object().unwrap().len(), 64);
    assert_has!(with_tables(65), r#""tables":null"#, "more than 64 tables");
}

#[test]
fn a_silent_device_is_listed_as_offline_with_the_time_that_it_had() {
    let (_, phone, host) = start();
    host.run(&["connect", &phone.serial()]).ok();
    phone.faults().silent = true;
    let ran = host.run(&["devices"]);
    assert_has!(ran.stderr, "not answered within 2 s");
    assert_has!(ran.ok(), "offline");
}

#[tokio::test]
async fn a_timeout_names_the_program_and_not_what_gave_it_its_rights() {
    let (_, phone, host) = start();
    phone.handle("run-as", |process, words| match words.last() {
        Some(&"id") => process.line("uid=10100"),
        _ => process.sleep(Duration::from_secs(600)),
    });
    let device = host.client().only_device().await.unwrap().with_timeout(Duration::from_secs(2));
    let app = device.as_app(&NOTES.parse().unwrap()).await.unwrap();
    assert_has!(app.run(adbwire::command!("chown")).await.unwrap_err(), "`chown` did not finish within 2 s");
}
