//! MCP messages and GraphQL.

use std::io::{Read, Write};

use super::*;

#[test]
fn a_body_past_its_limit_is_refused_with_that_limit() {
    let host = Host::new();
    let listener = host.listen(&["--graphql"]);
    for (path, mib) in [("/mcp", 8), ("/message?sessionId=1", 8), ("/graphql", 1)] {
        let post = |size: usize| {
            let headers = [BEARER, "Content-Type: application/json"];
            request(&listener.address, "POST", path, &headers, &format!("{}{{}}", " ".repeat(size - 2)))
        };
        assert_ne!(post(mib * MIB).status, 413, "{path}");
        let refusal = post(mib * MIB + 1);
        assert_eq!((refusal.status, refusal.text()), (413, format!("a message is at most {mib} MiB")));
    }
}

#[test]
fn a_websocket_is_closed_with_the_reason() {
    let host = Host::new();
    let listener = host.listen(&[]);
    let upgrade = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a2V5";
    let mut socket = std::net::TcpStream::connect(&listener.address).unwrap();
    write!(socket, "GET /ws HTTP/1.1\r\nHost: {}\r\n{BEARER}\r\n{upgrade}\r\n\r\n", listener.address).unwrap();
    let mut received = vec![0];
    socket.read_exact(&mut received).unwrap();
    // The header of a masked text frame.
    socket.write_all(&[&[0x81, 0xff][..], &(8 * MIB as u64 + 1).to_be_bytes(), &[0; 4]].concat()).unwrap();
    socket.read_to_end(&mut received).unwrap();
    assert!(received.ends_with(&[&1009_u16.to_be_bytes()[..], b"a message is at most 8 MiB"].concat()));
}

#[test]
fn a_batch_has_100_messages() {
    let host = Host::new();
    let listener = host.listen(&[]);
    let session = listener.session("2025-03-26");
    let pings = |count| (1..=count).map(|id| json!({"jsonrpc": "2.0", "id": id, "method": "ping"})).collect::<Value>();
    assert_has!(listener.post("/mcp", &[&session], &pings(101)).text(), "1 to 100 messages");
    assert_eq!(listener.post("/mcp", &[&session], &pings(100)).text().matches(r#""result""#).count(), 100);
}

#[cfg(unix)]
#[test]
fn a_shells_limit_on_open_files_does_not_come_before_ours() {
    let host = Host::new().env("ADBWIRE_TRANSPORT", "local").env("PATH", "/bin:/usr/bin");
    let mut shell = host.program("/bin/sh");
    let ran =
        Ran::of(shell.args(["-c", r#"ulimit -Sn 256 && exec "$0" shell 'ulimit -Sn; ulimit -Hn'"#, PROGRAM])).ok();
    let limits: Vec<_> = ran.lines().map(|line| line.parse().unwrap_or(u64::MAX)).collect();
    assert_eq!(limits[0], limits[1].min(10_240));
}

#[test]
fn a_query_makes_64_device_operations() {
    let (host, phones) = (Host::new(), [(); 16].map(|()| Phone::start()));
    let mut mcp = host.trusting_mcp();
    for phone in &phones {
        phone.reply("ip addr", Reply::out("3: wlan0: <UP>\n    inet 192.168.1.20/24\n"));
        mcp.ok("adb_connect", json!({"host": phone.serial()}));
    }
    let listener = host.listen(&["--graphql"]);
    // One operation lists the devices, and each of these fields takes one for each device.
    let ask =
        |fields| listener.post("/graphql", &[], &json!({"query": format!("{{ devices {{ {fields} }} }}")})).text();
    assert!(!ask("model battery { level } network { wifi }").contains("operations"));
    assert_has!(ask("model battery { level } network { wifi ip }"), "64 device operations");
}

#[test]
fn a_message_past_16_mib_on_stdio_is_refused_wherever_its_id_is() {
    let host = Host::new();
    let mut mcp = host.mcp(&[]);
    let (method, params) = (r#""jsonrpc":"2.0","method":"ping""#, r#""params":{"id":0,"a":"}\"@"}"#);
    for (members, size) in [
        (format!(r#"{method},{params},"id":"edge""#), 16 * MIB),
        (format!(r#""id":"first",{method},{params}"#), 16 * MIB + 1),
        (format!(r#"{method}, {params}, "id": "last""#), 17 * MIB),
    ] {
        mcp.write(format!("{{{}}}", members.replace('@', &"a".repeat(size - members.len() - 1))));
    }
    eventually("all are answered", || {
        mcp.request("ping", json!({}))["result"].is_object() && mcp.notifications.len() == 3
    });
    let answer = |id: &str| mcp.notifications.iter().find(|answer| answer["id"] == id).unwrap();
    assert_eq!(answer("edge")["result"], json!({}));
    for id in ["first", "last"] {
        assert_eq!(answer(id)["error"]["message"], "a message is at most 16 MiB");
    }
}

#[test]
fn there_are_1000_sessions_and_ending_one_makes_room() {
    let host = Host::new();
    let listener = host.listen(&[]);
    let sessions: Vec<_> = (0..1000).map(|_| listener.session("2025-11-25")).collect();
    let refusal = listener.post("/mcp", &[], &json!({"jsonrpc": "2.0", "id": 0, "method": "initialize"}));
    assert_eq!((refusal.status, refusal.text()), (503, "1000 sessions are open\n".into()));
    request(&listener.address, "DELETE", "/mcp", &[BEARER, &sessions[0]], "");
    listener.session("2025-11-25");
}

#[test]
fn a_query_at_its_budgets_is_answered_and_gets_500_properties() {
    let (_, phone, host) = start();
    (0..500).for_each(|number| phone.model().set_property(&format!("debug.p{number}"), "1"));
    let listener = host.listen(&["--graphql"]);
    let ask = |fields: String| {
        let mut answer =
            listener.post("/graphql", &[], &json!({"query": format!("{{ devices {{ {fields} }} }}")})).json();
        assert!(answer["errors"].is_null(), "{answer}");
        answer["data"]["devices"][0].take()
    };
    let properties = |fields| ask(fields)["properties"].as_array().unwrap().len();
    assert_eq!(ask("serial ".repeat(99))["serial"], phone.serial());
    assert_eq!(ask((0..16).map(|number| format!("a{number}: serial ")).collect())["a15"], phone.serial());
    assert_eq!(properties("properties { key }".into()), 500);
    let keys: Value = (0..100).map(|number| format!("debug.p{number}")).collect();
    assert_eq!(properties(format!("properties(keys: {keys}) {{ key }}")), 100);
}
