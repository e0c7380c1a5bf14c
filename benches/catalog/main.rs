//! Times every tool and command through MCP, the command line and the library, at two sizes. See docs/performance.md.
//!
//! `cargo bench --bench catalog -- [usual | large] [PART OF A NAME]...`

#[path = "../../tests/interop/apart.rs"]
#[allow(dead_code, reason = "the interop tests use the rest")]
mod apart;
#[path = "../../tests/interop/on_disk.rs"]
mod on_disk;
#[path = "../../tests/interop/peers.rs"]
mod peers;
#[path = "../../tests/support/mod.rs"]
mod support;

mod row;
mod rows;
mod stage;
mod table;

use std::{env, process::ExitCode};

use self::stage::{Size, Stage};

/// What most files need.
mod prelude {
    pub use std::{fs, time::Duration};

    pub use serde_json::{Value, json};
    pub use simulated_phone::{NOTES, Phone, Rig};

    pub use crate::{
        assert_has,
        on_disk::*,
        peers::*,
        stage::{Size, Stage},
        support::*,
    };
}

fn main() -> ExitCode {
    // Some tools scan, and some look for emulators.
    if env::var_os(apart::INSIDE).is_none() {
        let mut again = apart::namespace();
        again.env(apart::INSIDE, "1").arg(env::current_exe().unwrap()).args(env::args().skip(1));
        return if again.status().unwrap().success() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    let (sizes, names): (Vec<_>, Vec<_>) =
        env::args().skip(1).filter(|word| word != "--bench").partition(|word| word == "usual" || word == "large");
    let mut is_sound = true;
    for (name, size) in [("usual", Size::Usual), ("large", Size::Large)] {
        if sizes.is_empty() || sizes.iter().any(|it| it == name) {
            let stage = Stage::new(size, table::Table::begin(name, names.clone()));
            for (toolset, rows) in rows::ALL {
                stage.table.enter(toolset);
                rows(&stage);
            }
            is_sound &= stage.table.end(&stage.host);
        }
    }
    if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
