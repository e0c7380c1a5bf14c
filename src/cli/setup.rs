//! `adbwire setup`

use std::{iter::once, process::ExitCode};

use clap::{CommandFactory, Parser, ValueEnum};
use serde_json::json;

use super::{Cli, Command, output::say};
use crate::{Error, Result, tools::Toolbox};

/// Print the configuration that adds this program to an MCP client. It changes nothing
#[derive(clap::Args)]
pub(super) struct Setup {
    client: McpClient,
    /// Flags for `adbwire mcp`, such as `--allow adb_install`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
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
        let arguments = server_arguments()?;
        // A client would hide these errors in its log.
        let Cli { options, command } = Cli::parse_from(once("adbwire").chain(arguments.iter().map(String::as_str)));
        if let Command::Mcp(mcp) = command {
            Toolbox::new(options.client(false)?, mcp.settings)?;
        }
        // Desktop apps do not have the shell's PATH.
        let program = std::env::current_exe().map_err(|error| Error::local("adbwire".as_ref(), error))?;
        let program = dunce::simplified(&program).to_string_lossy();
        let servers = || format!("{:#}", json!({"mcpServers": {"adbwire": {"command": program, "args": arguments}}}));
        let (step, configuration) = match self.client {
            McpClient::ClaudeCode => {
                let command = shlex::try_join(once(&*program).chain(arguments.iter().map(String::as_str)));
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

/// This command line with `mcp` for `setup CLIENT`. Its paths are made absolute, as clients start servers anywhere.
fn server_arguments() -> Result<Vec<String>> {
    let mut words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let setup = words.iter().position(|word| word == "setup").expect("this is its command");
    words[setup] = "mcp".into();
    let client = words[setup..].iter().position(|word| McpClient::from_str(word, false).is_ok());
    words.remove(setup + client.expect("it is required"));
    words.retain(|word| word != "--");

    let cli = Cli::command();
    let flags = cli.get_arguments().chain(cli.find_subcommand("mcp").into_iter().flat_map(|mcp| mcp.get_arguments()));
    let is_path = |flag: &&clap::Arg| flag.get_value_names().is_some_and(|it| it == ["DIR"] || it == ["FILE"]);
    let path_flags: Vec<_> = flags.filter(is_path).filter_map(|flag| Some(format!("--{}", flag.get_long()?))).collect();
    let absolute = |path: &str| match std::path::absolute(path) {
        Ok(path) => Ok(path.to_string_lossy().into_owned()),
        Err(error) => Err(Error::local(path.as_ref(), error)),
    };
    let befores = once("").chain(words.iter().map(String::as_str));
    let resolve = |(before, word): (&str, &String)| match word.split_once('=') {
        _ if path_flags.iter().any(|it| it == before) => absolute(word),
        Some((flag, path)) if path_flags.iter().any(|it| it == flag) => Ok(format!("{flag}={}", absolute(path)?)),
        _ => Ok(word.clone()),
    };
    befores.zip(&words).map(resolve).collect()
}
