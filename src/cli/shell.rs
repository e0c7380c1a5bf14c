//! `adbwire shell` and `adbwire exec-out`

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use tokio::io::AsyncReadExt;

use super::{
    interrupted, output,
    terminal::{self, Escape, RawMode},
};
use crate::{Client, Event, Process, Result, Stdin, services::shell::without_nul};

const INPUT_CHUNK: usize = 256 << 10;

/// Run a command on the device, or open a shell there
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(super) struct Shell {
    /// The character that, after Enter and before `.`, leaves the shell; or `none`
    #[arg(short, value_name = "ESCAPE", default_value = "~", value_parser = Escape::parse)]
    escape: Escape,
    /// Do not read standard input
    #[arg(short)]
    no_input: bool,
    /// Use no terminal on the device
    #[arg(short = 'T', overrides_with = "terminal")]
    no_terminal: bool,
    /// Use a terminal on the device if this is one; twice to use one regardless
    #[arg(short, action = clap::ArgAction::Count)]
    terminal: u8,
    /// Mix stderr into stdout, and exit 0
    #[arg(short = 'x')]
    mixed: bool,
    /// Words are joined by spaces, and the device's shell splits them again
    #[arg(trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Shell {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let text = self.command.iter().map(|word| word.as_encoded_bytes()).collect::<Vec<_>>().join(&b' ');
        let at_terminal = io::stdin().is_terminal();
        if self.terminal == 1 && !at_terminal {
            eprintln!("adbwire: no terminal is used on the device, since standard input is not one. -tt forces it");
        }
        let wanted = self.terminal == 1 || text.is_empty() && !self.no_terminal;
        let on_terminal = self.terminal > 1 || wanted && at_terminal;
        let has_input = !self.no_input && !terminal::is_in_background();

        let device = client.only_device().await?;
        let shell = match (on_terminal, has_input) {
            (true, _) => device.shell(text).terminal(&std::env::var("TERM").unwrap_or("dumb".into())),
            (false, true) => device.shell(text).stdin(),
            (false, false) => device.shell(text),
        };
        let mut process = shell.spawn().await?;
        let raw_mode = (on_terminal && at_terminal && has_input).then(RawMode::enter).transpose()?;
        let input = process.take_stdin().filter(|_| has_input);
        let escape = raw_mode.as_ref().map(|_| self.escape);
        tokio::select! {
            // The command's own end says more than a failure to feed it.
            biased;
            status = relay(&mut process, self.mixed) => status,
            left = feed(input, escape) => left.map(|()| ExitCode::SUCCESS),
            // A signal's default action would leave the terminal raw.
            () = interrupted(), if raw_mode.is_some() => Ok(ExitCode::FAILURE),
        }
    }
}

/// Copies a command's output to ours, and returns its exit status.
pub(super) async fn relay(process: &mut Process, mixed: bool) -> Result<ExitCode> {
    while let Some(event) = process.next().await? {
        match event {
            Event::Stderr(data) if !mixed => drop(crate::offload(move || io::stderr().write_all(&data)).await),
            Event::Stdout(data) | Event::Stderr(data) => {
                if !output::send(data).await? {
                    break;
                }
            }
            Event::Exit(status) => return Ok(if mixed { 0 } else { status }.into()),
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Passes our input on and, with `escape`, our window's size. Returns only if the user leaves, or on an error.
async fn feed(stdin: Option<Stdin>, mut escape: Option<Escape>) -> Result<()> {
    let Some(mut stdin) = stdin else { return std::future::pending().await };
    let (mut ours, mut chunk) = (tokio::io::stdin(), vec![0; INPUT_CHUNK]);
    let mut sizes = escape.is_some().then(terminal::Sizes::watch);
    loop {
        tokio::select! {
            // The size must arrive before any key.
            biased;
            Some((rows, columns)) = async { Some(sizes.as_mut()?.next().await) } => stdin.resize(rows, columns).await?,
            read = ours.read(&mut chunk) => match (read, &mut escape) {
                // As in adb, input that cannot be read has ended.
                (Ok(0) | Err(_), _) => break,
                (Ok(count), None) => stdin.write(&chunk[..count]).await?,
                (Ok(count), Some(escape)) => match escape.filter(&chunk[..count]) {
                    Some(keys) => stdin.write(&keys).await?,
                    None => return Ok(()),
                },
            },
        }
    }
    stdin.close().await?;
    std::future::pending().await
}

/// Run a command and copy its output byte for byte, with no exit status
#[derive(clap::Args)]
pub(super) struct ExecOut {
    /// The first word is shell text, and each of the others stays one word
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl ExecOut {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let words = self.command[1..].iter().map(|word| word.as_encoded_bytes());
        let arguments = words.fold(crate::Command::script(""), crate::Command::arg_bytes);
        let service = [b"exec:", without_nul(self.command[0].as_encoded_bytes())?, arguments.text()?].concat();
        let device = client.only_device().await?;
        // Only this service has a controlling terminal and changes no byte, and scripts rely on `/dev/tty`.
        let open = async { device.session().await?.open(&service, 0).await };
        let mut stream = device.within_timeout("starting a command", open).await?;
        while let Some(data) = stream.reader.next().await?
            && output::send(data).await?
        {}
        Ok(ExitCode::SUCCESS)
    }
}
