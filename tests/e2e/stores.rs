//! What is kept on disk survives other processes, killed ones, and later releases.

use std::{collections::BTreeSet, fs, path::Path};

use adbwire::store::Store;
use simulated_phone::NOTES;

use crate::prelude::*;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/store");

#[tokio::test]
async fn writers_at_once_and_a_killed_one_lose_and_damage_nothing() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    phone.reply("find", simulated_phone::Reply { stdout: "/sdcard/a\0".repeat(400).into(), ..Default::default() });
    let mut writers = [(); 3].map(|()| host.trusting_mcp());
    let mut calls = Vec::new();
    for number in 0..30 {
        for (writer, mcp) in writers.iter_mut().enumerate() {
            let record =
                json!({"command": "record", "operation": format!("{writer}-{number}"), "note": "x".repeat(2000)});
            let keep = json!({"name": "*", "result_handle": format!("shared{}", number % 3)});
            calls.push((writer, mcp.begin("adb_operation_ledger", record), mcp.begin("adb_find", keep)));
        }
    }
    writers[2].answer(calls[2].1).ok();
    writers[2].child.kill().unwrap();
    for (writer, record, keep) in calls.into_iter().filter(|(writer, ..)| *writer < 2) {
        writers[writer].answer(record).ok();
        writers[writer].answer(keep).ok();
    }
    // As a writer that was killed in mid-line would leave it.
    let ledger = host.data().join("operations.jsonl");
    fs::write(&ledger, [&fs::read(&ledger).unwrap()[..], br#"{"formatVersion":1,"id":"op"#].concat()).unwrap();
    writers[0].ok("adb_operation_ledger", json!({"command": "record", "operation": "last"}));

    let serial = phone.model().property("ro.serialno").to_owned();
    let history = Store::at(host.data()).ledger().history(&serial, None).await.unwrap();
    let count = |start| history.operations.iter().filter(|entry| entry.operation.starts_with(start)).count();
    assert_eq!((count("0-"), count("1-"), count("last"), history.unreadable), (30, 30, 1, 1));
    assert!(count("2-") > 0);
    for name in ["shared0", "shared1", "shared2"] {
        let stored = host.trusting_mcp().value("adb_result_get", json!({"tool": "find", "name": name}));
        assert_eq!(stored["content"].as_str().unwrap().matches("/sdcard/a").count(), 400);
    }
}

#[test]
fn baselines_saved_at_once_are_all_there_and_whole_though_one_writer_is_killed() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    phone.model().launch(NOTES);
    phone.reply("dumpsys connectivity", simulated_phone::Reply::out(""));
    let mut writers = [(); 3].map(|()| host.trusting_mcp());
    // One label, so that the names differ only in their random part.
    let baseline = json!({"packageName": NOTES, "label": "same", "metrics": ["meminfo"]});
    let calls = [(); 12].map(|()| writers.each_mut().map(|mcp| mcp.begin("adb_regression_baseline", baseline.clone())));
    let mut saved = vec![writers[2].answer(calls[0][2]).ok().value];
    writers[2].child.kill().and_then(|()| writers[2].child.wait()).unwrap();
    for (writer, mcp) in writers[..2].iter_mut().enumerate() {
        saved.extend(calls.map(|call| mcp.answer(call[writer]).ok().value));
    }

    let history = host.trusting_mcp().value("adb_regression_history", json!({}));
    let listed = history["baselines"].as_array().unwrap();
    let ids: BTreeSet<_> = saved.iter().map(|baseline| baseline["id"].as_str().unwrap()).collect();
    assert!(ids.len() == 25 && ids.iter().all(|id| listed.iter().any(|row| row["id"] == *id)), "{history}");
    assert_eq!(history["errors"], json!([]));
}

#[test]
fn devices_connected_at_once_are_all_remembered() {
    let (host, phones) = (Host::new(), [(); 8].map(|()| Phone::start()));
    let serials = phones.each_ref().map(Phone::serial);
    let commands = serials.each_ref().map(|serial| Running::start(&mut host.command(&["connect", serial])));
    assert_eq!(commands.map(|mut command| command.exit_code()), [Some(0); 8]);
    let listed = host.run(&["devices"]).ok();
    assert!(serials.iter().all(|serial| listed.contains(&format!("{serial}\t"))), "{listed}");
}

#[tokio::test]
async fn the_first_ledger_and_result_formats_still_open() {
    let serial = Store::at(SAMPLES).last_seen_at("emulator-5554").await.unwrap();
    let history = Store::at(SAMPLES).ledger().history(&serial, Some("org.sample.app")).await.unwrap();
    let [installed, failed] = &history.operations[..] else { panic!("{history:?}") };
    assert_eq!((installed.version_code, installed.succeeded(), &*failed.outcome), (Some(7), true, "INSTALL_FAILED"));

    let host = Host::new();
    let folder = Path::new("result-handles/local");
    fs::create_dir_all(host.data().join(folder)).unwrap();
    for name in ["logcat.kept.json", "logcat.expired.json"] {
        fs::copy(Path::new(SAMPLES).join(folder).join(name), host.data().join(folder).join(name)).unwrap();
    }
    let mut mcp = host.trusting_mcp();
    assert_eq!(mcp.value("adb_result_get", json!({"tool": "logcat", "name": "kept"}))["content"], "Grüße");
    mcp.fails("adb_result_get", json!({"tool": "logcat", "name": "expired"}), "NOT_FOUND");
    assert_has!(mcp.ok("adb_result_list", json!({})), "1 stored result");
    assert_eq!(host.data().join(folder).read_dir().unwrap().count(), 1);
}
