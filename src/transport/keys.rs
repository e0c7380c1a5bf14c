//! The keys that this computer proves itself with: adb's own `adbkey`, and any vendor keys.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use adb_proto::key::Key;
use tokio::sync::OnceCell;

use crate::{Code, Error, Result};

/// Reads the keys when a device first asks for one.
#[derive(Debug)]
pub(crate) struct Keys {
    user_key: PathBuf,
    vendor_keys: Vec<PathBuf>,
    loaded: OnceCell<Arc<[Key]>>,
}

impl Keys {
    /// Each of `vendor_keys` is a key file, or a folder of `*.adb_key` files.
    pub(crate) fn new(user_key: PathBuf, vendor_keys: Vec<PathBuf>) -> Self {
        Self { user_key, vendor_keys, loaded: OnceCell::new() }
    }

    /// Where the user's key is kept.
    pub(crate) fn path(&self) -> &Path {
        &self.user_key
    }

    /// The user's key, made if there is none, and then the vendor keys.
    pub(crate) async fn load(&self) -> Result<Arc<[Key]>> {
        let load = || {
            let (user_key, vendor_keys) = (self.user_key.clone(), self.vendor_keys.clone());
            crate::offload(move || {
                let user_key = read_or_create(&user_key)?;
                let vendor_keys = vendor_keys.iter().flat_map(|entry| key_files(entry)).filter_map(|file| {
                    read(&file).inspect_err(|error| tracing::warn!("skipping a vendor key: {}", error.message())).ok()
                });
                Ok([user_key].into_iter().chain(vendor_keys).collect())
            })
        };
        self.loaded.get_or_try_init(load).await.cloned()
    }

    /// The name that the device shows beside the key.
    pub(crate) fn owner() -> String {
        let user = ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        format!("{}@adbwire", user.as_deref().unwrap_or("unknown"))
    }
}

fn key_files(entry: &Path) -> Vec<PathBuf> {
    let Ok(folder) = entry.read_dir() else { return vec![entry.into()] };
    folder.flatten().map(|file| file.path()).filter(|file| file.extension().is_some_and(|e| e == "adb_key")).collect()
}

fn read(path: &Path) -> Result<Key> {
    let pem = fs::read(path).map_err(|error| Error::local(path, error))?;
    Key::from_pem(&String::from_utf8_lossy(&pem)).map_err(|error| {
        Error::new(Code::IntegrityFailed, format!("{}: {error}", path.display()))
            .with_hint("restore the file, or move it away to get a new key, which each device must authorize again")
    })
}

fn read_or_create(path: &Path) -> Result<Key> {
    match read(path) {
        Err(error) if error.code() == Code::LocalFileNotFound => match create(path) {
            // Another process made one meanwhile, and devices may already trust it.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => read(path),
            created => created.map_err(|error| Error::local(path, error)),
        },
        read => read,
    }
}

fn create(path: &Path) -> io::Result<Key> {
    let folder = path.parent().unwrap_or(Path::new("."));
    crate::files::create_private_folder(folder)?;
    let key = Key::generate();
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(key.to_pem().as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    fs::write(path.with_added_extension("pub"), key.public_line(&Keys::owner()))?;
    Ok(key)
}
