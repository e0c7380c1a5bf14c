//! Saving, finding and listing records of one kind: baselines, snapshots, reports.
//!
//! Each is one JSON file that is written whole and then renamed, so processes need no lock.

use std::{
    fs, io,
    marker::PhantomData,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{safe_name, unique_name};
use crate::{Code, Error, Result, files};

const LARGEST_RECORD: u64 = 64 << 20;

/// Something that is kept on a [`Shelf`].
pub trait Record: Serialize + DeserializeOwned + Send + 'static {
    /// Its folder inside the data folder.
    const FOLDER: &'static str;
    /// The version of its format. Raise it when an older program would misread a new file.
    const VERSION: u32 = 1;
}

/// A record with where and when it came from.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Saved<T> {
    kind: String,
    format_version: u32,
    /// Its file's name without the extension.
    #[serde(skip)]
    pub id: String,
    /// Its file.
    #[serde(skip)]
    pub path: PathBuf,
    /// When it was saved.
    pub time: Timestamp,
    /// The device that it describes.
    pub serial: Option<String>,
    /// The record itself.
    pub content: T,
}

/// Everything on a shelf.
#[derive(Debug)]
pub struct Listing<T> {
    /// The records, oldest first by their recorded time.
    pub records: Vec<Saved<T>>,
    /// Why each file that is not among them could not be read.
    pub damaged: Vec<String>,
}

/// The records of one kind. See [`Store::shelf`](super::Store::shelf).
#[derive(Debug)]
pub struct Shelf<T> {
    folder: PathBuf,
    kind: PhantomData<fn() -> T>,
}

impl<T: Record> Shelf<T> {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, kind: PhantomData }
    }

    /// A shelf of the same kind in a folder inside this one.
    pub fn within(self, name: &str) -> Self {
        Self::new(self.folder.join(safe_name(name)))
    }

    /// Saves a new record, under an id that starts with `label`.
    pub async fn add(&self, label: &str, serial: Option<&str>, content: T) -> Result<Saved<T>> {
        self.put(&unique_name(crate::first_chars(label, 20)), serial, content).await
    }

    /// Saves a record as `id`, replacing any that has it.
    pub async fn put(&self, id: &str, serial: Option<&str>, content: T) -> Result<Saved<T>> {
        let (kind, serial, path) = (T::FOLDER.into(), serial.map(Into::into), self.path_of(id));
        let (id, time, folder) = (safe_name(id), Timestamp::now(), self.folder.clone());
        let saved = Saved { kind, format_version: T::VERSION, id, path, time, serial, content };
        crate::offload(move || {
            files::create_private_folder(&folder).map_err(|error| Error::local(&folder, error))?;
            let text = serde_json::to_vec_pretty(&saved).expect("records are plain data");
            // It could not be read back.
            if text.len() as u64 > LARGEST_RECORD {
                let message = format!("nothing was saved: a record is at most {}", crate::limit_size(LARGEST_RECORD));
                return Err(Error::new(Code::LimitReached, message));
            }
            files::write_durably(&saved.path, &text)?;
            Ok(saved)
        })
        .await
    }

    /// The record with this id, if there is one.
    pub async fn get(&self, id: &str) -> Result<Option<Saved<T>>> {
        match Self::open(self.path_of(id)).await {
            Err(error) if error.code() == Code::LocalFileNotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// The record in a file, wherever that is.
    pub async fn open(path: PathBuf) -> Result<Saved<T>> {
        crate::offload(move || read::<T, T>(&path)).await
    }

    /// Every record.
    pub async fn list(&self) -> Result<Listing<T>> {
        let folder = self.folder.clone();
        crate::offload(move || list::<T, T>(&folder)).await
    }

    /// The newest record of exactly this device that is `wanted`.
    pub async fn newest(&self, serial: &str, wanted: impl Fn(&T) -> bool) -> Result<Option<Saved<T>>> {
        let folder = self.folder.clone();
        let labels = crate::offload(move || list::<T, IgnoredAny>(&folder)).await?.records;
        for label in labels.into_iter().rev().filter(|label| label.serial.as_deref() == Some(serial)) {
            if let Some(saved) = Self::open(label.path).await.ok().filter(|saved| wanted(&saved.content)) {
                return Ok(Some(saved));
            }
        }
        Ok(None)
    }

    /// Removes a record, and says whether there was one.
    pub async fn remove(&self, id: &str) -> Result<bool> {
        let path = self.path_of(id);
        match tokio::fs::remove_file(&path).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(|error| Error::local(&path, error)),
        }
    }

    /// Where the record `id` is or would be.
    pub fn path_of(&self, id: &str) -> PathBuf {
        self.folder.join(safe_name(id) + ".json")
    }
}

