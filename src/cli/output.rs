//! Writing to the terminal or a pipe.

use std::io::{self, Write};

use crate::{Error, Result};

/// Writes data to stdout. Returns `false` if its reader has gone, which ends a command quietly.
pub(super) fn write(data: &[u8]) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(data).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).map_err(|error| Error::local("stdout".as_ref(), error)),
    }
}

/// As [`write`], on a worker, so that a slow reader does not starve the link.
pub(super) async fn send(data: impl AsRef<[u8]> + Send + 'static) -> Result<bool> {
    crate::offload(move || write(data.as_ref())).await
}

/// Writes a problem to stderr.
pub(super) fn warn(text: impl std::fmt::Display) {
    drop(writeln!(io::stderr(), "adbwire: {}", for_terminal(&text.to_string())));
}

/// Writes lines of text to stdout.
pub(super) fn say(text: impl std::fmt::Display) -> Result<()> {
    write(format!("{}\n", for_terminal(&text.to_string())).as_bytes()).map(drop)
}

/// Text with its lines and tabs, and without anything that would drive a terminal.
pub(super) fn for_terminal(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(crate::printable).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}
