//! What is kept on disk, in a data folder that only the user can enter.

mod addresses;
mod apk_archive;
mod ledger;
pub(crate) mod results;
mod screenshots;
mod shelf;

use std::path::{Path, PathBuf};

pub(crate) use self::apk_archive::{hash_of_hashes, is_companion};
pub use self::{
    apk_archive::ApkArchive,
    ledger::{History, Ledger, Operation},
    screenshots::{ScreenshotBaseline, ScreenshotBaselines},
    shelf::{Listing, Record, Saved, Shelf},
};
use crate::{Client, Error, Result, files};

/// The data folder. See [`Client::store`].
#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

impl Client {
    /// What this client keeps on disk.
    pub fn store(&self) -> Store {
        Store::at(self.data_dir())
    }
}

impl Store {
    /// The store in `root`, which is made when first written to.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Where it is.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// One of its folders, made if it is missing.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.root.join(name);
        files::create_private_folder(&folder).map_err(|error| Error::local(&folder, error))?;
        Ok(folder)
    }

    /// The records of one kind.
    pub fn shelf<T: Record>(&self) -> Shelf<T> {
        Shelf::new(self.root.join(T::FOLDER))
    }
}

/// A name as one path component that is safe on every system.
pub(crate) fn safe_name(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let mut name: String = name.trim().chars().map(safe).collect();
    name.truncate(name.floor_char_boundary(120));
    let stem = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let reserved = ["", "CON", "PRN", "AUX", "NUL", "COM", "LPT"];
    let is_reserved = stem.len() <= 4 && reserved.contains(&stem.trim_end_matches(|c: char| c.is_ascii_digit()));
    if is_reserved && !stem.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

/// A name that sorts by time and that no other process will choose: `label-20270104-111350-3fa9c1`.
pub(crate) fn unique_name(label: &str) -> String {
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    format!("{}-{time}-{:06x}", safe_name(label), crate::random() >> 40)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_visible_component() {
        let names = ["../../etc", ".env", "", "nul.png", "COM1", "Grüße 1", "a\\b:c", "12", "console"];
        let safe = ["_.._.._etc", "_.env", "_", "_nul.png", "_COM1", "Grüße_1", "a_b_c", "12", "console"];
        assert_eq!(names.map(safe_name), safe);
    }
}
