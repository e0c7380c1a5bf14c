use crate::prelude::*;

#[test]
fn an_image_is_made_and_a_machine_runs_with_its_ports_on_loopback() {
    in_namespace(|| {
        let host = equipped().env("ADBWIRE_TRANSPORT", "local");
        let mut mcp = host.trusting_mcp();
        assert_has!(mcp.ok("adb_qemu_setup", json!({})), "QEMU is ready");
        let image = |action, name| json!({"action": action, "name": name, "sizeMb": 64});
        let made = mcp.value("adb_qemu_images", image("create", "disk"));
        assert_eq!((&made["format"], &made["sizeMb"]), (&json!("qcow2"), &json!(64)));
        mcp.fails("adb_qemu_images", image("create", "disk"), "ARGS_INVALID");
        mcp.fails("adb_qemu_images", image("delete", "../disk"), "ARGS_INVALID");

        let vm = json!({"name": "vm", "image": "disk", "memoryMb": 256, "cpus": 64, "display": "vnc"});
        let taken = std::net::TcpListener::bind("127.0.0.1:5556").unwrap();
        assert_has!(mcp.fails("adb_qemu_start", vm.clone(), "COMMAND_FAILED"), "host forwarding rule");
        drop(taken);
        let started = mcp.call("adb_qemu_start", vm).ok();
        assert_has!(started.text, "less than was asked for");
        let sockets = output_of("ss", &["-Hltn"]);
        let mut listening: Vec<_> = sockets.lines().filter_map(|line| line.split_whitespace().nth(3)).collect();
        listening.sort();
        assert_eq!(listening, ["127.0.0.1:5556", "127.0.0.1:5900"]);
        eventually("the firmware speaks", || {
            std::fs::metadata(started.value["console"].as_str().unwrap()).unwrap().len() > 0
        });
        mcp.fails("adb_qemu_connect", json!({"name": "vm", "timeout": 3000}), "CONNECT_FAILED");
        mcp.fails("adb_qemu_images", image("delete", "disk"), "PERMISSION_DENIED");
        host.trusting_mcp().fails("adb_qemu_images", image("delete", "disk"), "PERMISSION_DENIED");
        assert_eq!(mcp.value("adb_qemu_status", json!({}))["free"]["cpus"], 0);
        assert_eq!(mcp.value("adb_qemu_stop", json!({}))["vms"][0]["adb"], "not connected");
        mcp.ok("adb_qemu_stop", json!({"name": "vm"}));
        assert!(!is_running(&started.value["pid"]));
        mcp.fails("adb_qemu_stop", json!({"name": "vm"}), "NOT_FOUND");

        let overlay = host.project().join("overlay.qcow2");
        output_of(
            "qemu-img",
            &["create", "-f", "qcow2", "-F", "qcow2", "-b", made["path"].as_str().unwrap(), overlay.to_str().unwrap()],
        );
        mcp.fails("adb_qemu_start", json!({"name": "vm", "image": overlay}), "PATH_NOT_ALLOWED");
        mcp.ok("adb_qemu_images", image("delete", "disk"));
        assert_eq!(mcp.ok("adb_qemu_images", json!({"action": "list"})), "0 images\nimages: none");

        let odd = host.write("a,format=vvfat b.img", vec![0; 1 << 20]);
        let started = mcp.value("adb_qemu_start", json!({"name": "vm", "image": odd, "memoryMb": 128}));
        mcp.finish();
        assert!(!is_running(&started["pid"]));
    });
}
