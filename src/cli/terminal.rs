//! This computer's terminal during an interactive shell.

use crossterm::terminal;

use crate::{Error, Result};

/// Keys go to the device as they are typed, until this is dropped.
pub(super) struct RawMode;

impl RawMode {
    pub fn enter() -> Result<Self> {
        terminal::enable_raw_mode().map(|()| Self).map_err(|error| Error::local("the terminal".as_ref(), error))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        drop(terminal::disable_raw_mode());
    }
}

/// Whether this is a background job, which reading the terminal would stop.
pub(super) fn is_in_background() -> bool {
    #[cfg(unix)]
    return rustix::termios::tcgetpgrp(std::io::stdin()).is_ok_and(|front| front != rustix::process::getpgrp());
    #[cfg(not(unix))]
    false
}

/// The window's size, and each change of it.
pub(super) struct Sizes {
    last: Option<(u16, u16)>,
    #[cfg(unix)]
    changes: tokio::signal::unix::Signal,
}

impl Sizes {
    pub fn watch() -> Self {
        #[cfg(unix)]
        use tokio::signal::unix::{SignalKind, signal};
        Self {
            last: None,
            #[cfg(unix)]
            changes: signal(SignalKind::window_change()).expect("it can be caught"),
        }
    }

    /// Rows and columns. Cancel safe.
    pub async fn next(&mut self) -> (u16, u16) {
        loop {
            let size = terminal::size().ok().map(|(columns, rows)| (rows, columns));
            if let Some(size) = size.filter(|size| self.last.replace(*size) != Some(*size)) {
                return size;
            }
            #[cfg(unix)]
            self.changes.recv().await;
            #[cfg(not(unix))]
            tokio::time::sleep(std::time::Duration::from_millis(250)).await;
        }
    }
}

/// Watches for the way out of a stuck shell, as in ssh: at the start of a line, the escape character and a dot.
#[derive(Clone, Copy)]
pub(super) struct Escape {
    character: Option<u8>,
    at_line_start: bool,
    held: bool,
}

impl Escape {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let character = match text.as_bytes() {
            b"none" => None,
            &[character] => Some(character),
            _ => return Err("give one character, or `none`"),
        };
        Ok(Self { character, at_line_start: true, held: false })
    }

    /// The keys to send on, or `None` if the user is leaving.
    pub fn filter(&mut self, typed: &[u8]) -> Option<Vec<u8>> {
        let mut keys = Vec::new();
        for &key in typed {
            match (std::mem::take(&mut self.held), Some(key) == self.character) {
                (true, _) if key == b'.' => return None,
                (true, false) => keys.extend(self.character.into_iter().chain([key])),
                (false, true) if self.at_line_start => self.held = true,
                _ => keys.push(key),
            }
            self.at_line_start = matches!(key, b'\r' | b'\n');
        }
        Some(keys)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_escape_and_a_dot_at_a_line_start_leave() {
        let mut escape = Escape::parse("~").unwrap();
        assert_eq!(escape.filter(b"~/a ~.\r~~.\r~").unwrap(), b"~/a ~.\r~.\r");
        assert_eq!(escape.filter(b"."), None);
        assert_eq!(Escape::parse("none").unwrap().filter(b"~.").unwrap(), b"~.");
    }
}
