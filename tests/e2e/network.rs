//! The network transports, their guard, and GraphQL.

use serde_json::Value;

use crate::prelude::*;

fn call(id: usize, tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

fn answer(listener: &Listener, session: &str, tool: &str, arguments: Value) -> String {
    static IDS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1000);
    let id = IDS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    let event: Value =
        serde_json::from_str(&listener.post("/mcp", &[session], &call(id, tool, arguments)).event()).unwrap();
    event["result"]["content"][0]["text"].as_str().unwrap().into()
}

#[test]
fn every_route_but_health_refuses_strangers() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let listener = host.listen(&["--graphql"]);
    let routes = "POST /mcp,GET /mcp,DELETE /mcp,GET /sse,POST /message?sessionId=1,GET /ws,GET /graphql,POST /graphql,GET /,\
        GET /panel/main.js,POST /panel/tool/adb_devices,GET /panel/calls,GET /panel/screen,GET /panel/log,POST /panel/keep,GET /?code=0";
    let upgrade = ["Connection: upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: a2V5"];
    let strangers: [(&[&str], u16); 5] = [
        (&[], 401),
        (&["Authorization: Bearer a-test-toke"], 401),
        (&[BEARER, "Origin: https://evil.example"], 403),
        (&[BEARER, "Origin: null"], 403),
        (&[BEARER, "Host: evil.example"], 403),
    ];
    for (method, path) in routes.split(',').map(|route| route.split_once(' ').unwrap()) {
        for (headers, status) in strangers {
            let response = request(&listener.address, method, path, &[headers, &upgrade].concat(), "");
            assert_eq!(response.status, status, "{method} {path} {headers:?}");
        }
    }
    assert_eq!(request(&listener.address, "GET", "/health", &[], "").status, 200);
    assert_eq!(phone.connections(), 0);
}

#[test]
fn the_panels_code_works_once_and_its_cookie_only_reads() {
    let host = Host::new();
    let listener = host.listen(&["--allow=all", "--deny=adb_logcat"]);
    let path = &listener.invitation[listener.invitation.find("/?").unwrap()..];
    let page = request(&listener.address, "GET", path, &[], "");
    assert_has!(page.head, "httponly", "samesite=strict", "default-src 'self'");
    assert_eq!(request(&listener.address, "GET", path, &[], "").status, 401);

    let cookie = page.head.lines().find_map(|line| line.strip_prefix("set-")?.split(';').next()).unwrap();
    let send = |method, path, body: Value| {
        request(&listener.address, method, path, &[cookie, "Content-Type: application/json"], &body.to_string())
    };
    assert_eq!(send("POST", "/panel/tool/adb_devices", json!({})).json()["value"]["devices"], json!([]));
    assert_eq!(send("POST", "/panel/tool/adb_shell", json!({"command": "id"})).status, 404);
    assert_eq!([send("POST", "/mcp", json!({})).status, send("GET", "/sse", json!({})).status], [401; 2]);
    assert_has!(send("GET", "/panel/log", json!({})).event(), "POLICY_BLOCKED");

    assert_eq!(send("POST", "/panel/keep", json!({"name": "log", "text": "a line"})).text(), "result://panel/log");
    let get = json!({"tool": "panel", "name": "log"});
    assert_has!(answer(&listener, &listener.session("2025-11-25"), "adb_result_get", get.clone()), "a line");
    assert_has!(host.mcp(&[]).ok("adb_result_get", get), "a line");
}

#[test]
fn a_listed_origin_gets_its_preflight() {
    let host = Host::new();
    let listener = host.listen(&["--allow-origin", "https://App.example/"]);
    let preflight = request(&listener.address, "OPTIONS", "/mcp", &["Origin: https://app.example"], "");
    assert_has!(preflight.head, "204", "allow-origin: https://app.example", "mcp-protocol-version", "mcp-session-id");
    assert_eq!(request(&listener.address, "POST", "/mcp", &["Origin: https://app.example"], "").status, 401);
}

