//! A row for each tool and command, with the library's call that does the same work.

mod apps;
mod commands;
mod computer;
mod connect;
mod devices;
mod diagnosis;
mod files;
mod logs;
mod radio;
mod screen;
mod server;
mod testing;

use crate::prelude::*;

type Rows = fn(&Stage);

/// The last of the logs' rows erases the log, so they come after all others that read it.
pub const ALL: [(&str, Rows); 21] = [
    ("devices", devices::devices),
    ("shell", devices::shell),
    ("apps", apps::apps),
    ("files", files::files),
    ("screen", screen::screen),
    ("input", screen::input),
    ("performance", diagnosis::performance),
    ("settings", devices::settings),
    ("connect", connect::connect),
    ("network", diagnosis::network),
    ("recording", computer::recording),
    ("build", computer::build),
    ("testing", testing::testing),
    ("workflows", testing::workflows),
    ("virtual", computer::machines),
    ("radio", radio::radio),
    ("hardware", radio::hardware),
    ("security", diagnosis::security),
    ("server", server::server),
    ("commands", commands::commands),
    ("logs", logs::logs),
];

const PATIENCE: Duration = Duration::from_secs(30);

fn none() -> Value {
    json!({})
}

fn of(package: &str) -> Value {
    json!({"packageName": package})
}