fn list<T: Record, Content: DeserializeOwned>(folder: &Path) -> Result<Listing<Content>> {
    let mut listing = Listing { records: Vec::new(), damaged: Vec::new() };
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(listing),
        entries => entries.map_err(|error| Error::local(folder, error))?,
    };
    let paths = entries.flatten().map(|entry| entry.path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        match read::<T, Content>(&path) {
            Ok(saved) => listing.records.push(saved),
            Err(removed_meanwhile) if removed_meanwhile.code() == Code::LocalFileNotFound => {}
            Err(error) => listing.damaged.push(error.message().into()),
        }
    }
    listing.records.sort_by_key(|saved| saved.time);
    Ok(listing)
}

/// A record of the kind `T`. Its `Content` is that, or [`IgnoredAny`] where only the label is needed.
fn read<T: Record, Content: DeserializeOwned>(path: &Path) -> Result<Saved<Content>> {
    let text = files::read_text(path, LARGEST_RECORD)?;
    let damaged = |why: String| Error::new(Code::IntegrityFailed, format!("{}: {why}", path.display()));
    let check = |kind: &str, version: u32| {
        if kind != T::FOLDER {
            return Err(damaged(format!("it belongs in {kind:?}, not {:?}", T::FOLDER)));
        }
        let newer = || damaged(format!("its format, {version}, is newer than this program's"));
        if version > T::VERSION { Err(newer().with_hint("update adbwire")) } else { Ok(()) }
    };
    let saved: Saved<Content> = serde_json::from_str(&text).or_else(|error| {
        // Another kind or version explains it better.
        if let Ok(label) = serde_json::from_str::<Saved<IgnoredAny>>(&text) {
            check(&label.kind, label.format_version)?;
        }
        Err(damaged(format!("not one of our {} files: {error}", T::FOLDER)))
    })?;
    check(&saved.kind, saved.format_version)?;
    Ok(Saved { id: path.file_stem().unwrap_or_default().to_string_lossy().into(), path: path.into(), ..saved })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    impl Record for u8 {
        const FOLDER: &'static str = "numbers";
    }

    #[tokio::test]
    async fn the_newest_is_decided_by_time_and_exact_serial() {
        let root = tempfile::tempdir().unwrap();
        let shelf = Store::at(root.path()).shelf::<u8>();
        for (id, serial, number) in [("z", "phone", 1), ("a", "phone", 2), ("b", "phone2", 3)] {
            shelf.put(id, Some(serial), number).await.unwrap();
        }
        assert_eq!(shelf.newest("phone", |_| true).await.unwrap().unwrap().content, 2);
    }

    #[tokio::test]
    async fn damaged_and_newer_files_are_named_and_hide_nothing() {
        let root = tempfile::tempdir().unwrap();
        let shelf = Store::at(root.path()).shelf::<u8>();
        let good = fs::read_to_string(shelf.add("good", None, 1).await.unwrap().path).unwrap();
        fs::write(shelf.path_of("cut"), &good[..20]).unwrap();
        fs::write(shelf.path_of("newer"), good.replace("\"formatVersion\": 1", "\"formatVersion\": 2")).unwrap();
        let listing = shelf.list().await.unwrap();
        assert_eq!((listing.records.len(), listing.damaged.len()), (1, 2));
        assert!(shelf.get("newer").await.unwrap_err().message().contains("newer than this program"));
    }
}
