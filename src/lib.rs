//! Drive Android devices without the adb program.
#![deny(missing_docs)]

pub mod android;
mod error;

pub use error::{Code, Error, Result};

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
