//! The toolsets `screen` and `input`. Each action starts from a screen that has been read, and is observed.

use adbwire::android::{
    Point,
    input::Pinch,
    screen::ImageFormat,
    ui::{Action, Direction, Selector, Spot, Typing},
};
use simulated_phone::TV_APP;

use super::*;

pub fn screen(stage: &Stage) {
    stage.show_login();
    let (device, ui, screen) = (&stage.device, stage.device.ui(), stage.device.screen());
    let (button, sign_in) = (Selector::text("Sign in"), json!({"text": "Sign in"}));
    stage.tool("adb_ui_dump", json!({"fresh": true})).library(async || Ok(ui.dump().await?.to_string()));
    stage.tool("adb_ui_dump, again", none()).library(async || Ok(ui.snapshot().await?.to_string()));
    stage
        .tool("adb_screencap", none())
        .library(async || Ok(screen.capture().await?.encode_within(ImageFormat::Jpeg, 1280, 500_000)));
    stage.tool("adb_screencap, saved", json!({"inline": false})).library(async || Ok(screen.capture().await?.to_png()));
    stage
        .tool("adb_screenshot_compressed", none())
        .library(async || Ok(screen.capture().await?.scale(0.5).to_jpeg(50)));
    stage.tool("adb_screencap_annotated", none()).library(async || {
        let snapshot = ui.snapshot().await?;
        Ok(snapshot.annotate(&screen.capture().await?, snapshot.listed().filter(|it| it.is_control()))?.to_png())
    });
    stage
        .tool("adb_ui_find", json!({"text": "Item"}))
        .library(async || Ok(ui.snapshot().await?.find_all(&Selector::text("Item")).len()));
    stage
        .tool("adb_screen_state", none())
        .library(async || tokio::try_join!(ui.snapshot(), device.foreground(), device.screen_size(), device.battery()));
    stage.tool("adb_current_activity", none()).library(async || device.foreground().await);
    stage.tool("adb_screen_size", none()).library(async || device.screen_size().await);
    stage.tool("adb_wait_element", sign_in.clone()).library(async || ui.wait_for(&button, PATIENCE).await);
    stage.tool("adb_assert_element", sign_in).library(async || ui.assert(&button, true).await);
    stage.tool("adb_wait_stable", none()).library(async || ui.wait_until_stable(2, PATIENCE).await);
    stage.tool("adb_notifications", none()).library(async || device.notifications().await);
}

pub fn input(stage: &Stage) {
    let ui = stage.device.ui();
    let looked = |mcp: &mut Mcp| {
        stage.show_login();
        mcp.ok("adb_ui_dump", none())
    };
    let look = async || ui.snapshot().await;
    stage
        .tool("adb_tap_element", json!({"text": "Sign in"}))
        .before(looked)
        .library_from(look, async |seen| ui.observe(Some(&seen), ui.tap(Selector::text("Sign in"))).await);
    let text = "a".repeat(stage.size.of(20));
    stage
        .tool("adb_input_text", json!({"text": text}))
        .before(|mcp| (looked(mcp), mcp.ok("adb_tap_element", json!({"resourceId": "username"}))))
        .library_from(look, async |seen| ui.observe(Some(&seen), ui.type_text(Typing::text(&text))).await);

    let (x, y) = stage.rig.phone().model().bounds().part(6, 72, 94, 78).centre();
    let (at, above, ms) = (Point::from((x, y)), Point::from((x, y / 2)), Duration::from_millis);
    let path = |ms| json!({"x1": x, "y1": y, "x2": x, "y2": y / 2, "durationMs": ms});
    let pinch = json!({"cx": x, "cy": y, "startRadius": 50, "endRadius": 200});
    for (tool, arguments, action) in [
        ("adb_input", json!({"type": "tap", "args": format!("{x} {y}")}), Action::Tap(Spot::At(at))),
        ("adb_input_long_press", json!({"x": x, "y": y, "durationMs": 300}), Action::LongPress(Spot::At(at), ms(300))),
        ("adb_input_double_tap", json!({"x": x, "y": y}), Action::DoubleTap(Spot::At(at), ms(80))),
        ("adb_input_drag", path(100), Action::Drag(at, above, ms(100))),
        ("adb_input_fling", path(50), Action::Swipe(at, above, ms(50))),
        ("adb_input_pinch", pinch, Action::Pinch(Pinch::new(at, 50, 200))),
    ] {
        stage
            .tool(tool, arguments)
            .before(looked)
            .library_from(look, async |seen| ui.observe(Some(&seen), ui.perform(&action)).await);
    }
    let steps = vec![(Action::Tap(Spot::At(at)), Duration::ZERO); stage.size.of(5)];
    let actions = vec![json!({"type": "tap", "args": format!("{x} {y}")}); steps.len()];
    stage
        .tool("adb_batch_actions", json!({"actions": actions, "delayMs": 0}))
        .before(looked)
        .library_from(look, async |seen| ui.observe(Some(&seen), ui.perform_all(&steps, true)).await);
    stage
        .tool("adb_scroll_until", json!({"text": "Note 20"}))
        .before(|mcp| (stage.show_login(), mcp.ok("adb_open_url", json!({"url": "notes://all"}))))
        .library_from(look, async |seen| {
            ui.observe(Some(&seen), ui.scroll_to(&Selector::text("Note 20"), Direction::Down, 10)).await
        });
    stage.tool("adb_clipboard", json!({"action": "read"})).library(async || stage.device.input().clipboard().await);

    let tv = Phone::builder().tv().start();
    tv.model().dump_time = Duration::ZERO;
    stage
        .tool("adb_focus_element", json!({"text": "Nature", "device": tv.serial()}))
        .once(|mcp| mcp.ok("adb_connect", json!({"host": tv.serial()})))
        .before(|_| {
            let mut model = tv.model();
            model.force_stop(TV_APP);
            model.launch(TV_APP);
        })
        .library(async || {
            let tv = stage.client.device(&tv.serial()).await?;
            tv.ui().observe(None, tv.ui().focus(Selector::text("Nature"), 30)).await
        });
    stage.host.run(&["disconnect", &tv.serial()]);
    stage.show_login();
}
