//! Typed operations on Android, each with its parser beside it.

pub mod logs;
mod names;
mod properties;
mod quoted;
pub mod screen;

pub use self::{names::PackageName, properties::Properties};