#[test]
fn oversized_bodies_and_repeated_ids_are_refused_before_any_work() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let listener = host.listen(&["--allow=all", "--graphql"]);
    let session = listener.session("2025-03-26");
    for (path, size) in [("/mcp", 8 << 20), ("/message?sessionId=1", 8 << 20), ("/graphql", 1 << 20)] {
        assert_eq!(listener.post(path, &[&session], &json!("x".repeat(size))).status, 413, "{path}");
    }
    let touch = |id| call(id, "adb_shell", json!({"command": "touch /sdcard/ran"}));
    let _running = listener.post("/mcp", &[&session], &call(7, "adb_shell", json!({"command": "sleep 600"})));
    for message in [touch(7), json!([touch(8), touch(8)]), json!([touch(9), touch(7)])] {
        let refusal = listener.post("/mcp", &[&session], &message);
        assert_eq!((refusal.status, refusal.json()["error"]["code"].take()), (400, json!(-32600)));
    }
    assert_eq!(phone.read_file("/sdcard/ran"), None);

    let echo = |id| call(id, "adb_shell", json!({"command": format!("echo number{id}")}));
    assert_has!(listener.post("/mcp", &[&session], &json!([echo(8), echo(9)])).text(), "number8", "number9");
    assert_eq!(request(&listener.address, "DELETE", "/mcp", &[BEARER, &session], "").status / 100, 2);
    assert_eq!(listener.post("/mcp", &[&session], &echo(10)).status, 404);
    eventually("the session's call ends", || phone.running().is_empty());
}

#[test]
fn an_sse_session_ends_with_its_stream() {
    let host = Host::new();
    let listener = host.listen(&[]);
    let mut stream = request(&listener.address, "GET", "/sse", &[BEARER], "");
    let (path, ping) = (stream.event(), json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}));
    assert_eq!(listener.post(&path, &[], &ping).status, 202);
    assert_has!(stream.event(), r#""result":{}"#);
    drop(stream);
    eventually("it is refused", || listener.post(&path, &[], &ping).status == 404);
}

#[test]
fn fifty_clients_keep_their_own_state_and_a_slow_call_blocks_none() {
    let (phones, host) = ([30, 34].map(|api| Phone::builder().api(api).start()), Host::new());
    let listener = host.listen(&["--allow=all"]);
    let slow = listener.session("2025-06-18");
    answer(&listener, &slow, "adb_connect", json!({"host": phones[0].serial(), "select": true}));
    let _running =
        listener.post("/mcp", &[&slow], &call(1, "adb_shell", json!({"command": "sleep 600", "timeout": 600_000})));
    let all_have_chosen = std::sync::Barrier::new(50);
    std::thread::scope(|scope| {
        for client in 0..50 {
            let (listener, phone, all_have_chosen) = (&listener, &phones[client % 2], &all_have_chosen);
            scope.spawn(move || {
                let session = listener.session("2025-11-25");
                let ask = |tool, arguments| answer(listener, &session, tool, arguments);
                ask("adb_connect", json!({"host": phone.serial(), "select": true}));
                let watch = (client == 0).then(|| ask("adb_logcat_start", json!({})));
                all_have_chosen.wait();
                assert_has!(
                    ask("adb_shell", json!({"command": "getprop ro.build.version.sdk"})),
                    ["30", "34"][client % 2]
                );
                assert_has!(ask("adb_job_list", json!({})), if watch.is_some() { "1 job" } else { "0 jobs" });
            });
        }
    });

    // What an action reports as new depends on what that client has seen.
    let [looked, blind] = [(); 2].map(|()| listener.session("2025-11-25"));
    let serial = phones[1].serial();
    answer(&listener, &looked, "adb_ui_dump", json!({"device": serial}));
    let nothing = json!({"device": serial, "type": "keyevent", "args": "VOLUME_UP"});
    assert!(answer(&listener, &looked, "adb_input", nothing.clone()).to_lowercase().contains("no change"));
    assert_has!(answer(&listener, &blind, "adb_input", nothing), "Screen:");
}

