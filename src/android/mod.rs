//! Typed operations on Android, each with its parser beside it.

pub mod apps;
mod foreground;
mod geometry;
pub mod input;
pub mod logs;
mod names;
mod notifications;
mod processes;
mod properties;
mod quoted;
mod ready;
pub mod screen;
pub mod testing;
pub mod ui;
mod window;

pub use self::{
    foreground::{Foreground, ScreenSize},
    geometry::{Bounds, Point},
    names::PackageName,
    notifications::Notification,
    properties::Properties,
    window::{Window, WindowState},
};
