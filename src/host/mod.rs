//! Programs on this computer. Each is found, started and ended through [`Program`].

pub(crate) mod emulator;
pub(crate) mod farm;
pub(crate) mod gradle;
pub(crate) mod obs;
pub(crate) mod profiles;
mod program;
pub(crate) mod qemu;
mod running;
pub(crate) mod scrcpy;
mod tree;
pub(crate) mod vega;

use std::path::PathBuf;

pub(crate) use self::{program::Program, running::Running};
use crate::{Code, Error, Result};

/// Where the programs are, and what they may do.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Programs on this computer")]
#[group(id = "programs")]
pub(crate) struct Settings {
    /// The Android emulator [default: the SDK's, then the one on PATH]
    #[arg(long, env = "ADBWIRE_EMULATOR", value_name = "PROGRAM")]
    pub emulator: Option<PathBuf>,

    /// The only AVDs that tools may list, start and stop [default: all]
    #[arg(long, env = "ADBWIRE_ALLOWED_AVDS", value_delimiter = ',', value_name = "NAMES")]
    pub allowed_avds: Vec<String>,

    /// The Vega SDK's command line
    #[arg(long, env = "ADBWIRE_VEGA", default_value = "vega", value_name = "PROGRAM")]
    pub vega: PathBuf,

    #[command(flatten)]
    pub obs: obs::Settings,
}

impl Settings {
    pub fn allows_avd(&self, name: &str) -> bool {
        self.allowed_avds.is_empty() || self.allowed_avds.iter().any(|allowed| allowed == name)
    }

    pub fn ensure_allows_avd(&self, name: &str) -> Result<()> {
        let blocked = || Error::new(Code::PolicyBlocked, format!("the AVD {name:?} is not among --allowed-avds"));
        self.allows_avd(name).then_some(()).ok_or_else(blocked)
    }
}
