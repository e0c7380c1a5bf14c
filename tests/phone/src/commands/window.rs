//! `dumpsys window`.

use crate::model::{NAVIGATION_BAR, STATUS_BAR};
use crate::{Model, Rect, Stop, Window};

pub(super) fn dump(model: &Model, arguments: &[&str]) -> Result<String, Stop> {
    Ok(match arguments {
        [] => [policy(model), displays(model), windows(model)].join("\n"),
        ["policy"] => policy(model),
        ["displays"] => displays(model),
        ["windows"] => windows(model),
        ["InputMethod"] => keyboard(model),
        _ => return Err(Stop::Unknown),
    })
}

pub(super) fn activity_record(window: &Window) -> String {
    format!("ActivityRecord{{5e1f0c7 u0 {} t12}}", window.component())
}

fn title(window: &Window) -> String {
    window.title.clone().unwrap_or_else(|| format!("{}/{}", window.package, window.class))
}

/// The number that tells windows of one title apart.
fn identity(depth: usize) -> String {
    format!("{:x}", 0x7a3_c100 + depth)
}

fn focus(model: &Model) -> String {
    let current = match model.locked {
        _ if !model.awake => "null".into(),
        true => format!("Window{{3b8d2f4 u0 {}}}", if model.api >= 30 { "NotificationShade" } else { "StatusBar" }),
        false => format!("Window{{{} u0 {}}}", identity(model.windows.len() - 1), title(model.front())),
    };
    let mut app = activity_record(model.front());
    if model.api < 30 {
        app = format!("AppWindowToken{{9d04e6b token=Token{{c2a81f5 {app}}}}}");
    }
    format!("  mCurrentFocus={current}\n  mFocusedApp={app}\n")
}

fn policy(model: &Model) -> String {
    let locked = model.locked;
    let mut text = String::from("WINDOW MANAGER POLICY STATE (dumpsys window policy)\n");
    if model.api < 26 {
        text += &format!("    mShowingLockscreen={locked} mShowingDream=false\n");
    }
    if model.api >= 24 {
        text += &format!(
            "    KeyguardServiceDelegate\n      showing={locked}\n      occluded=false\n      secure=false\n      \
             KeyguardStateMonitor\n        mIsShowing={locked}\n"
        );
    }
    text
}

/// The frames of the status bar and the navigation bar.
fn bars(model: &Model) -> Vec<(&'static str, Rect)> {
    let screen = model.bounds();
    let navigation = Rect { top: screen.bottom - NAVIGATION_BAR, ..screen };
    if model.tv {
        Vec::new()
    } else {
        vec![("StatusBar", Rect { bottom: STATUS_BAR, ..screen }), ("NavigationBar0", navigation)]
    }
}

fn displays(model: &Model) -> String {
    let ((natural_width, natural_height), (width, height)) = (model.physical_size, model.size());
    let density = model.density_override.unwrap_or(model.density());
    let base =
        model.size_override.map(|(width, height)| format!(" base={width}x{height} {density}dpi")).unwrap_or_default();
    let mut text = format!(
        "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)\n  Display: mDisplayId=0\n    \
         init={natural_width}x{natural_height} {}dpi{base} cur={width}x{height} app={width}x{height}\n",
        model.density()
    );
    if model.api >= 29 {
        text += &format!(
            "{}  DisplayRotation\n    mRotation={} mDeferredRotationPauseCount=0\n",
            focus(model),
            model.rotation
        );
    }
    if model.api >= 30 {
        text += "  WindowInsetsStateController\n    InsetsState\n";
        let kinds = if model.api >= 34 {
            ["id=3 type=ime", "id=9e2a0000 type=statusBars", "id=5c410001 type=navigationBars"]
        } else {
            ["type=ITYPE_IME", "type=ITYPE_STATUS_BAR", "type=ITYPE_NAVIGATION_BAR"]
        };
        let frames = [model.keyboard()].into_iter().chain(bars(model).into_iter().map(|(_, frame)| Some(frame)));
        for (kind, frame) in kinds.iter().zip(frames) {
            text +=
                &format!("      InsetsSource {kind} frame={} visible={}\n", frame.unwrap_or_default(), frame.is_some());
        }
    }
    text
}

