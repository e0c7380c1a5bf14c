//! Trees and screenshots.

use simulated_phone::{LAUNCHER, Picture};

use super::*;

/// Has the next dumps hold these nodes, inside one more.
fn show(phone: &Phone, nodes: &str) {
    let xml = format!(r#"<hierarchy><node package="{LAUNCHER}" bounds="[0,0][108,240]">{nodes}</node></hierarchy>"#);
    phone.reply("uiautomator dump", Reply::out(xml));
}

#[test]
fn a_tree_has_20000_nodes_and_256_levels() {
    let (mut mcp, phone, _host) = start();
    let (wide, deep) = (|count| "<node/>".repeat(count), |count| "<node>".repeat(count) + &"</node>".repeat(count));
    for (edge, past, limit) in [(wide(19_999), wide(20_000), "20000 nodes"), (deep(255), deep(256), "256 levels")] {
        show(&phone, &edge);
        mcp.ok("adb_ui_dump", json!({"fresh": true}));
        show(&phone, &past);
        assert_has!(mcp.fails("adb_ui_dump", json!({"fresh": true}), "UI_DUMP_FAILED"), limit, "adb_screencap");
    }
}

#[test]
fn a_label_is_shown_up_to_1000_characters() {
    let (mut mcp, phone, _host) = start();
    let label = |letter: &str, length| format!(r#"<node text="{}" bounds="[0,0][9,9]"/>"#, letter.repeat(length));
    show(&phone, &(label("é", 1000) + &label("ü", 1007)));
    let (whole, cut) =
        (format!("{}\"\n", "é".repeat(1000)), format!("\"{}\" (and 7 more characters)", "ü".repeat(1000)));
    assert_has!(mcp.ok("adb_ui_dump", json!({})), whole, cut);
}

#[test]
fn a_screen_past_50_million_pixels_is_refused_by_its_header() {
    let (mut mcp, phone, _host) = start();
    for (width, height) in [(10_000_u32, 5001), (65_536, 1)] {
        phone.reply("screencap", Reply::out([width, height, 1, 1].map(u32::to_le_bytes).concat()));
        assert_has!(mcp.fails("adb_screencap", json!({}), "LIMIT_REACHED"), "50 million pixels", "65,535");
    }
}

#[test]
fn an_inline_screenshot_stays_within_its_bytes_in_either_format() {
    let (_, phone, host) = start();
    let rgba = noise(200 * 400 * 4).chunks(4).flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255]).collect();
    phone.model().picture = Some(Picture { width: 200, height: 400, rgba });
    let mut mcp = host.mcp(&["--screenshot-max-bytes=20000"]);
    for format in ["jpeg", "png"] {
        let size = mcp.call("adb_screencap", json!({"format": format})).ok().image.unwrap().len();
        assert!(size <= 20_000, "{format}: {size}");
    }
}

#[test]
fn a_tree_that_lacks_what_is_drawn_points_to_a_screenshot_and_is_read_anew_each_time() {
    let (mut mcp, phone, _host) = start();
    let title = r#"<node text="Title" bounds="[0,0][108,40]"/>"#;
    for (class, label, others, is_incomplete) in [
        ("android.widget.TextView", "Words", title, false),
        ("android.webkit.WebView", "", title, true),
        ("io.flutter.embedding.android.FlutterView", "", title, true),
        ("android.view.SurfaceView", "", title, true),
        ("android.view.View", "", title, true),
        ("android.view.View", "Game view", "", true),
    ] {
        let drawn = format!(r#"<node class="{class}" content-desc="{label}" bounds="[0,40][108,240]"/>"#);
        let root = format!(r#"<node package="a.b" bounds="[0,0][108,240]">{others}{drawn}</node>"#);
        phone.model().show_xml(&format!("<hierarchy>{root}</hierarchy>"));
        let first = mcp.ok("adb_ui_dump", json!({"fresh": true}));
        let dumps = phone.count("uiautomator dump");
        mcp.ok("adb_ui_dump", json!({}));
        assert!(!is_incomplete || phone.count("uiautomator dump") > dumps, "{class}");
        let tapped = mcp.ok("adb_input", json!({"type": "tap", "args": "50 100"}));
        assert_has!(tapped, "No change");
        for answer in [first, tapped, mcp.call("adb_tap_element", json!({"text": "Play"})).text] {
            assert_eq!(answer.contains("only in a screenshot"), is_incomplete, "{class}: {answer}");
        }
    }
}

#[test]
fn a_tree_past_32_mib_is_refused() {
    let (mut mcp, phone, _host) = start();
    show(&phone, &" ".repeat(32 * MIB));
    assert_has!(mcp.fails("adb_ui_dump", json!({}), "LIMIT_REACHED"), "32 MiB");
}
