//! Command lines for the device's shell. This is the one place where words are quoted.

use std::fmt;

use crate::{Error, Result};

/// Builds a [`Command`] from a program and its arguments, each of which stays one word whatever it holds.
///
/// ```
/// let command = adbwire::command!("ls", "--", "my file; reboot", 7);
/// assert_eq!(command.to_string(), "ls -- 'my file; reboot' 7");
/// ```
#[macro_export]
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {
        $crate::Command::new(&$program)$(.arg(&$argument))*
    };
}

/// A line for the device's shell, built from words that are quoted as they are added.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Command(Vec<u8>);

impl Command {
    /// A program with no arguments yet.
    pub fn new(program: impl fmt::Display) -> Self {
        Self(quote(program.to_string().as_bytes()))
    }

    /// Adds one word.
    pub fn arg(self, word: impl fmt::Display) -> Self {
        self.arg_bytes(word.to_string())
    }

    /// Adds a word for each item.
    pub fn args(self, words: impl IntoIterator<Item: fmt::Display>) -> Self {
        words.into_iter().fold(self, Self::arg)
    }

    /// Adds a word that need not be UTF-8, as file names need not.
    pub fn arg_bytes(self, word: impl AsRef<[u8]>) -> Self {
        self.join(" ", &quote(word.as_ref()))
    }

    /// Runs `next` afterwards, whatever happened.
    pub fn then(self, next: Self) -> Self {
        self.join("; ", &next.0)
    }

    /// Runs `next` if this succeeded.
    pub fn and(self, next: Self) -> Self {
        self.join(" && ", &next.0)
    }

    /// Shell text, unquoted. Being static, it cannot come from a caller or a device.
    pub(crate) fn script(text: &'static str) -> Self {
        Self(text.into())
    }

    /// Adds shell syntax, such as `>`, `2>/dev/null` or `| gzip`.
    pub(crate) fn syntax(self, text: &'static str) -> Self {
        self.join(" ", text.as_bytes())
    }

    /// Adds an operator, such as `&` or `||`, and another command.
    pub(crate) fn with(self, operator: &'static str, next: Self) -> Self {
        self.syntax(operator).join(" ", &next.0)
    }

    /// The first word after any `umask`, which names the command in errors without giving its arguments away.
    pub(crate) fn program(&self) -> String {
        let word = |at| self.0.split(|&byte| byte == b' ').nth(at);
        String::from_utf8_lossy(word(if self.0.starts_with(b"umask ") { 2 } else { 0 }).unwrap_or_default()).into()
    }

    pub(crate) fn text(&self) -> Result<&[u8]> {
        without_nul(&self.0)
    }

    fn join(mut self, separator: &str, text: &[u8]) -> Self {
        self.0.extend_from_slice(separator.as_bytes());
        self.0.extend_from_slice(text);
        self
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

/// A NUL cannot be quoted. It is kept, so that running the command is refused.
fn quote(word: &[u8]) -> Vec<u8> {
    shlex::bytes::Quoter::new().allow_nul(true).quote(word).expect("only NUL fails").into()
}

pub(crate) fn without_nul(text: &[u8]) -> Result<&[u8]> {
    if text.contains(&0) { Err(Error::invalid("text for the device cannot hold a NUL character")) } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_nul_is_refused_and_not_cut_off() {
        assert!(command!("rm", "/sdcard\0/file").text().is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_word_stays_one_word(words in prop::collection::vec("[ -~\n\té]*", 0..5)) {
            let line = Command::new("x").args(&words).to_string();
            prop_assert_eq!(&shlex::split(&line).unwrap()[1..], words);
        }
    }
}
