//! Typed operations on Android, each with its parser beside it.

mod addresses;
pub mod apps;
mod battery;
mod bugreport;
mod capabilities;
pub mod comparison;
pub mod files;
mod foreground;
mod geometry;
pub(crate) mod indented;
pub mod input;
pub mod logs;
mod memory;
mod names;
mod notifications;
mod processes;
mod properties;
pub(crate) mod quoted;
mod ready;
mod rights;
pub mod screen;
mod self_test;
#[cfg(feature = "sqlite")]
pub mod sqlite;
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
    rights::Actor,
    window::{Window, WindowState},
};
