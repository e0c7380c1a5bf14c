//! Finds where a command ended, and how, in a stream that carries no exit status.

use bytes::{Bytes, BytesMut};

/// A random line that the shell prints after a command, followed by its status.
#[derive(Debug, Clone)]
pub(super) struct Marker {
    text: String,
    held: BytesMut,
}

impl Marker {
    pub fn new() -> Self {
        Self { text: format!("@{:016x}:", crate::random()), held: BytesMut::new() }
    }

    /// The command that prints it. Quotes split the text, so that `ps` and `set -x` cannot show it whole.
    pub fn echo(&self) -> String {
        format!("echo \"@\"{}$?", &self.text[1..])
    }

    /// Takes more output. Returns what certainly belongs to the command, and its status once it has ended.
    pub fn scan(&mut self, data: &[u8]) -> (Bytes, Option<u8>) {
        self.held.extend_from_slice(data);
        let marker = self.text.as_bytes();
        let Some(start) = memchr::memmem::find(&self.held, marker) else {
            let partial = (1..marker.len()).rev().find(|&len| self.held.ends_with(&marker[..len])).unwrap_or(0);
            return (self.held.split_to(self.held.len() - partial).freeze(), None);
        };
        let output = self.held.split_to(start).freeze();
        let status = memchr::memchr(b'\n', &self.held).map(|end| {
            String::from_utf8_lossy(&self.held.split()[marker.len()..end]).trim().parse().unwrap_or(u8::MAX)
        });
        (output, status)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn output_and_status_survive_any_fragmentation(output in "[@0-9a\n]*", status: u8, piece in 1usize..40) {
            let mut marker = Marker::new();
            let wire = format!("{output}{}{status}\r\n", marker.text);
            let (data, statuses): (Vec<_>, Vec<_>) = wire.as_bytes().chunks(piece).map(|p| marker.scan(p)).unzip();
            prop_assert_eq!(data.concat(), output.as_bytes());
            prop_assert_eq!(statuses.into_iter().flatten().collect::<Vec<_>>(), [status]);
        }
    }
}
