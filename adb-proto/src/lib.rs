//! ADB's wire protocols, with no sockets and no clock.
//!
//! Everything here is given bytes and the time, and returns bytes and events. Programs that talk
//! to devices want the `adbwire` crate, which drives these types over real links.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

pub mod banner;
pub mod connection;
pub mod handshake;
pub mod key;
pub mod packet;
pub mod pairing;
pub mod shell;
pub mod smart_socket;
pub mod sync;

/// The peer sent something that the protocol does not allow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ProtocolError(pub String);

impl ProtocolError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<ProtocolError> for std::io::Error {
    fn from(error: ProtocolError) -> Self {
        Self::new(std::io::ErrorKind::InvalidData, error)
    }
}

/// The little-endian `u32` at `offset`, which the caller has checked to be in range.
pub(crate) fn u32_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*bytes[offset..].first_chunk().expect("offset is in range"))
}

/// Settings under which property tests are quick and repeat the same cases.
#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
