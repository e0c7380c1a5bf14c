//! Tools read and write only inside the allowed folders.

use crate::prelude::*;

#[test]
fn no_spelling_leads_out_of_the_roots() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    phone.write_file("/sdcard/file", "content");
    host.write("../outside/secret", "secret");
    let outside = host.home().join("outside/secret");
    let mut paths = vec!["../outside/secret", "new/../../outside/secret", outside.to_str().unwrap(), "../data/ledger"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside", host.project().join("folder")).unwrap();
        std::os::unix::fs::symlink("../outside/secret", host.project().join("file")).unwrap();
        paths.extend(["folder/secret", "folder/new", "file"]);
    }
    for path in paths {
        mcp.fails("adb_push", json!({"localPath": path, "remotePath": "/sdcard/stolen"}), "PATH_NOT_ALLOWED");
        mcp.fails("adb_install", json!({"apkPath": path}), "PATH_NOT_ALLOWED");
        mcp.fails(
            "adb_pull",
            json!({"remotePath": "/sdcard/file", "localPath": path, "overwrite": true}),
            "PATH_NOT_ALLOWED",
        );
    }
    assert_eq!((host.read(&outside), phone.read_file("/sdcard/stolen")), (b"secret".into(), None));

    let saved = mcp.value("adb_screencap", json!({"filename": "../../outside/picture"}));
    assert_eq!(
        std::path::Path::new(saved["path"].as_str().unwrap()).parent().unwrap(),
        host.data().join("screenshots")
    );
}

#[test]
fn the_key_and_dot_files_are_closed_even_inside_a_root() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut mcp = host.mcp(&["--allow=all", "--root", host.home().to_str().unwrap()]);
    phone.write_file("/sdcard/tree/.hidden/file", "content");
    phone.write_file("/sdcard/tree/file", "content");
    for path in ["../.android/adbkey", "../.android"] {
        mcp.fails("adb_push", json!({"localPath": path, "remotePath": "/sdcard/stolen"}), "PATH_NOT_ALLOWED");
    }
    for path in [".git/hooks/pre-commit", "../.bashrc", "adb-mcp.config.json", "../data/plugins/a.json"] {
        mcp.fails("adb_pull", json!({"remotePath": "/sdcard/tree/file", "localPath": path}), "PATH_NOT_ALLOWED");
    }
    let pulled = mcp.ok("adb_pull", json!({"remotePath": "/sdcard/tree", "localPath": "tree"}));
    assert_has!(pulled, "Pulled 1 file", "Skipped 1", ".hidden");
    assert_eq!(host.project().join("tree").read_dir().unwrap().count(), 1);
}

#[test]
fn the_home_folder_is_no_root_by_default() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut command = host.command(&["mcp", "--allow=all"]);
    command.current_dir(host.home());
    let file = host.write("../diary", "private");
    Mcp::start(command).fails("adb_push", json!({"localPath": file, "remotePath": "/sdcard/a"}), "PATH_NOT_ALLOWED");
}

#[test]
fn a_pull_replaces_a_file_only_when_told_to_and_approved() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let mut mcp = host.mcp(&["--structured"]);
    phone.write_file("/sdcard/note", "new");
    host.write("note", "old");
    assert_has!(
        mcp.fails("adb_pull", json!({"remotePath": "/sdcard/note", "localPath": "."}), "ARGS_INVALID"),
        "exists"
    );
    let replace = json!({"remotePath": "/sdcard/note", "localPath": ".", "overwrite": true});
    mcp.fails("adb_pull", replace.clone(), "APPROVAL_DENIED");
    assert_eq!(host.read("note"), b"old");
    let kept = mcp.value("adb_pull", json!({"remotePath": "/sdcard/note"}));
    assert_eq!(host.read(kept["destination"].as_str().unwrap()), b"new");
    mcp.user_says = "once";
    mcp.ok("adb_pull", replace);
    assert_eq!(host.read("note"), b"new");
}

#[test]
fn a_name_from_the_device_cannot_leave_the_destination() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    phone.write_file("/sdcard/tree/file", "content");
    phone.write_file("/sdcard/escaped", "content");
    phone.faults().hostile_names.push("../escaped".into());
    assert!(mcp.call("adb_pull", json!({"remotePath": "/sdcard/tree", "localPath": "tree"})).is_error);
    assert!(!host.project().join("escaped").exists());
}
