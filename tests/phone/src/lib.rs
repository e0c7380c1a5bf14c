//! A small Android that speaks ADB's wire protocol, for adbwire's tests. See README.md.
#![forbid(unsafe_code)]

mod apk;
mod commands;
mod device;
mod faults;
mod fs;
mod model;
mod phone;
mod pipe;
mod process;
#[cfg(unix)]
mod rig;
mod screens;
mod shell;
mod wire;

pub use apk::Apk;
pub use device::Reply;
pub use faults::{DumpFault, Faults};
pub use fs::{Entry, Errno, FileSystem};
pub use model::{
    ActivityInfo, Buffer, Crash, Model, Notification, Package, Picture, Rect, Screen, Session, Tap, Value, View, Window,
};
pub use model::{Outcome, TestCase};
pub use phone::{Builder, Phone};
pub use process::{Exit, Process, Stop};
#[cfg(unix)]
pub use rig::{Auth, Rig, RigBuilder};
pub use screens::{ADB_KEYBOARD, CRASHER, LAUNCHER, NOTES, PASSWORD, TV_APP, USER};
pub use wire::Socket;
