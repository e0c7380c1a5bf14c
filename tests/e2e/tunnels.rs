//! Forwards and reverses, in our own process and in a detached server.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

use crate::prelude::*;

/// A phone that greets whoever connects to its port 80.
fn greet(phone: &Phone) {
    phone.listen("tcp:80", |mut socket| socket.write_all(b"hello").unwrap());
}

fn read_all(mut from: impl Read) -> String {
    let mut text = String::new();
    from.read_to_string(&mut text).unwrap();
    text
}

fn fetch(spec: &str) -> std::io::Result<String> {
    TcpStream::connect(format!("127.0.0.1:{}", spec.trim().trim_start_matches("tcp:"))).map(read_all)
}

/// Greets whoever connects, and returns its socket's name.
fn greeter() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let spec = format!("tcp:{}", listener.local_addr().unwrap().port());
    std::thread::spawn(move || listener.incoming().try_for_each(|socket| socket?.write_all(b"from the host")));
    spec
}

#[test]
fn a_forward_carries_connections_and_takes_over_no_other() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    greet(&phone);
    let local = mcp.value("adb_forward", json!({"local": "tcp:0", "remote": "tcp:80"}))["local"].take();
    assert_eq!(fetch(local.as_str().unwrap()).unwrap(), "hello");
    assert_has!(
        mcp.fails("adb_forward", json!({"local": local, "remote": "tcp:81"}), "CONNECT_FAILED"),
        "cannot listen"
    );
    assert_has!(mcp.ok("adb_forward_list", json!({})), "1 mapping", "-> device tcp:80");
    mcp.ok("adb_forward_remove", json!({}));
    mcp.fails("adb_forward_remove", json!({"local": local}), "NOT_FOUND");
    // The port is free at once.
    mcp.ok("adb_forward", json!({"local": local, "remote": "tcp:80"}));
}

#[test]
fn a_mapping_leads_to_no_service_no_file_outside_the_roots_and_not_to_the_server() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    mcp.fails("adb_forward", json!({"local": "tcp:0", "remote": "shell:id"}), "ARGS_INVALID");
    mcp.fails("adb_forward", json!({"local": "tcp:0", "remote": "tcp:80;tcp:81"}), "ARGS_INVALID");
    let outside = format!("localfilesystem:{}", host.home().join("socket").display());
    mcp.fails("adb_forward", json!({"local": outside, "remote": "tcp:80"}), "PATH_NOT_ALLOWED");
    for local in ["tcp:", "tcp:0", "tcp:localhost:"].map(|prefix| format!("{prefix}{}", host.server_port)) {
        mcp.fails("adb_reverse", json!({"remote": "tcp:80", "local": local}), "POLICY_BLOCKED");
    }
    assert!(!phone.services().iter().any(|service| service.starts_with("reverse:")));
}

#[test]
fn a_device_reaches_only_the_reverse_targets_that_are_registered_now() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let (registered, other) = (greeter(), greeter());
    mcp.ok("adb_reverse", json!({"remote": "tcp:8081", "local": registered}));
    assert!(phone.services().contains(&format!("reverse:forward:norebind:tcp:localhost:8081;{registered}")));
    assert_eq!(read_all(phone.connect("tcp:8081").unwrap()), "from the host");
    assert!(phone.open_on_host(&other).is_err());
    assert_has!(mcp.ok("adb_reverse_remove", json!({})), "tcp:8081");
    assert!(phone.open_on_host(&registered).is_err());
    // A request that the device turned down registers nothing.
    greet(&phone);
    mcp.fails("adb_reverse", json!({"remote": "tcp:80", "local": other}), "COMMAND_FAILED");
    assert!(phone.open_on_host(&other).is_err());
}

#[test]
fn a_reverse_is_asked_for_once_in_the_form_that_keeps_it_on_the_devices_loopback() {
    for (api, form) in [(22, "tcp:8081"), (28, "tcp:8081"), (29, "tcp:localhost:8081"), (34, "tcp:localhost:8081")] {
        let (mut mcp, phone, _host) = serve(Phone::builder().api(api));
        let local = greeter();
        for remote in ["tcp:8081", "tcp:localhost:8081"] {
            let reverse = json!({"remote": remote, "local": local});
            mcp.ok("adb_reverse", reverse.clone());
            assert_eq!(read_all(phone.connect("tcp:8081").unwrap()), "from the host");
            mcp.fails("adb_reverse", reverse, "COMMAND_FAILED");
            mcp.ok("adb_reverse_remove", json!({"remote": remote}));
        }
        let asked = phone.services().into_iter().filter(|service| service.starts_with("reverse:forward"));
        assert_eq!(asked.collect::<Vec<_>>(), vec![format!("reverse:forward:norebind:{form};{local}"); 4]);

        let picked = mcp.call("adb_reverse", json!({"remote": "tcp:0", "local": local}));
        match picked.value["remote"].as_str().filter(|_| api >= 26) {
            Some(remote) => assert_eq!(read_all(phone.connect(remote).unwrap()), "from the host"),
            None => assert_has!(picked.text, "name a port"),
        }
        assert_eq!(phone.open_on_host(&local).is_ok(), api >= 26);
    }
}

