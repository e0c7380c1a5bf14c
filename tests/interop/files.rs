//! The file and shell tools against the real adbd, mksh and toybox.

use std::{fs, os::unix::fs::symlink};

use crate::prelude::*;

const ODD: [&str; 6] = ["a b", "it's \"q\"", "line\nbreak", "-rf", "日本語 שלום", "$(id);`id`*\\n"];

pub struct Set {
    pub mcp: Mcp,
    pub rig: Rig,
    pub host: Host,
}

/// On-device mode passes these too.
pub const FOR_ANY_TRANSPORT: [fn(Set); 5] = [
    every_file_tool_takes_any_name,
    storage_cannot_be_removed_under_any_spelling,
    the_system_is_left_alone_even_through_a_link,
    missing_and_forbidden_are_errors_and_not_empty_answers,
    a_database_is_queried_with_what_is_still_in_its_log,
];

#[test]
fn the_file_tests_pass_through_adbd() {
    FOR_ANY_TRANSPORT.into_iter().for_each(|test| test(set_up()));
}

fn set_up() -> Set {
    let rig = Rig::builder().phone(Phone::builder()).start();
    let host = Host::with(rig.serial());
    Set { mcp: host.trusting_mcp(), rig, host }
}

fn every_file_tool_takes_any_name(Set { mut mcp, rig, host }: Set) {
    for name in ODD {
        let folder = format!("/sdcard/{name}");
        let [path, copy, moved] = ["", " copy", " moved"].map(|end| format!("{folder}/{name}{end}"));
        let on_disk = |path: &str| fs::read_to_string(rig.root().join(&path[1..])).ok();
        assert_eq!(mcp.value("adb_mkdir", json!({"path": folder}))["created"], true);
        mcp.ok("adb_file_write", json!({"path": path, "content": "one\n"}));
        assert_eq!(
            mcp.value("adb_file_write", json!({"path": path, "content": "-two $x", "append": true}))["size"],
            11
        );
        assert_eq!(mcp.value("adb_cat", json!({"path": path}))["text"], "one\n-two $x");
        assert_eq!(mcp.value("adb_ls", json!({"path": folder}))["entries"][0]["name"], name);
        let found = mcp.value("adb_find", json!({"name": "*", "searchPath": folder, "type": "file"}));
        assert_eq!(found["paths"], json!([path]));
        let found = mcp.value("adb_grep", json!({"pattern": "-TWO $", "path": folder, "recursive": true}));
        assert_eq!(found["matches"], json!([{"file": path, "line": 2, "text": "-two $x"}]));

        assert_eq!(mcp.value("adb_file_chmod", json!({"path": path, "mode": "640"}))["mode"], "0640");
        let edit = json!({"path": path, "find": "one\n-two $x", "replace": "abc", "backup": true});
        assert_eq!(mcp.ok("adb_file_replace", edit), "1 replacement");
        assert_eq!(on_disk(&format!("{path}.bak")).unwrap(), "one\n-two $x");
        let touched = mcp.value("adb_file_touch", json!({"path": path, "timestamp": "2020-02-29 10:11:12"}));
        assert_eq!((&touched["created"], &touched["modified"]), (&json!(false), &json!("2020-02-29T10:11:12Z")));
        let stat = mcp.value("adb_file_stat", json!({"path": path}));
        assert_eq!(
            json!([stat["type"], stat["size"], stat["mode"], stat["owner"]]),
            json!(["file", 3, "0640", "shell"])
        );
        let sum = mcp.value("adb_file_checksum", json!({"path": path, "algorithm": "md5"}));
        assert_eq!(sum["digest"], "900150983cd24fb0d6963f7d28e17f72");
        assert_eq!(mcp.value("adb_file_fsinfo", json!({"path": path}))["mountPoint"], "/storage/emulated/0");

        assert_eq!(mcp.value("adb_file_copy", json!({"source": path, "destination": copy}))["bytes"], 3);
        assert_eq!(mcp.value("adb_file_move", json!({"source": copy, "destination": moved}))["replaced"], false);
        assert_eq!((on_disk(&copy), on_disk(&moved)), (None, Some("abc".into())));
        mcp.ok("adb_pull", json!({"remotePath": moved, "localPath": name}));
        assert_eq!(host.read(name), b"abc");
        assert_has!(
            mcp.ok("adb_push", json!({"localPath": name, "remotePath": format!("{folder}/")})),
            "3 bytes",
            "is free"
        );
        let tree = json!({"source": folder, "destination": "/data/local/tmp", "recursive": true});
        assert_eq!(mcp.value("adb_file_copy", tree)["bytes"], 17);
        assert_eq!(mcp.value("adb_rm", json!({"path": folder, "recursive": true}))["items"], 4);
        assert_eq!(mcp.value("adb_rm", json!({"path": folder}))["existed"], false);
    }
    assert_eq!(rig.root().join("data/local/tmp").read_dir().unwrap().count(), ODD.len());
}

