//! Drive Android devices without the adb program.
#![deny(missing_docs)]
// Some private helpers serve only the program.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod adb_server;
pub mod android;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod discovery;
mod error;
mod files;
#[cfg(feature = "cli")]
mod host;
#[cfg(feature = "cli")]
mod http;
#[cfg(feature = "cli")]
mod mcp;
mod quoted;
mod secrets;
mod services;
mod shell_words;
pub mod store;
mod support;
#[cfg(feature = "cli")]
mod tools;
mod transport;

pub use adb_proto::smart_socket::{State, Target};

pub(crate) use self::support::*;
pub use self::{
    adb_server::AdbServer,
    discovery::*,
    error::{Code, Error, Result, Unread},
    services::*,
    transport::{Device, HostSocket, Stream, tcp::Address},
};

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

/// The real captures in one folder of the corpus that `ADBWIRE_CORPUS` names, by file name.
#[cfg(test)]
pub(crate) fn corpus(kind: &str) -> std::collections::BTreeMap<String, Vec<u8>> {
    let folder = std::env::var_os("ADBWIRE_CORPUS").map(|root| std::path::Path::new(&root).join(kind));
    let files = folder.into_iter().flat_map(|folder| folder.read_dir().unwrap()).map(Result::unwrap);
    files.map(|file| (file.file_name().into_string().unwrap(), std::fs::read(file.path()).unwrap())).collect()
}

/// The corpus's model-labelled values for one of its files, by field.
#[cfg(test)]
pub(crate) fn expected(kind: &str, file: &str) -> std::collections::BTreeMap<String, String> {
    let table = std::path::Path::new(&std::env::var_os("ADBWIRE_CORPUS").unwrap()).join("EXPECTED.tsv");
    let (table, prefix) = (std::fs::read_to_string(table).unwrap(), format!("{kind}/{file}\t"));
    let rows = table.lines().filter_map(|row| row.strip_prefix(&prefix)?.split_once('\t'));
    rows.map(|(field, value)| (field.into(), value.into())).collect()
}
