//! Files on the device, and APKs.

use std::{fs::File, io::Write};

use super::*;

#[test]
fn a_path_has_1017_bytes_on_old_and_new_devices() {
    for api in [22, 34] {
        let phone = Phone::builder().api(api).start();
        let host = Host::with(phone.serial());
        let path =
            |length| format!("{:f<length$}", format!("/data/local/tmp/{}", format!("{}/", "d".repeat(99)).repeat(9)));
        host.write("a", "content");
        host.run(&["push", "a", &path(1017)]).ok();
        host.run(&["pull", &path(1017), "b"]).ok();
        assert_eq!(host.read("b"), b"content");
        assert_has!(host.run(&["push", "a", &path(1018)]).fails("LIMIT_REACHED"), "1017 bytes");
        assert_has!(host.run(&["pull", &path(1018), "c"]).fails("LIMIT_REACHED"), "1017 bytes");
    }
}

#[test]
fn a_search_says_which_lines_it_cut_and_that_it_left_files_out() {
    let (mut mcp, phone, _host) = start();
    let search = json!({"pattern": "é", "path": "/sdcard/tree", "recursive": true, "maxResults": 2});
    phone.write_file("/sdcard/tree/a", "");
    let lines = [500, 501, 1].map(|length| format!("/sdcard/tree/a:1:{}\n", "é".repeat(length)));
    phone.reply("grep", Reply::out(lines[..2].concat()));
    phone.reply("find", Reply::out("/sdcard/tree/a\0"));
    let found = mcp.value("adb_grep", search.clone());
    assert_eq!(found["matches"][0]["text"], "é".repeat(500));
    assert_eq!(found["matches"][1]["text"], "é".repeat(500) + "[2 more bytes]");

    // A third match ends the search at once.
    phone.reply("grep", Reply::out(lines.concat()));
    for (files, is_partial) in [(50_000, false), (50_001, true)] {
        phone.reply("find", Reply::out("/sdcard/tree/a\0".repeat(files)));
        assert_eq!(mcp.ok("adb_grep", search.clone()).contains("50,000 are, or 16 MiB"), is_partial);
    }
}

#[test]
fn a_listing_goes_no_deeper_past_100000_names() {
    let (_, phone, host) = start();
    phone.write_file("/sdcard/tree/inner/deep", "");
    phone.faults().hostile_names = (0..100_000).map(|number| number.to_string().into()).collect();
    let listed = host.mcp(&[]).ok("adb_ls", json!({"path": "/sdcard/tree", "recursive": true}));
    assert_has!(listed, "100001 names", "deeper folders were not listed", "100,000");
}

#[test]
fn an_edit_takes_16_mib_and_gives_64_with_what_follows_the_last_match() {
    let (mut mcp, phone, _host) = start();
    let path = "/data/local/tmp/a";
    let edit = json!({"path": path, "find": "a", "replace": "b".repeat((48 << 10) + 2)});
    for (size, limit) in [(16 * MIB + 1, "16 MiB"), (16 * MIB, "64 MiB")] {
        phone.write_file(path, "a".repeat(1024) + &text_of(size - 1024));
        assert_has!(mcp.fails("adb_file_replace", edit.clone(), "LIMIT_REACHED"), limit);
        assert_eq!(phone.read_file(path).unwrap().len(), size);
    }
}

#[test]
fn a_manifest_past_16_mib_is_not_unpacked() {
    let (_, _phone, host) = start();
    for (size, is_refused) in [(16 * MIB, false), (16 * MIB + 1, true)] {
        let mut apk = zip::ZipWriter::new(File::create(host.project().join("a.apk")).unwrap());
        apk.start_file("AndroidManifest.xml", zip::write::SimpleFileOptions::default()).unwrap();
        apk.write_all(&vec![0; size]).unwrap();
        apk.finish().unwrap();
        let ran = host.run(&["tool", "--allow=all", "adb_install", "--apkPath", "a.apk"]);
        assert!(ran.code != 0 && ran.stderr.contains("over 16 MiB") == is_refused, "{ran:?}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_newest_50_apk_sets_are_kept_up_to_2_gib_but_always_two() {
    let host = Host::new();
    let (store, folder) = (adbwire::store::Store::at(host.data()), host.data().join("apk-archive"));
    let add = async |number: u8| store.apk_archive().add(vec![host.write("a.apk", [number])]).await.unwrap();
    let mut hashes = Vec::new();
    for number in 0..51 {
        hashes.push(add(number).await);
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(number.into());
        File::open(folder.join(hashes.last().unwrap())).unwrap().set_modified(time).unwrap();
    }
    assert_has!(store.apk_archive().get(&hashes[0]).await.unwrap_err(), "newest 50", "2 GiB");
    store.apk_archive().get(&hashes[1]).await.unwrap();

    // A file with holes takes no room.
    File::options().write(true).open(folder.join(&hashes[50]).join("0.apk")).unwrap().set_len(2 << 30).unwrap();
    add(51).await;
    assert!(folder.read_dir().unwrap().count() == 2 && folder.join(&hashes[50]).exists());
}
