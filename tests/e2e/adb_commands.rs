use simulated_phone::{Apk, Reply};

use crate::prelude::*;

const APP: &str = "com.example.shop";

#[test]
fn apps_are_installed_and_removed_in_adbs_words() {
    for (api, how) in [(22, "Push"), (34, "Streamed")] {
        let phone = Phone::builder().api(api).start();
        let host = Host::with(phone.serial());
        host.write("base.apk", Apk::new(APP).build());
        host.write("en.apk", Apk::new(APP).split("config.en").build());
        let printed = host.run(&["install", "-r", "--no-streaming", "-t", "base.apk"]).ok();
        assert_eq!(printed, format!("Performing {how} Install\nSuccess\n"));
        assert_eq!(host.run(&["install-multiple", "-r", "base.apk", "en.apk"]).ok(), "Success\n");
        assert_eq!(phone.model().packages[APP].splits, ["config.en"]);
        host.run(&["install", "base.apk", "en.apk"]).fails("install-multiple");
        phone.faults().installs.push_back("INSTALL_FAILED_TEST_ONLY".into());
        host.run(&["install", "base.apk"]).fails("Failure [INSTALL_FAILED_TEST_ONLY");

        assert_eq!(host.run(&["uninstall", "-k", APP]).ok(), "Success\n");
        let again = host.run(&["uninstall", APP]);
        assert_eq!((again.code, &*again.stdout), (1, "Failure [DELETE_FAILED_INTERNAL_ERROR]\n"));
    }
}

#[test]
fn a_bug_report_is_saved_only_if_the_device_made_one() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let says = |text: &str| Reply { stdout: text.into(), stderr: vec![], status: 0 };
    phone.write_file("/sdcard/report-1.zip", "zipped");
    phone.reply("bugreportz -v", Reply { stderr: b"1.1\n".into(), ..says("") });
    phone.reply("bugreportz -p", says("BEGIN:/sdcard/report-1.zip\nPROGRESS:5/10\nOK:/sdcard/report-1.zip"));
    host.run(&["bugreport"]).ok();
    assert_eq!(host.run(&["bugreport", "named"]).ok(), "Bug report copied to named.zip\n");
    assert_eq!([host.read("report-1.zip"), host.read("named.zip")], [b"zipped"; 2]);
    phone.reply("bugreportz -p", says("FAIL:no space\n"));
    host.run(&["bugreport"]).fails("no space");

    phone.reply("bugreportz -v", Reply { status: 127, ..says("") });
    phone.reply("bugreport", says("plain\n"));
    assert_eq!(host.run(&["bugreport"]).ok(), "plain\n");
    host.run(&["bugreport", "named"]).fails("UNSUPPORTED");
}

#[test]
fn a_cut_link_is_never_a_success() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    for command in ["shell", "exec-out"] {
        phone.faults().cut_after_sending = Some(20_000);
        host.run(&[command, "yes"]).fails("CONNECTION_LOST");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    phone.shell("log something to print");
    for command in [&["shell", "yes"][..], &["exec-out", "yes"], &["logcat"], &["completions", "bash"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let ran = Ran::of(host.command(command).stdout(closed));
        assert_eq!((ran.code, &*ran.stderr), (0, ""), "{command:?}");
    }
}

#[test]
fn version_and_completions_need_no_device() {
    let host = Host::new();
    assert!(host.run(&["version"]).ok().starts_with("Android Debug Bridge version 1.0.41\n"));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has!(host.run(&["completions", shell]).ok(), "install-multiple", "mjpeg");
    }
}
