//! What the operator decides at start-up. No argument of a tool can change it.

use std::path::PathBuf;

use clap::builder::{BoolishValueParser, RangedU64ValueParser};

use super::download::HttpsUrl;
use crate::android::HostName;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Tools")]
pub(crate) struct Settings {
    /// `core` (lists 20 tools and reaches the rest through adb_call), `all`, `inspect`, or toolset names
    #[arg(long, env = "ADBWIRE_TOOLSETS", value_delimiter = ',', default_value = "core", value_name = "NAMES")]
    pub toolsets: Vec<String>,

    /// Refuse every call that would change something
    #[arg(long, env = "ADBWIRE_READ_ONLY", value_parser = BoolishValueParser::new())]
    pub read_only: bool,

    /// Run these tools, or `all`, without asking for approval
    #[arg(long, env = "ADBWIRE_ALLOW", value_delimiter = ',', value_name = "TOOLS")]
    pub allow: Vec<String>,

    /// Take these tools away
    #[arg(long, env = "ADBWIRE_DENY", value_delimiter = ',', value_name = "TOOLS")]
    pub deny: Vec<String>,

    /// Refuse shell text that holds any of these. It prevents accidents and is not a boundary
    #[arg(long, env = "ADBWIRE_BLOCKED_COMMANDS", value_delimiter = ',', value_name = "TEXTS")]
    pub blocked_commands: Vec<String>,

    /// Run only shell commands that begin with one of these
    #[arg(long, env = "ADBWIRE_ALLOWED_COMMANDS", value_delimiter = ',', value_name = "COMMANDS")]
    pub allowed_commands: Vec<String>,

    /// Calls a minute
    #[arg(long, env = "ADBWIRE_RATE_LIMIT", value_parser = at_least(1), value_name = "N")]
    pub rate_limit: Option<usize>,

    /// Add `structuredContent` to results. Some clients then hide the text from the model
    #[arg(long, env = "ADBWIRE_STRUCTURED", value_parser = BoolishValueParser::new())]
    pub structured: bool,

    /// Characters in one answer. The rest is kept as a result handle
    #[arg(long, env = "ADBWIRE_MAX_OUTPUT", default_value_t = 10_000, value_parser = at_least(500), value_name = "N")]
    pub max_output: usize,

    /// Anchors relative paths, and tools may use the files in it [default: the working directory, unless it is the home folder or above]
    #[arg(long, env = "ADBWIRE_PROJECT_ROOT", value_name = "DIR")]
    pub project_root: Option<PathBuf>,

    /// Another folder whose files tools may use. Repeatable
    #[arg(long = "root", env = "ADBWIRE_ROOT", value_name = "DIR")]
    pub roots: Vec<PathBuf>,

    /// The file of build profiles [default: adb-mcp.config.json]
    #[arg(long, env = "ADBWIRE_BUILD_CONFIG", value_name = "FILE")]
    pub build_config: Option<PathBuf>,

    /// The manifest that plugins are installed from
    #[arg(long, env = "ADBWIRE_PLUGIN_REGISTRY", value_name = "URL")]
    pub plugin_registry: Option<HttpsUrl>,

    /// The manifest that shared workflows are installed from
    #[arg(long, env = "ADBWIRE_WORKFLOW_REGISTRY", value_name = "URL")]
    pub workflow_registry: Option<HttpsUrl>,

    /// What a device pings to show that its network works [default: none; Android's own verdict is used]
    #[arg(long, env = "ADBWIRE_PING_TARGET", value_name = "HOST")]
    pub ping_target: Option<HostName>,

    /// More device nodes that AT commands may be written to
    #[arg(long, env = "ADBWIRE_MODEM_PORTS", value_delimiter = ',', value_name = "PATHS")]
    pub modem_ports: Vec<String>,

    /// Pixels on the long side of an inline screenshot
    #[arg(long, env = "ADBWIRE_SCREENSHOT_MAX_SIZE", default_value_t = 1280, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(320..=4096))]
    pub screenshot_max_size: u32,

    /// Bytes of an inline screenshot
    #[arg(long, env = "ADBWIRE_SCREENSHOT_MAX_BYTES", default_value_t = 500_000, value_name = "N")]
    #[arg(value_parser = at_least(10_000))]
    pub screenshot_max_bytes: usize,

    #[command(flatten)]
    pub programs: crate::host::Settings,
}

impl Settings {
    /// Whether any setting takes something away, which sharing devices with other programs would get round.
    pub fn restricts(&self) -> bool {
        let lists = [&self.deny, &self.blocked_commands, &self.allowed_commands, &self.programs.allowed_avds];
        self.read_only
            || self.rate_limit.is_some()
            || lists.iter().any(|list| !list.is_empty())
            || !self.toolsets.iter().any(|name| name == "core" || name == "all")
    }

    /// Whether a tool has standing approval.
    pub fn allows(&self, tool: &str) -> bool {
        self.allow.iter().any(|name| name == tool || name == "all")
    }

    /// Drops the blanks that `a, b` and an empty variable leave in lists.
    pub(super) fn tidy(&mut self) {
        let Self { toolsets, allow, deny, blocked_commands, allowed_commands, modem_ports, programs, .. } = self;
        for list in [toolsets, allow, deny, blocked_commands, allowed_commands, modem_ports, &mut programs.allowed_avds]
        {
            *list = list.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect();
        }
    }
}

fn at_least(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..)
}
