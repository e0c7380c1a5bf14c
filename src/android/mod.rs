//! Typed operations on Android, each with its parser beside it.

mod addresses;
pub mod apps;
mod battery;
mod bugreport;
mod capabilities;
mod foreground;
mod geometry;
pub mod input;
pub mod logs;
mod memory;
mod names;
mod notifications;
mod processes;
mod properties;
pub(crate) mod quoted;
mod ready;
pub mod screen;
mod self_test;
pub mod testing;
pub mod ui;
mod window;

pub use self::{
    addresses::InterfaceAddress,
    capabilities::{Capabilities, Platform},
    foreground::{Foreground, ScreenSize},
    geometry::{Bounds, Point},
    memory::Memory,
    names::PackageName,
    notifications::Notification,
    properties::Properties,
    window::{Window, WindowState},
};
