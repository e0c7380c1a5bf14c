//! Typed operations on Android, each with its parser beside it.

pub mod apps;
mod geometry;
pub mod input;
pub mod logs;
mod names;
mod processes;
mod properties;
mod quoted;
pub mod screen;
pub mod ui;
mod window;

pub use self::{
    geometry::{Bounds, Point},
    names::PackageName,
    properties::Properties,
    window::{Window, WindowState},
};
