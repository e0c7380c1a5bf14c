//! What adbd offers: commands, file transfer and installs. Each is a method of [`Device`](crate::Device).

mod console;
mod daemon;
mod forward;
pub(crate) mod install;
pub(crate) mod reverse;
pub(crate) mod shell;
pub(crate) mod sync;

pub use self::{
    daemon::RebootTarget,
    forward::Mapping,
    shell::{Command, Event, Output, Process, Shell, Stdin},
    sync::{Compression, Progress, Pull, Push, Transfer},
};
