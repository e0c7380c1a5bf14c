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
