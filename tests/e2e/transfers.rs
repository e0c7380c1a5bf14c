//! Pushing and pulling where devices are known to be awkward.

use crate::prelude::*;

#[test]
fn a_tree_reaches_new_folders_on_every_release_in_whatever_pieces_the_link_delivers() {
    for api in [22, 24, 28, 30, 34] {
        let phone = Phone::builder().api(api).start();
        let host = Host::with(phone.serial());
        phone.faults().fragment = Some(333);
        host.write("tree/deep/er/file", noise(200_000));
        host.run(&["push", "tree", "/sdcard/new/place"]).ok();
        host.run(&["pull", "/sdcard/new/place", "back"]).ok();
        assert!(host.read("back/deep/er/file") == noise(200_000), "API {api}");
    }
}

#[test]
fn one_refused_file_fails_the_push_and_stops_no_other() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    [("a", 10), ("b", 5000), ("c", 10)]
        .into_iter()
        .for_each(|(name, size)| drop(host.write(format!("tree/{name}"), noise(size))));
    phone.files().free_space = Some(1000);
    assert_has!(
        host.run(&["push", "tree", "/sdcard"]).fails("COMMAND_FAILED"),
        "1 failed and 2 arrived",
        "/sdcard/tree/b"
    );
    assert_eq!(
        ["a", "b", "c"].map(|name| phone.read_file(&format!("/sdcard/tree/{name}")).is_some()),
        [true, false, true]
    );
}

#[test]
fn storage_that_refuses_to_set_an_owner_still_takes_a_push() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    phone.faults().refuse_fchown = true;
    let path = "/sdcard/Android/data/a.b/files/save";
    for content in ["first", "second"] {
        host.write("save", content);
        host.run(&["push", "save", path]).ok();
        assert_eq!(phone.read_file(path).unwrap(), content.as_bytes());
    }
    assert!(
        !String::from_utf8_lossy(&phone.shell("ls -a /data/local/tmp /sdcard/Android/data/a.b/files").stdout)
            .contains("adbwire")
    );
}

#[cfg(unix)]
#[test]
fn an_old_device_installs_an_apk_that_only_its_owner_may_read() {
    let phone = Phone::builder().api(22).start();
    let host = Host::with(phone.serial());
    let apk = host.write("app.apk", simulated_phone::Apk::new("org.sample.app").build());
    std::fs::set_permissions(apk, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    phone.handle("pm install", |process, words| {
        let (file, files) = (words[words.len() - 1], process.files());
        let is_open = |path: &str, bit| files.stat(path, true).unwrap().permissions & bit != 0;
        let is_readable = is_open(file, 0o004) && is_open(file.rsplit_once('/').unwrap().0, 0o001);
        drop(files);
        process.line(if is_readable { "Success" } else { "Failure [INSTALL_FAILED_INVALID_URI]" })
    });
    host.run(&["install", "app.apk"]).ok();
}

#[test]
fn a_pull_ends_where_the_data_does_whatever_size_was_reported() {
    for api in [22, 34] {
        let phone = Phone::builder().api(api).start();
        let host = Host::with(phone.serial());
        phone.write_file("/sdcard/tree/file", noise(200_000));
        for size in [0, 70_000, 5 << 30] {
            phone.faults().reported_size = Some(size);
            assert_has!(host.run(&["pull", "/sdcard/tree/file", &format!("{size}.file")]).ok(), "200000 bytes");
            host.run(&["pull", "/sdcard/tree", &format!("{size}")]).ok();
            for copy in [format!("{size}.file"), format!("{size}/file")] {
                assert!(host.read(&copy) == noise(200_000), "API {api}: {copy}");
            }
        }
    }
}
