//! Copies of installed APK sets, named by their hash. A build overwrites its APK, so its path is no way back.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use sha2::{Digest, Sha256};

use super::Store;
use crate::{Code, Error, Result, files};

const MOST_SETS: usize = 50;
const MOST_BYTES: u64 = 2 << 30;
/// Whatever their size: the version that is installed, and the one before it.
const FEWEST_SETS: usize = 2;
/// Files that may be installed beside APKs, and have no manifest.
const COMPANIONS: [&str; 4] = ["dm", "sdm", "fsv_sig", "idsig"];

/// See [`Store::apk_archive`].
#[derive(Debug, Clone)]
pub struct ApkArchive(PathBuf);

impl Store {
    /// The APK sets that can be rolled back to. The oldest go beyond 50 sets or 2 GiB.
    pub fn apk_archive(&self) -> ApkArchive {
        ApkArchive(self.root().join("apk-archive"))
    }
}

impl ApkArchive {
    /// Keeps a copy of the files, and returns their hash: a lone file's SHA-256, or that of the sorted hashes.
    pub async fn add(self, apks: Vec<PathBuf>) -> Result<String> {
        let folder = self.0.clone();
        let add = move || {
            files::create_private_folder(&self.0)?;
            let partial = tempfile::Builder::new().prefix(".").tempdir_in(&self.0)?;
            for (index, apk) in apks.iter().enumerate() {
                let copy =
                    partial.path().join(index.to_string()).with_extension(apk.extension().unwrap_or("apk".as_ref()));
                io::copy(&mut File::open(apk)?, &mut File::create(copy)?)?;
            }
            let hash = hash_of_set(&files_in(partial.path())?)?;
            let set = self.0.join(&hash);
            // The new copy has the later time, and mends one that was damaged.
            drop(fs::remove_dir_all(&set));
            fs::rename(partial.path(), &set).or_else(|error| if set.is_dir() { Ok(()) } else { Err(error) })?;
            self.trim().map(|()| hash)
        };
        crate::offload(add).await.map_err(|error| Error::local(&folder, error))
    }

    /// Whether a set is still kept. If so, it now counts as the newest.
    pub(crate) fn renew(&self, hash: &str) -> bool {
        let set = self.0.join(super::safe_name(hash));
        drop(File::open(&set).and_then(|folder| folder.set_modified(SystemTime::now())));
        set.is_dir()
    }

    /// The files of a set, once their hash has been checked.
    pub async fn get(self, hash: &str) -> Result<Vec<PathBuf>> {
        let (set, hash) = (self.0.join(super::safe_name(hash)), hash.to_owned());
        crate::offload(move || {
            let gone = format!(
                "that version is no longer kept: only the newest {MOST_SETS} are, up to {} GiB",
                MOST_BYTES >> 30
            );
            let apks = files_in(&set).map_err(|_| Error::new(Code::NotFound, gone))?;
            match hash_of_set(&apks).map_err(|error| Error::local(&set, error))? == hash {
                true => Ok(apks),
                false => Err(Error::new(Code::IntegrityFailed, format!("the copy in {} has changed", set.display()))),
            }
        })
        .await
    }

    fn trim(&self) -> io::Result<()> {
        let time = |path: &PathBuf| path.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::now());
        let is_partial =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let (partial, mut sets): (Vec<_>, Vec<_>) = files_in(&self.0)?.into_iter().partition(is_partial);
        let mut doomed: Vec<_> =
            partial.iter().filter(|path| time(path).elapsed().is_ok_and(|age| age.as_secs() > 86_400)).collect();
        sets.sort_by_cached_key(|set| std::cmp::Reverse(time(set)));
        let mut bytes = 0;
        for (newer, set) in sets.iter().enumerate() {
            bytes +=
                files_in(set).iter().flatten().filter_map(|apk| apk.metadata().ok()).map(|it| it.len()).sum::<u64>();
            doomed.extend((newer >= MOST_SETS || newer >= FEWEST_SETS && bytes > MOST_BYTES).then_some(set));
        }
        doomed.into_iter().for_each(|path| drop(fs::remove_dir_all(path)));
        Ok(())
    }
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

pub(crate) fn is_companion(path: &Path) -> bool {
    path.extension().is_some_and(|extension| COMPANIONS.iter().any(|companion| extension == *companion))
}

/// Only the APKs count, since a device lists nothing else of an installed set.
fn hash_of_set(files: &[PathBuf]) -> io::Result<String> {
    let apks = files.iter().filter(|file| !is_companion(file));
    apks.map(|apk| files::sha256(apk)).collect::<io::Result<_>>().map(hash_of_hashes)
}

/// The name of the set whose APKs have these SHA-256 hashes.
pub(crate) fn hash_of_hashes(mut hashes: Vec<String>) -> String {
    hashes.sort();
    if hashes.len() == 1 { hashes.remove(0) } else { crate::hex(&Sha256::digest(hashes.concat())) }
}