#[test]
fn graphql_reads_each_thing_once_and_keeps_causes_to_the_log() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let listener = host.listen(&["--graphql", "--deny=adb_network_device_ip"]);
    let query = r#"{ devices { serial state sdkLevel abi model battery { level charging temperature voltage }
        network { wifi ip } properties(keys: ["ro.build.version.sdk", "none"]) { key value } } device(serial: "none") { serial } }"#;
    listener.post("/graphql", &[], &json!({"query": "{ devices { network { wifi } } }"})).json();
    let reads = phone.count("getprop");
    listener.post("/graphql", &[], &json!({"query": "{ devices { model abi properties { key } } }"})).json();
    assert_eq!(phone.count("getprop"), reads + 1);

    let response = listener.post("/graphql", &[], &json!({"query": query}));
    assert_eq!(response.status, 200);
    let response = response.json();
    let device = &response["data"]["devices"][0];
    assert_eq!(json!([device["serial"], device["state"], device["sdkLevel"]]), json!([phone.serial(), "device", 34]));
    let level = phone.model().battery_level;
    assert_eq!(device["battery"], json!({"level": level, "charging": true, "temperature": 28.4, "voltage": 4.12}));
    assert_eq!(
        device["properties"],
        json!([{"key": "ro.build.version.sdk", "value": "34"}, {"key": "none", "value": null}])
    );
    assert_eq!(device["network"], json!({"wifi": true, "ip": null}));
    assert!(
        response["data"]["device"].is_null() && !response["errors"][0]["message"].as_str().unwrap().contains("deny")
    );

    let by_get = |path| request(&listener.address, "GET", path, &[BEARER], "").text();
    assert_has!(by_get("/graphql?query=%7Bdevices%7Bserial%7D%7D"), phone.serial());
    assert_has!(by_get("/graphql"), "type Battery");
    host.run(&["mcp", "--http=0", "--graphql", "--toolsets=inspect"]).fails("ARGS_INVALID");
}

#[test]
fn graphql_past_its_budgets_is_refused_by_name() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let listener = host.listen(&["--graphql"]);
    let doubling: String = (0..40).map(|n| format!("fragment f{n} on Query {{ ...f{0} ...f{0} }}", n + 1)).collect();
    let queries = [
        (format!("{}b{}", "{ a ".repeat(11), "}".repeat(11)), "10 levels"),
        (format!("{{ devices {{ {} }} }}", "serial ".repeat(100)), "100 fields"),
        (format!("{{ {} }}", "a: devices { serial } ".repeat(17)), "16 aliases"),
        (format!("{{ ...f0 }} {doubling}"), "256 selections"),
        (format!("{{ devices {{ serial }} }} {doubling}"), "256 selections"),
        ("{ ...f } fragment f on Query { ...f }".into(), "256 selections"),
        (format!("{{ a(b: {}) }}", "[".repeat(100_000)), "brackets"),
        (format!("{{ a(b: {}{}) }}", "[".repeat(900), "]".repeat(900)), "errors"),
        ("{ devices { nothing } }".into(), "nothing"),
        ("mutation { reboot }".into(), "mutation"),
    ];
    for (query, reason) in queries {
        let response = listener.post("/graphql", &[], &json!({"query": query}));
        assert_eq!(response.status, 400, "{reason}");
        assert_has!(response.text(), reason);
    }
    assert_eq!(phone.connections(), 0);
    let query = "query($keys: [String!]) { devices { properties(keys: $keys) { key } } }";
    assert_has!(
        listener.post("/graphql", &[], &json!({"query": query, "variables": {"keys": vec!["a"; 101]}})).text(),
        "100 keys"
    );
}
