//! Both registries, against an HTTPS server on loopback with a CA of its own.

use super::*;

const PLUGIN: &str = include_str!("../../../fixtures/store/plugins/marker.json");
const WORKFLOW: &str = include_str!("../../../fixtures/workflows/cold-start.json");

fn with(mut entry: Value, key: &str, value: impl Into<Value>) -> Value {
    entry[key] = value.into();
    entry
}

#[test]
fn a_test_lab_matrix_is_read_from_the_api_that_gcloud_names() {
    let site = Site::start();
    let run = json!({"state": "FINISHED", "environment": {"androidDevice": {"androidModelId": "akita", "androidVersionId": "34"}}});
    let matrix = json!({"state": "FINISHED", "outcomeSummary": "FAILURE", "testExecutions": [run]});
    site.answer("/v1/projects/sample/testMatrices/matrix-1", "200 OK", &matrix.to_string());
    let config =
        json!({"core": {"project": "sample"}, "api_endpoint_overrides": {"testing": format!("{}/", site.address)}});
    let host = site.serving(Host::new(), &[]);
    let gcloud = script(&host.home().join("bin/gcloud"), &format!("[ $1 = auth ] && echo token || echo '{config}'"));
    let host = host.env("PATH", gcloud.parent().unwrap().display());
    let mut mcp = host.trusting_mcp();
    assert_has!(mcp.ok("adb_farm_results", json!({"matrixId": "matrix-1"})), "is FINISHED", "FAILURE", "akita\t34");
    mcp.fails("adb_farm_results", json!({"matrixId": "matrix-2"}), "NOT_FOUND");
}

#[test]
fn a_plugin_is_always_asked_about_then_loads_and_is_offered_its_update() {
    let site = Site::start();
    let entry = site.entry("marker", PLUGIN);
    let host = site.serving(Host::new(), std::slice::from_ref(&entry));
    let mut mcp = host.trusting_mcp();
    mcp.fails("adb_registry_install", json!({"name": "marker"}), "APPROVAL_DENIED");
    assert_has!(mcp.questions[0], site.address, "SHA-256", "mark (destructive)");
    assert!(!host.data().join("plugins").exists());
    mcp.user_says = "always";
    mcp.ok("adb_registry_install", json!({"name": "marker"}));
    assert_eq!(mcp.value("adb_registry_search", json!({"query": "SMOKE"}))["found"][0]["state"], "installed");
    assert_has!(mcp.fails("adb_registry_install", json!({"name": "marker"}), "ARGS_INVALID"), "force");

    site.publish(&[with(entry, "version", "1.10.0")]);
    assert_eq!(mcp.value("adb_registry_search", json!({}))["found"][0]["state"], "updatable");
    assert_eq!(mcp.value("adb_registry_installed", json!({}))["plugins"][0]["update"], "1.10.0");
    mcp.ok("adb_registry_install", json!({"name": "marker", "force": true}));
    assert_eq!(mcp.questions.len(), 3);
    assert_has!(host.run(&["tool", "plugin_list"]).ok(), "1 plugin loaded, 0 failed");
}

#[test]
fn an_exported_workflow_installs_elsewhere_and_is_not_run() {
    let author = Host::new();
    store(&author, "workflows/cold.json", WORKFLOW);
    let mut mcp = author.trusting_mcp();
    mcp.fails("adb_market_export", json!({"workflow": "other"}), "NOT_FOUND");
    let exported = mcp.value("adb_market_export", json!({"workflow": "cold", "tags": ["boot"]}));

    let site = Site::start();
    let url = site.answer("/cold", "200 OK", &fs::read_to_string(exported["path"].as_str().unwrap()).unwrap());
    let moved = (0..5).fold(url, |to, hop| site.redirect(&format!("/hop{hop}"), &to));
    let windows = site.entry("windows", &format!("\u{feff}{}", WORKFLOW.replace('\n', "\r\n")));
    let host = site.serving(Host::new(), &[with(exported["entry"].clone(), "url", moved), windows]);
    let mut mcp = host.trusting_mcp();
    assert_has!(mcp.ok("adb_market_install", json!({"name": "cold"})), "not run", "am force-stop com.example.notes");
    assert_has!(mcp.ok("adb_market_install", json!({"name": "windows"})), "echo 'Grüße'");
    assert_has!(mcp.ok("adb_market_search", json!({"tag": "boot"})), "1 of 2", "cold\t1.0.0\tinstalled");
    assert_has!(mcp.ok("adb_market_search", json!({"tag": "boo"})), "0 of 2");
    assert_has!(mcp.ok("adb_workflow_list", json!({})), site.address);
    mcp.fails("adb_market_install", json!({"name": "cold"}), "ARGS_INVALID");
    mcp.ok("adb_market_install", json!({"name": "cold", "force": true}));
    assert!(host.data().join("workflows/cold.json.bak").exists());
}

#[test]
fn a_wrong_hash_a_name_that_leaves_the_folder_and_an_unsafe_fetch_store_nothing() {
    for (tool, body) in [("adb_registry_install", PLUGIN), ("adb_market_install", WORKFLOW)] {
        let site = Site::start();
        let (plain, good) = (site.address.replace("https", "http"), |name| site.entry(name, body));
        let cases = [
            (with(good("wrong"), "sha256", "0".repeat(64)), "INTEGRITY_FAILED"),
            (with(good("unhashed"), "sha256", Value::Null), "INTEGRITY_FAILED"),
            (good("../outside"), "PATH_NOT_ALLOWED"),
            (good("..\\outside"), "PATH_NOT_ALLOWED"),
            (good("marker.meta"), "PATH_NOT_ALLOWED"),
            (with(good("plain"), "url", &*plain), "ARGS_INVALID"),
            (with(good("downgrade"), "url", site.redirect("/down", &plain)), "POLICY_BLOCKED"),
            (with(good("circle"), "url", site.redirect("/circle", "/circle")), "LIMIT_REACHED"),
            (with(good("huge"), "url", site.answer("/huge", "200 OK", &" ".repeat((5 << 20) + 1))), "LIMIT_REACHED"),
            (with(good("gone"), "url", format!("{}/gone", site.address)), "NOT_FOUND"),
            (site.entry("invalid", "{}"), "ARGS_INVALID"),
        ];
        let host = site.serving(Host::new(), &cases.clone().map(|(entry, _)| entry));
        let mut mcp = host.trusting_mcp();
        mcp.user_says = "once";
        cases.iter().for_each(|(entry, code)| drop(mcp.fails(tool, json!({"name": entry["name"]}), code)));
        assert_eq!(host.data().read_dir().map_or(0, Iterator::count), 0);
    }
}

#[test]
fn five_redirects_are_followed_and_a_sixth_is_named() {
    let site = Site::start();
    let host = site.serving(Host::new(), &[]);
    let search = |redirects: usize| {
        let url = (0..redirects).fold(site.publish(&[]), |to, hop| site.redirect(&format!("/{hop}"), &to));
        Ran::of(host.command(&["tool", "adb_market_search"]).env("ADBWIRE_WORKFLOW_REGISTRY", url))
    };
    search(5).ok();
    assert_has!(search(6).fails("LIMIT_REACHED"), "more than 5 times");
}

#[test]
fn a_server_that_is_not_trusted_or_not_https_is_refused() {
    let url = Site::start().publish(&[]);
    let host = Host::new();
    let mut mcp = host.mcp(&["--workflow-registry", &url]);
    mcp.fails("adb_market_search", json!({}), "CONNECT_FAILED");
    Host::new().run(&["mcp", "--plugin-registry", &url.replace("https", "http")]).fails("not an https://");
}