fn storage_cannot_be_removed_under_any_spelling(Set { mut mcp, rig, host: _host }: Set) {
    let photo = put(&rig, "sdcard/DCIM/photo", "precious");
    symlink("/sdcard", rig.root().join("data/local/tmp/link")).unwrap();
    let spellings = "/sdcard /sdcard/ //sdcard// /sdcard/. /sdcard/DCIM/.. /sdcard/../0 /sdcard/none/.. /storage/emulated/0 \
        /storage/self/primary /storage/self/primary/ /storage/emulated /storage /data/local/tmp/link/ /data/local/tmp/link/. \
        /data/local/tmp/link/DCIM/../ /proc/self/root/sdcard/ /data/media/0 /data/user/0 /data /";
    for path in spellings.split(' ') {
        mcp.fails("adb_rm", json!({"path": path, "recursive": true}), "PATH_NOT_ALLOWED");
        assert!(mcp.call("adb_file_chmod", json!({"path": path, "mode": "000", "recursive": true})).is_error, "{path}");
        assert!(
            mcp.call("adb_file_move", json!({"source": path, "destination": "/data/local/tmp/x"})).is_error,
            "{path}"
        );
    }
    mcp.fails("adb_rm", json!({"path": "sdcard", "recursive": true}), "ARGS_INVALID");
    assert_eq!(mcp.value("adb_rm", json!({"path": "/sdcard/*", "recursive": true}))["existed"], false);
    assert_eq!(mcp.value("adb_rm", json!({"path": "/data/local/tmp/link", "recursive": true}))["items"], 1);
    assert_eq!(fs::read(photo).unwrap(), b"precious");
}

fn the_system_is_left_alone_even_through_a_link(Set { mut mcp, rig, host }: Set) {
    symlink("/dev", rig.root().join("data/local/tmp/devices")).unwrap();
    put(&rig, "sdcard/file", "content");
    host.write("file", "content");
    for path in ["/dev/null", "/proc/sys/a", "/system/new", "/data/local/tmp/devices/null", "/data/../dev/new"] {
        let calls = [
            ("adb_file_write", json!({"path": path, "content": "x"})),
            ("adb_push", json!({"localPath": "file", "remotePath": path})),
            ("adb_mkdir", json!({"path": path})),
            ("adb_rm", json!({"path": path})),
            ("adb_file_touch", json!({"path": path})),
            ("adb_file_chmod", json!({"path": path, "mode": "777"})),
            ("adb_file_copy", json!({"source": "/sdcard/file", "destination": path})),
            ("adb_file_move", json!({"source": "/sdcard/file", "destination": path})),
            ("adb_file_replace", json!({"path": path, "find": "a", "replace": "b"})),
        ];
        calls.into_iter().for_each(|(tool, arguments)| drop(mcp.fails(tool, arguments, "PATH_NOT_ALLOWED")));
    }
}

fn missing_and_forbidden_are_errors_and_not_empty_answers(Set { mut mcp, rig, host: _host }: Set) {
    let closed = put(&rig, "sdcard/closed/secret", "needle").with_file_name("");
    set_mode(&closed, 0);
    for (path, code) in [("/sdcard/none", "NOT_FOUND"), ("/sdcard/closed/secret", "PERMISSION_DENIED")] {
        for tool in ["adb_ls", "adb_cat", "adb_file_stat", "adb_file_checksum", "adb_file_fsinfo"] {
            mcp.fails(tool, json!({"path": path}), code);
        }
        mcp.fails("adb_grep", json!({"pattern": "a", "path": path}), code);
        mcp.fails("adb_find", json!({"name": "a", "searchPath": path}), code);
    }
    mcp.fails("adb_ls", json!({"path": "/sdcard/closed"}), "PERMISSION_DENIED");
    mcp.fails("adb_find", json!({"name": "a", "searchPath": "/sdcard/closed"}), "PERMISSION_DENIED");
    mcp.fails("adb_rm", json!({"path": "/sdcard/closed/secret"}), "PERMISSION_DENIED");
    assert_has!(mcp.ok("adb_find", json!({"name": "secret"})), "0 paths; 1 path could not be read");
    assert_has!(mcp.ok("adb_ls", json!({"recursive": true})), "1 path could not be read");
    assert_has!(
        mcp.ok("adb_grep", json!({"pattern": "needle", "path": "/sdcard", "recursive": true})),
        "0 lines; 1 path"
    );
    set_mode(&closed, 0o700);

    put(&rig, "sdcard/binary", b"\0\nneedle");
    symlink("binary", rig.root().join("sdcard/link")).unwrap();
    assert_has!(mcp.ok("adb_cat", json!({"path": "/sdcard/binary"})), "binary", "adb_pull");
    assert_has!(mcp.ok("adb_ls", json!({"details": true})), "link@ -> binary", "closed/");
    assert_has!(mcp.ok("adb_grep", json!({"pattern": "needle", "path": "/sdcard/link"})), "1 line");
    mcp.fails(
        "adb_grep",
        json!({"pattern": "(", "path": "/sdcard", "recursive": true, "fixedString": false}),
        "COMMAND_FAILED",
    );
    assert_has!(
        mcp.ok("adb_find", json!({"name": "*", "maxResults": 1, "result_handle": "all"})),
        "there are more",
        "result://find/all"
    );
    assert_has!(mcp.ok("adb_result_get", json!({"tool": "find", "name": "all"})), "/sdcard");
    assert_has!(mcp.fails("adb_rm", json!({"path": "/sdcard/closed"}), "COMMAND_FAILED"), "not empty");
    mcp.fails("adb_file_copy", json!({"source": "/sdcard/binary", "destination": "/sdcard/link"}), "ARGS_INVALID");
}

