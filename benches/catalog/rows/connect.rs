//! The toolset `connect`.

use std::net::Ipv4Addr;

use mdns_sd::{IfKind, ServiceDaemon, ServiceInfo};

use super::*;

pub fn connect(stage: &Stage) {
    mappings(stage);
    let (client, spare) = (&stage.client, stage.others[0].serial());
    stage.pairing(|address, code| {
        let library = client.to_builder().discovery(true).transport(adbwire::Transport::Direct).build().unwrap();
        stage
            .tool("adb_pair", json!({"host": address, "code": code}))
            .library(async || library.pair(address.parse().ok(), code).await);
    });
    let port = stage.others[0].address().port();
    let (host, connect) = (json!({"host": spare}), async || client.connect(spare.parse()?).await);
    stage
        .tool("adb_disconnect", host.clone())
        .before(|mcp| mcp.ok("adb_connect", host.clone()))
        .library_from(connect, async |_| client.disconnect(Some(&spare)).await);
    stage
        .tool("adb_connect", host.clone())
        .before(|mcp| mcp.call("adb_disconnect", host.clone()))
        .library_from(async || Ok(client.disconnect(Some(&spare)).await.ok()), async |_| connect().await);
    stage.others[0].reply("ip addr", simulated_phone::Reply::out("3: wlan0: <UP>\n    inet 192.168.1.20/24\n"));
    stage
        .tool("adb_tcpip", json!({"device": spare}))
        .before(|mcp| stage.wait_for_spare(mcp))
        .library_from(async || stage.spare().await, async |spare| spare.tcpip(5555.try_into().unwrap()).await);
    stage.tool("adb_network_device_ip", none()).library(async || stage.device.addresses().await);
    let last = stage.size.of(25) as u8;
    let scan = async || {
        Ok(client.scan((1..=last).map(|n| Ipv4Addr::new(127, 0, 0, n)), &[port], Duration::from_secs(2)).await)
    };
    let range = format!("127.0.0.1-{last}");
    stage.tool("adb_network_scan", json!({"ipRange": range, "ports": [port]})).library(scan);
    stage.tool("adb_network_auto_connect", json!({"ipRange": range, "port": port})).library(async || {
        scan().await?;
        connect().await
    });
}

fn mappings(stage: &Stage) {
    let (device, any_port, all) = (&stage.device, "tcp:0".parse().unwrap(), || json!({"id": "all"}));
    let (forward, reverse) = (
        async || device.forward(&any_port, "tcp:80").await,
        async || device.reverse("tcp:0", &"tcp:80".parse()?).await,
    );
    let tunnels = |direction: &'static str| {
        move |mcp: &mut Mcp| {
            let [device, host] = if direction == "forward" { ["tcp:80", "tcp:0"] } else { ["tcp:0", "tcp:80"] };
            for _ in 0..stage.size.of(5) {
                mcp.ok("adb_tunnel_open", json!({"direction": direction, "deviceSpec": device, "hostSpec": host}));
            }
        }
    };
    stage.tool("adb_forward", json!({"local": "tcp:0", "remote": "tcp:80"})).in_one_process().library(forward);
    stage.tool("adb_reverse", json!({"remote": "tcp:0", "local": "tcp:80"})).in_one_process().library(reverse);
    stage
        .tool("adb_forward_list", none())
        .once(tunnels("reverse"))
        .library(async || tokio::try_join!(device.forwards(), device.reverses()));
    stage
        .tool("adb_forward_remove", none())
        .before(tunnels("forward"))
        .in_one_process()
        .library_from(forward, async |it| device.remove_forward(&it.local.parse()?).await);
    stage
        .tool("adb_reverse_remove", none())
        .before(tunnels("reverse"))
        .in_one_process()
        .library_from(reverse, async |it| device.remove_reverse(&it.remote).await);
    stage.tool("adb_tunnel_open", json!({"direction": "forward", "deviceSpec": "tcp:80"})).in_one_process().run();
    stage.tool("adb_tunnel_list", none()).once(tunnels("reverse")).in_one_process().run();
    stage.tool("adb_tunnel_close", all()).before(tunnels("reverse")).in_one_process().run();
}

impl Stage {
    /// Lends the pairing address and code of a device that advertises its TLS port, and then forgets that device.
    pub(super) fn pairing(&self, rows: impl FnOnce(&str, &str)) {
        let (name, code, rig) = ("adb-RIG-pairing", "012345", Rig::builder().auth(simulated_phone::Auth::Tls).start());
        let (_server, address) = pairing_server(&self.host, code);
        let (responder, port) = (ServiceDaemon::new().unwrap(), rig.address().port());
        responder.enable_interface(IfKind::LoopbackV4).unwrap();
        let service = ServiceInfo::new("_adb-tls-connect._tcp.local.", name, "rig.local.", "127.0.0.1", port, None);
        responder.register(service.unwrap()).unwrap();
        rows(&address, code);
        self.host.run(&["disconnect", &format!("{name}._adb-tls-connect._tcp")]);
        responder.shutdown().unwrap();
    }
}
