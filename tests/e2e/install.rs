use simulated_phone::{Apk, NOTES};

use crate::prelude::*;

const APP: &str = "org.sample.app";

fn version(phone: &Phone) -> Option<u32> {
    phone.model().packages.get(APP).map(|package| package.version_code)
}

#[test]
fn an_app_is_installed_by_each_route() {
    for (api, refuses_abb) in [(22, false), (26, false), (34, false), (34, true)] {
        let (mut mcp, phone, host) = serve(Phone::builder().api(api));
        phone.faults().refused_services.extend(refuses_abb.then(|| "abb".into()));
        host.write("my app.apk", Apk::new(APP).version(7, "1.2").padding(700_000).build());
        let text = mcp.ok("adb_install", json!({"apkPath": "my app.apk", "grantPermissions": true}));
        assert_has!(text, "Installed org.sample.app 1.2 (version code 7)");
        assert_eq!(version(&phone), Some(7));
        assert!(!String::from_utf8_lossy(&phone.shell("ls -a /data/local/tmp").stdout).contains("adbwire"));
    }
}

#[test]
fn a_refusal_keeps_its_code_names_the_remedy_and_uninstalls_nothing() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    host.write("app.apk", Apk::new(NOTES).version(999, "9").build());
    for (code, remedy) in [("UPDATE_INCOMPATIBLE", "erases its data"), ("USER_RESTRICTED", "Install via USB")] {
        phone.faults().installs.push_back(format!("INSTALL_FAILED_{code}: said the device"));
        assert_has!(mcp.fails("adb_install", json!({"apkPath": "app.apk"}), "INSTALL_FAILED"), code, remedy);
    }
    assert_has!(mcp.fails("adb_install", json!({"apkPath": "app.apk", "replace": false}), "INSTALL_FAILED"), "EXISTS");
    assert_ne!(phone.model().packages[NOTES].version_code, 999);
}

#[test]
fn what_is_not_an_apk_is_refused_before_it_is_sent() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    host.write("page.apk", "<html>404</html>");
    assert_has!(mcp.fails("adb_install", json!({"apkPath": "page.apk"}), "ARGS_INVALID"), "not an APK");
    mcp.fails("adb_install", json!({"apkPath": "missing.apk"}), "LOCAL_FILE_NOT_FOUND");
    assert_eq!(phone.count("cmd package install"), 0);
}

#[tokio::test]
async fn an_install_waits_for_the_package_manager_and_names_the_stage_if_it_never_comes() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    let (device, apk) = (host.client().only_device().await.unwrap(), host.write("app.apk", Apk::new(APP).build()));
    phone.faults().package_manager_missing = usize::MAX;
    let error = device.with_timeout(std::time::Duration::from_secs(1)).apps().install(&apk).await.unwrap_err();
    assert_has!(error.message(), "package manager has not started");
    phone.faults().package_manager_missing = 2;
    device.apps().install(&apk).await.unwrap();
    assert_eq!(version(&phone), Some(1));
}

#[tokio::test]
async fn splits_go_in_together_or_not_at_all() {
    for api in [22, 34] {
        let phone = Phone::builder().api(api).start();
        let host = Host::with(phone.serial());
        let device = host.client().only_device().await.unwrap();
        let base = host.write("base.apk", Apk::new(APP).build());
        let split = host.write("en.apk", Apk::new(APP).split("config.en").build());

        phone.reply_times(
            ["cmd package install-write", "pm install-write"][usize::from(api == 22)],
            1,
            simulated_phone::Reply { stdout: "Error: no space".into(), ..Default::default() },
        );
        assert_has!(device.apps().install_splits([&split, &base]).await.unwrap_err().message(), "no space");
        assert!(version(&phone).is_none() && phone.model().install_sessions.is_empty());

        assert_eq!(device.apps().install_splits([&split, &base]).await.unwrap().manifest.split, None);
        assert_eq!(phone.model().packages[APP].splits, ["config.en"]);

        device.apps().uninstall(&APP.parse().unwrap(), false).await.unwrap();
        let again = device.apps().uninstall(&APP.parse().unwrap(), false).await;
        assert_eq!(again.unwrap_err().code(), adbwire::Code::PackageNotFound);
    }
}
