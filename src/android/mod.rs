//! Typed operations on Android, each with its parser beside it.

pub mod logs;
mod quoted;