#[test]
fn tunnels_are_tracked_by_id_and_known_to_be_gone_with_their_link() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    greet(&phone);
    let first = mcp.value("adb_tunnel_open", json!({"direction": "forward", "deviceSpec": "tcp:80"}));
    assert_eq!(fetch(first["hostSpec"].as_str().unwrap()).unwrap(), "hello");
    mcp.fails("adb_tunnel_open", json!({"direction": "reverse", "deviceSpec": "tcp:90"}), "ARGS_INVALID");
    let second =
        mcp.value("adb_tunnel_open", json!({"direction": "reverse", "deviceSpec": "tcp:0", "hostSpec": greeter()}));
    assert_has!(mcp.ok("adb_tunnel_close", json!({"id": first["id"]})), "Closed 1 tunnel");
    mcp.fails("adb_tunnel_close", json!({"id": first["id"]}), "NOT_FOUND");
    assert_has!(
        mcp.ok("adb_tunnel_list", json!({})),
        "1 tunnel",
        format!("device {} ", second["deviceSpec"].as_str().unwrap()),
        "open"
    );
    phone.cut_links();
    eventually("it is gone", || mcp.ok("adb_tunnel_list", json!({})).ends_with("gone"));
    assert_has!(mcp.ok("adb_tunnel_close", json!({"id": "all"})), "Closed 1 tunnel");
}

#[test]
fn mappings_that_cannot_be_read_are_never_none_or_gone() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    mcp.ok("adb_tunnel_open", json!({"direction": "reverse", "deviceSpec": "tcp:90", "hostSpec": greeter()}));
    for tool in ["adb_forward_list", "adb_tunnel_list"] {
        mcp.fails(tool, json!({"device": "mistyped"}), "DEVICE_NOT_FOUND");
        assert_has!(mcp.ok(tool, json!({"device": phone.serial()})), "tcp:90");
    }

    phone.faults().refused_services.push("reverse:".into());
    let unread = mcp.call("adb_forward_list", json!({}));
    assert!(unread.is_error, "{unread:?}");
    let tunnel = mcp.value("adb_tunnel_list", json!({}))["tunnels"][0].take();
    assert!(tunnel["exists"].is_null() && !tunnel["problem"].is_null(), "{tunnel}");

    let other = Phone::start();
    mcp.ok("adb_connect", json!({"host": other.serial()}));
    assert_has!(mcp.ok("adb_forward_list", json!({})), format!("{}: not read", phone.serial()));
    assert_eq!(mcp.ok("adb_tunnel_list", json!({"device": other.serial()})), "0 tunnels");
}

/// Stops the detached server, however the test ends.
struct Detached<'a>(&'a Host);

impl Drop for Detached<'_> {
    fn drop(&mut self) {
        self.0.run(&["kill-server"]);
    }
}

#[test]
fn a_commands_mapping_outlives_it_in_a_server_and_a_tools_does_not() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let _server = Detached(&host);
    greet(&phone);
    assert_eq!(host.run(&["forward", "--list"]).ok(), "\n");
    let port = host.run(&["forward", "tcp:0", "tcp:80"]).ok();
    let local = format!("tcp:{}", port.trim());
    assert_eq!(fetch(&port).unwrap(), "hello");
    assert_eq!(host.run(&["forward", "--list"]).ok(), format!("{} {local} tcp:80\n\n", phone.serial()));
    assert_has!(host.run(&["forward", "--no-rebind", &local, "tcp:81"]).fails("COMMAND_FAILED"), "cannot rebind");
    assert_eq!(host.run(&["reverse", "tcp:8081", &greeter()]).ok(), "8081\n");
    assert_eq!(read_all(phone.connect("tcp:8081").unwrap()), "from the host");

    let mut mcp = host.mcp(&["--transport", "server"]);
    mcp.ok("adb_reverse", json!({"remote": "tcp:8082", "local": greeter()}));
    assert_has!(mcp.ok("adb_forward_list", json!({})), "3 mappings");
    mcp.ok("adb_forward_remove", json!({"local": local}));
    mcp.finish();
    let left = host.run(&["reverse", "--list"]).ok();
    assert!(left.contains("tcp:8081") && !left.contains("tcp:8082"), "{left}");
    host.run(&["forward", "--remove", &local]).fails("NOT_FOUND");
    host.run(&["kill-server"]).ok();
    host.run(&["--transport", "server", "devices"]).fails("CONNECT_FAILED");
}

#[test]
fn root_through_a_server_waits_for_the_new_link() {
    let phone = Phone::start();
    let host = Host::with(phone.serial()).env("ADBWIRE_TRANSPORT", "server");
    let _server = Detached(&host);
    host.run(&["start-server"]).ok();
    phone.model().set_property("ro.debuggable", "1");
    assert_eq!(host.run(&["root"]).ok(), "restarting adbd as root\n");
    assert_has!(host.run(&["shell", "id"]).ok(), "uid=0(");
}