struct Entry<'a> {
    name: String,
    package: &'a str,
    kind: &'a str,
    frame: Rect,
    visible: bool,
    secure: bool,
    more: String,
}

impl Entry<'_> {
    fn show(&self, index: usize, api: u32) -> String {
        let Self { name, package, kind, frame, visible, secure, more } = self;
        let attributes = match api {
            28.. => format!(
                "{{(0,0)(fillxfill) ty={kind}\n      fl=LAYOUT_IN_SCREEN{} HARDWARE_ACCELERATED}}",
                if *secure { " SECURE" } else { "" }
            ),
            _ => {
                let number = match *kind {
                    "BASE_APPLICATION" => 1,
                    "STATUS_BAR" => 2000,
                    "INPUT_METHOD" => 2011,
                    "NAVIGATION_BAR" => 2019,
                    _ => 2,
                };
                let flags = 0x0100_0100 | u32::from(*secure) << 13;
                format!("WM.LayoutParams{{(0,0)(fillxfill) ty={number} fl=#{flags:x}}}")
            }
        };
        let frames = if api >= 31 {
            format!("Frames: parent={frame} display={frame} frame={frame}")
        } else {
            format!("mFrame={frame}")
        };
        format!(
            "  Window #{index} Window{{{name}}}:\n    mDisplayId=0\n    package={package} appop=NONE\n    mAttrs={attributes}\n    \
             mViewVisibility=0x{} mHaveFrame=true mObscured=false\n{more}    mHasSurface={visible} isReadyForDisplay()={visible}\n    \
             {frames} last={frame}\n    isOnScreen={visible}\n    isVisible={visible}\n",
            if *visible { 0 } else { 8 }
        )
    }
}

/// The keyboard's window fills the screen; its insets and touchable region say where the keys are.
fn keyboard(model: &Model) -> String {
    let frame = Rect { top: STATUS_BAR, ..model.bounds() };
    let Rect { left, top, right, bottom } =
        model.keyboard().unwrap_or(Rect { top: frame.bottom - NAVIGATION_BAR, ..frame });
    let more = format!(
        "    mGivenContentInsets=[0,{0}][0,0] mGivenVisibleInsets=[0,{0}][0,0]\n    touchable region=SkRegion(({left},{top},{right},{bottom}))\n",
        top - frame.top
    );
    let (name, package) = ("4e7b9a1 u0 InputMethod".into(), "com.android.inputmethod.latin");
    Entry { name, package, kind: "INPUT_METHOD", frame, visible: model.keyboard_shown, secure: false, more }
        .show(0, model.api)
}

fn windows(model: &Model) -> String {
    let bars = bars(model).into_iter().map(|(title, frame)| {
        let (name, kind) = (
            format!("{:x} u0 {title}", 0x2c6_d000 + frame.top),
            if frame.top == 0 { "STATUS_BAR" } else { "NAVIGATION_BAR" },
        );
        Entry { name, package: "com.android.systemui", kind, frame, visible: true, secure: false, more: String::new() }
    });
    let apps = model.windows.iter().enumerate().rev().map(|(depth, window)| {
        let visible = model.windows[depth + 1..].iter().all(|above| above.dialog);
        Entry {
            name: format!("{} u0 {}", identity(depth), title(window)),
            package: &window.package,
            kind: if window.dialog { "APPLICATION" } else { "BASE_APPLICATION" },
            frame: if window.dialog { model.tree_of(window).bounds } else { model.bounds() },
            visible,
            secure: visible && model.secure,
            more: String::new(),
        }
    });
    let mut text = format!("WINDOW MANAGER WINDOWS (dumpsys window windows)\n{}", keyboard(model));
    text.extend((1..).zip(bars.chain(apps)).map(|(index, entry)| entry.show(index, model.api)));
    text + &match model.api {
        29.. => "\n  mTopFocusedDisplayId=0\n".into(),
        _ => format!("\n{}  mRotation={} mAltOrientation=false\n", focus(model), model.rotation),
    }
}