#[test]
fn root_is_found_by_either_kind_of_su() {
    // The sandbox has no root to give, so these only say that they have.
    let kinds = [r#"[ "$1" = 0 ] || exit 1; shift; text=$3"#, r#"[ "$1" = -c ] || exit 1; text=$2"#];
    for kind in kinds {
        let Set { mut mcp, rig, host: _host } = set_up();
        mcp.fails("adb_root_shell", json!({"command": "id"}), "ROOT_REQUIRED");
        mcp.fails("adb_file_chown", json!({"path": "/sdcard/a", "owner": "shell"}), "ROOT_REQUIRED");
        stand_in(&rig, "su", &format!(r#"{kind}; [ "$text" = id ] && echo "uid=0(root)" || VIA=su sh -c "$text""#));
        assert_eq!(mcp.ok("adb_root_shell", json!({"command": "echo \"it's\" $VIA"})), "exit 0\nstdout:\nit's su");
        mcp.ok("adb_file_write", json!({"path": "/sdcard/it's", "content": "text", "root": true}));
        assert_eq!(mcp.value("adb_cat", json!({"path": "/sdcard/it's"}))["text"], "text");
        assert_eq!(mcp.value("adb_file_chown", json!({"path": "/sdcard/it's", "owner": "shell:2000"}))["uid"], 2000);
    }
}

fn a_database_is_queried_with_what_is_still_in_its_log(Set { mut mcp, rig, host: _host }: Set) {
    let notes = simulated_phone::NOTES;
    let folder = rig.root().join("data/app-home/databases");
    fs::create_dir_all(&folder).unwrap();
    let live = rusqlite::Connection::open(folder.join("my notes.db")).unwrap();
    live.execute_batch("pragma journal_mode=wal; create table notes(title); insert into notes values ('Grüße')")
        .unwrap();
    symlink("my notes.db", folder.join("link")).unwrap();

    stand_in(&rig, "run-as", "echo \"run-as: package not debuggable: $1\" >&2; exit 1");
    assert_has!(mcp.fails("adb_sqlite_inspect", json!({"packageName": notes}), "ROOT_REQUIRED"), "not debuggable");
    stand_in(&rig, "run-as", r#"shift; cd /data/app-home && exec "$@""#);
    assert_eq!(
        mcp.value("adb_sqlite_inspect", json!({"packageName": notes}))["databases"],
        json!(["link", "my notes.db"])
    );
    let schema = json!({"packageName": notes, "action": "schema", "database": "my notes.db"});
    assert_has!(mcp.ok("adb_sqlite_inspect", schema), "CREATE TABLE notes");
    let query =
        |database, query| json!({"packageName": notes, "action": "query", "database": database, "query": query});
    assert_eq!(
        mcp.value("adb_sqlite_inspect", query("my notes.db", "select * from notes"))["rows"],
        json!([["Grüße"]])
    );
    mcp.fails("adb_sqlite_inspect", query("my notes.db", "delete from notes"), "ARGS_INVALID");
    mcp.fails("adb_sqlite_inspect", query("../x", "select 1"), "ARGS_INVALID");
    mcp.fails("adb_sqlite_inspect", query("none", "select 1"), "NOT_FOUND");
    assert_has!(mcp.fails("adb_sqlite_inspect", query("link", "select 1"), "COMMAND_FAILED"), "not a regular file");
    set_mode(&folder.join("my notes.db-wal"), 0);
    mcp.fails("adb_sqlite_inspect", query("my notes.db", "select 1"), "PERMISSION_DENIED");
}

#[test]
fn a_copy_keeps_the_mode_of_what_it_replaces_and_asks_before_replacing_or_using_root() {
    let Set { mut mcp, rig, host } = set_up();
    put(&rig, "data/local/tmp/new", "new");
    let old = put(&rig, "data/local/tmp/old", "old");
    set_mode(&old, 0o640);
    stand_in(&rig, "su", r#"[ "$4" = id ] && echo "uid=0(root)" || { shift; exec "$@"; }"#);
    let copy = |name, root| json!({"source": "/data/local/tmp/new", "destination": format!("/data/local/tmp/{name}"), "root": root});
    let mut asking = host.mcp(&[]);
    asking.fails("adb_file_copy", copy("old", false), "APPROVAL_DENIED");
    asking.fails("adb_file_copy", copy("free", true), "APPROVAL_DENIED");
    asking.ok("adb_file_copy", copy("free", false));
    mcp.ok("adb_file_copy", copy("old", false));
    assert_eq!(
        (fs::read(&old).unwrap(), mcp.value("adb_file_stat", json!({"path": "/data/local/tmp/old"}))["mode"].take()),
        (b"new".into(), json!("0640"))
    );
}
