//! The device's log, and the crashes in it.

mod app;
mod binary;
mod buffer;
mod crash;
mod cursor;
mod dropbox;
mod entry;
mod events;
mod filter;
mod follow;
mod mark;
mod position;
mod read;
mod reader;
mod scene;
mod source;
mod text;
mod time;
mod traces;
mod watch;

pub use app::AppFilter;
pub(crate) use app::is_process_of;
pub use binary::take_binary;
pub use buffer::CrashBuffer;
pub use crash::{Crash, CrashKind};
pub use dropbox::DropboxEntry;
pub use entry::{Buffer, Entry, Priority, Record};
pub use filter::{Filter, Needle};
pub use follow::{Follow, Gap, LogEvent, LogStream, Start};
pub use mark::Mark;
pub use position::Position;
pub(crate) use read::Tail;
pub use read::{Excerpt, Query};
pub use reader::{Item, Reader};
pub use text::parse_line;
pub use time::Time;
pub use traces::{TraceKind, Traces};
pub use watch::CrashWatch;

use crate::Device;

/// The log of one device. See [`Device::logs`].
#[derive(Debug, Clone, Copy)]
pub struct Logs<'a> {
    device: &'a Device,
}

impl Device {
    /// Reads the log and finds crashes.
    pub fn logs(&self) -> Logs<'_> {
        Logs { device: self }
    }
}

#[cfg(fuzzing)]
#[doc(hidden)]
pub fn fuzz(mut data: &[u8]) {
    let clock = Time::from_date("1799000000+0100").expect("a date");
    let mut records: Vec<_> = data.split(|&byte| byte == b'\n').filter_map(|line| parse_line(line, clock)).collect();
    records.extend(std::iter::from_fn(|| take_binary(&mut data).ok()?));
    let entries: Vec<_> = records.iter().map(|record| record.to_entry(clock)).collect();
    drop(entries.iter().map(Entry::to_string).chain(Crash::find_all(&entries).iter().map(Crash::to_string)).max());
}
