//! See what is on the screen.

mod picture;
mod selector;
mod state;
mod tree;
mod waiting;

pub(super) use self::selector::Criteria;
use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<tree::UiDump>(),
        Entry::of::<picture::Screencap>(),
        Entry::of::<picture::ScreenshotCompressed>(),
        Entry::of::<picture::ScreencapAnnotated>(),
        Entry::of::<tree::UiFind>(),
        Entry::of::<state::ScreenState>(),
        Entry::of::<state::CurrentActivity>(),
        Entry::of::<state::ScreenSize>(),
        Entry::of::<waiting::WaitElement>(),
        Entry::of::<waiting::AssertElement>(),
        Entry::of::<waiting::WaitStable>(),
        Entry::of::<state::Notifications>(),
    ]
}
