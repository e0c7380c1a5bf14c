//! The history of what was done to devices: one JSON record a line, appended under a lock.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::{Error, Result, files};

const FORMAT: u32 = 1;
const OK: &str = "ok";

/// The history. See [`Store::ledger`].
#[derive(Debug, Clone)]
pub struct Ledger(PathBuf);

/// One entry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    /// Unique among all entries.
    pub id: String,
    /// When it began.
    pub time: Timestamp,
    /// The device's [lasting serial](crate::Device::lasting_serial).
    pub serial: String,
    /// `install`, `uninstall`, `push`, `remove`, `rollback`, `found` for an app that was there before, or a caller's word.
    pub operation: String,
    /// The files or the entry that it was about.
    pub target: Option<String>,
    /// The app.
    pub package: Option<String>,
    /// The app's version code.
    pub version_code: Option<u64>,
    /// The app's version name.
    pub version_name: Option<String>,
    /// The hash of its APK set, under which a copy is kept.
    pub sha256: Option<String>,
    /// `ok`, or an error's code.
    pub outcome: String,
    /// An error's message, or a caller's note.
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    format_version: u32,
    #[serde(flatten)]
    operation: Operation,
}

/// Part of the history.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// Oldest first.
    pub operations: Vec<Operation>,
    /// Lines of the whole ledger that are cut off, or in a newer format.
    pub unreadable: usize,
}

impl Operation {
    /// A successful operation that begins now.
    pub fn new(operation: &str, serial: &str) -> Self {
        let (id, time) = (format!("op_{:012x}", crate::random() >> 16), Timestamp::now());
        let (serial, operation, outcome) = (serial.into(), operation.into(), OK.into());
        let (target, package, version_code, version_name, sha256, note) = Default::default();
        Self { id, time, serial, operation, target, package, version_code, version_name, sha256, outcome, note }
    }

    /// Fills in how it ended.
    pub fn ended<T>(self, result: &Result<T>) -> Self {
        match result {
            Ok(_) => self,
            Err(error) => Self {
                outcome: error.code().to_string(),
                note: Some(crate::secrets::cut(error.message(), 300).into()),
                ..self
            },
        }
    }

    /// Whether it worked.
    pub fn succeeded(&self) -> bool {
        self.outcome == OK
    }
}

impl Store {
    /// The history of installs, pushes and removals.
    pub fn ledger(&self) -> Ledger {
        Ledger(self.root().join("operations.jsonl"))
    }
}

impl Ledger {
    /// Adds an entry. It is on the disk when this returns.
    pub async fn append(&self, operation: Operation) -> Result<()> {
        let path = self.0.clone();
        let line = serde_json::to_string(&Line { format_version: FORMAT, operation }).expect("plain data");
        let append = move || {
            files::create_private_folder(path.parent().expect("inside the store"))?;
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            file.lock()?;
            // A writer that was killed may have left half a line, which must not swallow this one.
            let mut last = [b'\n'];
            if file.seek(SeekFrom::End(-1)).is_ok() {
                file.read_exact(&mut last)?;
            }
            file.write_all(format!("{}{line}\n", if last == [b'\n'] { "" } else { "\n" }).as_bytes())?;
            file.sync_data()
        };
        crate::offload(append).await.map_err(|error| Error::local(&self.0, error))
    }

    /// The entries of one device, and perhaps of one app.
    pub async fn history(&self, serial: &str, package: Option<&str>) -> Result<History> {
        let (path, serial, package) = (self.0.clone(), serial.to_owned(), package.map(String::from));
        let read = move || {
            let mut history = History::default();
            let file = match File::open(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(history),
                file => file?,
            };
            file.lock_shared()?;
            // Parsing is most of the time, so a whole line of ours that lacks the name is passed over.
            let name = serde_json::to_string(package.as_ref().unwrap_or(&serial)).expect("plain data");
            let (name, opening) = (memchr::memmem::Finder::new(&name), format!(r#"{{"formatVersion":{FORMAT},"#));
            for line in BufReader::new(file).split(b'\n') {
                let line = line?;
                if line.starts_with(opening.as_bytes()) && line.ends_with(b"}") && name.find(&line).is_none() {
                    continue;
                }
                match serde_json::from_slice(&line) {
                    Ok(Line { format_version: ..=FORMAT, operation }) => {
                        let is_wanted =
                            operation.serial == serial && (package.is_none() || operation.package == package);
                        history.operations.extend(is_wanted.then_some(operation));
                    }
                    _ => history.unreadable += 1,
                }
            }
            Ok(history)
        };
        crate::offload(read).await.map_err(|error| Error::local(&self.0, error))
    }
}
