//! The device's log, and the crashes in it.

mod app;
mod binary;
mod crash;
mod entry;
mod filter;
mod text;
mod time;

pub use app::AppFilter;
pub use binary::take_binary;
pub use crash::{Crash, CrashKind};
pub use entry::{Buffer, Entry, Priority, Record};
pub use filter::{Filter, Needle};
pub use text::parse_line;
pub use time::Time;
