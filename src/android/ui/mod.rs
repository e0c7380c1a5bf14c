//! Reading the screen's UI tree, and acting on what it shows with the result checked.
//!
//! ```no_run
//! # async fn example(device: adbwire::Device) -> adbwire::Result<()> {
//! use adbwire::android::ui::{Selector, Typing};
//!
//! let ui = device.ui();
//! println!("{}", ui.snapshot().await?);
//! ui.type_text(Typing::text("ada@example.com").into_field(Selector::id("email"))).await?;
//! ui.tap(Selector::text("Sign in")).await?;
//! # Ok(()) }
//! ```

mod accessibility;
mod annotate;
mod batch;
mod change;
mod dpad;
mod dump;
mod fingerprint;
mod focus;
mod look;
mod observe;
mod outline;
mod refs;
mod scroll;
mod selector;
mod snapshot;
mod target;
#[cfg(test)]
mod testing;
mod text;
mod tree;
mod typing;
mod wait;

pub use self::{
    accessibility::{Finding, Rule, SMALLEST_TARGET_DP, Stop, TouchTarget},
    batch::{Action, Batch, Spot},
    change::Change,
    dpad::Direction,
    focus::Focused,
    observe::Observation,
    outline::Role,
    refs::Ref,
    scroll::Scrolled,
    selector::Selector,
    snapshot::Snapshot,
    target::{Tapped, Target},
    tree::Node,
    typing::{ReadBack, Typed, Typing},
    wait::{Patience, Waited},
};
use crate::Device;

/// The screen of one device, as a tree. See [`Device::ui`].
#[derive(Debug, Clone, Copy)]
pub struct Ui<'a> {
    device: &'a Device,
}

impl Device {
    /// Reads what is on the screen, and acts on it by text or ref.
    pub fn ui(&self) -> Ui<'_> {
        Ui { device: self }
    }
}

#[cfg(fuzzing)]
#[doc(hidden)]
pub fn fuzz(text: &str) {
    let mut refs = refs::Refs::default();
    let mut before = None;
    for dump in text.split('\0') {
        let window = super::WindowState::parse(dump);
        let Ok(Some(tree)) = tree::Tree::find(dump) else { continue };
        let snapshot = std::sync::Arc::new(Snapshot::new(tree, window, &mut refs));
        drop(Change::between(before.as_deref(), &snapshot).to_string());
        drop(snapshot.listed().map(|node| snapshot.tap_point(node)).last());
        before = Some(snapshot);
    }
}
