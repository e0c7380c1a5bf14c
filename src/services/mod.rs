//! What adbd offers: commands, file transfer and installs. Each is a method of [`Device`](crate::Device).

pub(crate) mod install;
pub(crate) mod shell;
pub(crate) mod sync;

pub use self::{
    shell::{Command, Event, Output, Process, Shell, Stdin},
    sync::{Compression, Progress, Pull, Push, Transfer},
};
