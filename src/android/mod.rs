//! Typed operations on Android, each with its parser beside it.

mod addresses;
pub mod apps;
mod battery;
mod bugreport;
mod capabilities;
pub mod comparison;
pub(crate) mod dumpsys;
mod features;
pub mod files;
mod foreground;
mod geometry;
pub mod hardware;
pub mod health;
mod identity;
pub(crate) mod indented;
pub mod input;
pub mod logs;
pub(crate) mod names;
pub mod network;
mod notifications;
pub mod performance;
mod processes;
mod properties;
pub mod radio;
mod readiness;
mod ready;
mod recording;
mod rights;
pub mod screen;
mod self_test;
pub mod selinux;
pub mod settings;
#[cfg(feature = "sqlite")]
pub mod sqlite;
pub(crate) mod sysfs;
pub mod testing;
pub mod ui;
pub mod vega;
mod waiting;
mod window;

pub(crate) use self::names::split_words;
pub use self::{
    addresses::InterfaceAddress,
    battery::Battery,
    capabilities::{Capabilities, Platform},
    foreground::{Foreground, ScreenSize},
    geometry::{Bounds, Point},
    identity::{Description, Identity},
    names::PackageName,
    notifications::Notification,
    processes::ProcessInfo,
    properties::Properties,
    readiness::{HostName, Readiness, ReadinessCheck},
    recording::{Recording, Video},
    rights::Actor,
    waiting::{Condition, Waited},
    window::{Window, WindowState},
};
