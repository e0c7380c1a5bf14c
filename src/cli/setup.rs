//! `adbwire setup`

use std::{iter::once, process::ExitCode};

use clap::Parser;
use serde_json::json;

use super::{Cli, output::say};
use crate::{Error, Result};

/// Print the configuration that adds this program to an MCP client. It changes nothing
#[derive(clap::Args)]
pub(super) struct Setup {
    client: McpClient,
    /// Flags for `adbwire mcp`, such as `--allow adb_install`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum McpClient {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    /// Any client that takes `mcpServers`
    Json,
}

impl Setup {
    pub fn run(self) -> Result<ExitCode> {
        let arguments: Vec<&str> = once("mcp").chain(self.flags.iter().map(String::as_str)).collect();
        // A client would hide this error in its log.
        if let Err(error) = Cli::try_parse_from(once("adbwire").chain(arguments.iter().copied())) {
            error.exit();
        }
        // Desktop apps do not have the shell's PATH.
        let program = std::env::current_exe().map_err(|error| Error::local("adbwire".as_ref(), error))?;
        let program = dunce::simplified(&program).to_string_lossy();
        let servers = || format!("{:#}", json!({"mcpServers": {"adbwire": {"command": program, "args": arguments}}}));
        let (step, configuration) = match self.client {
            McpClient::ClaudeCode => {
                let command = shlex::try_join(once(&*program).chain(arguments.iter().copied()));
                let command = command.expect("arguments hold no NUL");
                ("Run this:".into(), format!("claude mcp add --scope user adbwire -- {command}"))
            }
            McpClient::ClaudeDesktop => {
                let folder = match std::env::consts::OS {
                    "macos" => "~/Library/Application Support/Claude/",
                    "windows" => r"%APPDATA%\Claude\",
                    _ => "~/.config/Claude/",
                };
                (format!("Merge this into {folder}claude_desktop_config.json, and restart Claude:"), servers())
            }
            // JSON's strings and arrays are TOML's too.
            McpClient::Codex => (
                "Add this to ~/.codex/config.toml:".into(),
                format!("[mcp_servers.adbwire]\ncommand = {}\nargs = {}", json!(program), json!(arguments)),
            ),
            McpClient::Cursor => ("Merge this into ~/.cursor/mcp.json:".into(), servers()),
            McpClient::Vscode => (
                "Merge this into .vscode/mcp.json:".into(),
                format!(
                    "{:#}",
                    json!({"servers": {"adbwire": {"type": "stdio", "command": program, "args": arguments}}})
                ),
            ),
            McpClient::Json => ("Merge this into the client's MCP settings:".into(), servers()),
        };
        eprintln!("{step}");
        say(configuration).map(|()| ExitCode::SUCCESS)
    }
}
