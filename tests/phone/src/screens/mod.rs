//! The apps that come with the device.

mod notes;
mod tv;

use crate::model::LAUNCHER_CATEGORY;
use crate::{Crash, Model, Package, Rect, View, Window};
pub use notes::{NOTES, PASSWORD, USER};
pub use tv::TV_APP;

/// The home screen's package.
pub const LAUNCHER: &str = "com.android.launcher3";
/// An app that dies at launch.
pub const CRASHER: &str = "com.example.crasher";
/// The input method that takes text by broadcast. It is offered once `com.android.adbkeyboard` is installed.
pub const ADB_KEYBOARD: &str = "com.android.adbkeyboard/.AdbIME";
pub(crate) const STOCK_KEYBOARD: &str = "com.android.inputmethod.latin/.LatinIME";

const LAUNCH_TRACE: &str = "\
java.lang.RuntimeException: Unable to start activity ComponentInfo{com.example.crasher/com.example.crasher.MainActivity}: \
java.lang.IllegalStateException: Could not load settings
\tat android.app.ActivityThread.performLaunchActivity(ActivityThread.java:3782)
\tat android.app.ActivityThread.handleLaunchActivity(ActivityThread.java:3922)
\tat android.app.servertransaction.LaunchActivityItem.execute(LaunchActivityItem.java:103)
\tat android.app.servertransaction.TransactionExecutor.executeCallbacks(TransactionExecutor.java:139)
\tat android.app.servertransaction.TransactionExecutor.execute(TransactionExecutor.java:96)
\tat android.app.ActivityThread$H.handleMessage(ActivityThread.java:2443)
\tat android.os.Handler.dispatchMessage(Handler.java:106)
\tat android.os.Looper.loopOnce(Looper.java:205)
\tat android.os.Looper.loop(Looper.java:294)
\tat android.app.ActivityThread.main(ActivityThread.java:8177)
\tat java.lang.reflect.Method.invoke(Native Method)
\tat com.android.internal.os.RuntimeInit$MethodAndArgsCaller.run(RuntimeInit.java:552)
\tat com.android.internal.os.ZygoteInit.main(ZygoteInit.java:971)
Caused by: java.lang.IllegalStateException: Could not load settings
\tat com.example.crasher.Settings.load(Settings.kt:27)
\tat com.example.crasher.MainActivity.onCreate(MainActivity.kt:18)
\tat android.app.Activity.performCreate(Activity.java:8595)
\tat android.app.Instrumentation.callActivityOnCreate(Instrumentation.java:1456)
\tat android.app.ActivityThread.performLaunchActivity(ActivityThread.java:3764)
\t... 12 more
Caused by: java.io.FileNotFoundException: settings.json
\tat android.content.res.AssetManager.nativeOpenAsset(Native Method)
\tat android.content.res.AssetManager.open(AssetManager.java:904)
\tat com.example.crasher.Settings.load(Settings.kt:24)
\t... 16 more";

pub(crate) fn preinstall(model: &mut Model) {
    let mut home = Package { system: true, ..Package::with_launcher(Window::new(LAUNCHER, ".Launcher", launcher)) };
    home.activities[0].category = "android.intent.category.HOME".into();
    model.install(LAUNCHER, home);
    for name in ["android", "com.android.inputmethod.latin", "com.android.shell", "com.android.systemui"] {
        model.install(name, Package { system: true, ..Package::new() });
    }
    let mut browser = Package { system: true, ..plain_app("com.android.browser") };
    browser.activities[0].schemes = vec!["http".into(), "https".into()];
    model.install("com.android.browser", browser);
    model.install(CRASHER, Package { crash_at_launch: Some(Crash::Java(LAUNCH_TRACE.into())), ..plain_app(CRASHER) });
    if model.tv { model.install(TV_APP, tv::package()) } else { model.install(NOTES, notes::package()) }
}

/// An app whose one screen shows its name.
pub(crate) fn plain_app(name: &str) -> Package {
    let title = app_label(name);
    Package::with_launcher(Window::new(name, ".MainActivity", move |model| page(model, &title, [])))
}

fn app_label(package: &str) -> String {
    let mut letters = package.rsplit('.').next().unwrap_or(package).chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The layouts that Android puts around an activity's content.
fn decor(bounds: Rect, content: impl IntoIterator<Item = View>) -> View {
    let content = View::new("FrameLayout", bounds).id("android:id/content").children(content);
    View::new("FrameLayout", bounds).children([View::new("LinearLayout", bounds).children([content])])
}

fn page(model: &Model, title: &str, content: impl IntoIterator<Item = View>) -> View {
    let title = View::label(title, model.bounds().part(4, 6, 60, 12)).id("title");
    decor(model.bounds(), [title].into_iter().chain(content))
}

/// A dialog over an activity. `confirm` runs after it has closed.
fn dialog(
    over: &Window,
    message: String,
    [yes, no]: [&'static str; 2],
    confirm: impl Fn(&mut Model) + Clone + Send + Sync + 'static,
) -> Window {
    let screen = move |model: &Model| {
        let (bounds, confirm) = (model.bounds().part(5, 40, 95, 60), confirm.clone());
        let accept = move |model: &mut Model| {
            model.close();
            confirm(model);
        };
        let views = [
            View::label(&message, bounds.part(2, 10, 98, 50)).id("android:id/message"),
            View::button(no, bounds.part(20, 60, 55, 90), Model::close).id("android:id/button2"),
            View::button(yes, bounds.part(58, 60, 96, 90), accept).id("android:id/button1"),
        ];
        decor(bounds, views)
    };
    Window { dialog: true, ..Window::new(&over.package, &over.class, screen) }
}

pub(crate) fn not_responding(over: &Window, package: &str) -> Window {
    let (name, message) = (package.to_owned(), format!("{} isn't responding", app_label(package)));
    let window = dialog(over, message, ["Close app", "Wait"], move |model| model.force_stop(&name));
    Window { title: Some(format!("Application Not Responding: {package}")), ..window }
}

fn launcher(model: &Model) -> View {
    let category = if model.tv { tv::CATEGORY } else { LAUNCHER_CATEGORY };
    let icons = (0..).zip(model.activities().filter(|it| it.category == category)).map(|(place, activity)| {
        let (package, x, y) = (activity.window.package.clone(), 2 + place % 3 * 32, 20 + place / 3 * 12);
        let label = app_label(&package);
        let icon = View::label(&label, model.bounds().part(x, y, x + 32, y + 10)).description(&label);
        icon.id("icon").key(&package).on_click(move |model| model.launch(&package))
    });
    decor(model.bounds(), [View::new("android.view.ViewGroup", model.bounds()).id("workspace").children(icons)])
}
