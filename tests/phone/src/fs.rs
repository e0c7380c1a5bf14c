//! The device's files, in memory.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::process::Task;

const SHELL_UID: u32 = 2000;
const READ: u32 = 4;
const WRITE: u32 = 2;
const SEARCH: u32 = 1;

/// A file's bytes, which outlive its name while something has it open.
pub(crate) type Content = Arc<Mutex<Vec<u8>>>;

/// Why a file operation failed, with Linux's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Errno {
    NotPermitted = 1,
    NotFound = 2,
    NoDevice = 6,
    BadDescriptor = 9,
    Denied = 13,
    Exists = 17,
    NotFolder = 20,
    IsFolder = 21,
    Invalid = 22,
    NoSpace = 28,
    ReadOnly = 30,
    NameTooLong = 36,
    NotEmpty = 39,
    Loop = 40,
}

impl fmt::Display for Errno {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotPermitted => "Operation not permitted",
            Self::NotFound => "No such file or directory",
            Self::NoDevice => "No such device or address",
            Self::BadDescriptor => "Bad file descriptor",
            Self::Denied => "Permission denied",
            Self::Exists => "File exists",
            Self::NotFolder => "Not a directory",
            Self::IsFolder => "Is a directory",
            Self::Invalid => "Invalid argument",
            Self::NoSpace => "No space left on device",
            Self::ReadOnly => "Read-only file system",
            Self::NameTooLong => "File name too long",
            Self::NotEmpty => "Directory not empty",
            Self::Loop => "Too many symbolic links encountered",
        })
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Folder,
    File(Content),
    Link(String),
}

/// A file, folder or link.
#[derive(Debug, Clone)]
pub struct Entry {
    pub(crate) kind: Kind,
    pub permissions: u32,
    pub owner: u32,
    /// Unix seconds.
    pub mtime: i64,
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder)
    }

    pub fn link_target(&self) -> Option<&str> {
        if let Kind::Link(target) = &self.kind { Some(target) } else { None }
    }

    /// The type and permission bits, as `stat` gives them.
    pub fn mode(&self) -> u32 {
        self.permissions
            | match self.kind {
                Kind::Folder => 0o040_000,
                Kind::File(_) => 0o100_000,
                Kind::Link(_) => 0o120_000,
            }
    }

    pub fn size(&self) -> usize {
        match &self.kind {
            Kind::Folder => 4096,
            Kind::File(content) => content.lock().len(),
            Kind::Link(target) => target.len(),
        }
    }
}

/// Files by absolute path. Operations have the shell user's rights, except [`Self::get`] and [`Self::put`].
pub struct FileSystem {
    entries: BTreeMap<String, Entry>,
    /// Shells and jobs by their folder in `/proc`, which exists while they live.
    pub(crate) tasks: BTreeMap<String, Weak<Task>>,
    /// How many more bytes can be written. `Some(0)` is a full disk.
    pub free_space: Option<usize>,
    /// Whether adbd runs as root.
    pub as_root: bool,
}

impl FileSystem {
    pub(crate) fn android() -> Self {
        let mut files = Self { entries: BTreeMap::new(), tasks: BTreeMap::new(), free_space: None, as_root: false };
        let system = [
            ("/", 0o755),
            ("/data", 0o771),
            ("/data/app", 0o771),
            ("/data/data", 0o770),
            ("/data/local", 0o751),
            ("/storage", 0o755),
            ("/storage/emulated", 0o751),
            ("/storage/self", 0o755),
            ("/system", 0o755),
            ("/system/bin", 0o755),
        ];
        for (path, permissions) in system {
            files.insert(path, Kind::Folder, permissions).owner = 0;
        }
        files.insert("/data/local/tmp", Kind::Folder, 0o771);
        for folder in ["", "/DCIM", "/Download", "/Pictures"] {
            files.insert(&format!("/storage/emulated/0{folder}"), Kind::Folder, 0o770);
        }
        files.insert("/storage/self/primary", Kind::Link("/storage/emulated/0".into()), 0o777);
        files.insert("/sdcard", Kind::Link("/storage/self/primary".into()), 0o644);
        let mounts =
            "/dev/root / ext4 ro 0 0\n/dev/block/dm-5 /data f2fs rw 0 0\n/dev/fuse /storage/emulated fuse rw 0 0\n";
        files.put("/proc/mounts", mounts);
        files.put("/proc/meminfo", "MemTotal:        7812345 kB\nMemAvailable:    3906172 kB\n");
        files.put("/system/etc/hosts", "127.0.0.1       localhost\n");
        files.put("/system/etc/event-log-tags", crate::model::EVENT_TAGS);
        files
    }

    /// A file's content, whoever may read it.
    pub fn get(&mut self, path: &str) -> Option<Vec<u8>> {
        self.with_all_rights(|files| files.open(path)).ok().map(|content| content.lock().clone())
    }

    /// Makes a file and its folders, even in `/system` or on a full disk.
    pub fn put(&mut self, path: &str, content: impl Into<Vec<u8>>) -> &mut Entry {
        let mut real = String::from("/");
        for name in path.split('/').filter(|name| !name.is_empty()) {
            if !self.entries.contains_key(&real) {
                self.insert(&real, Kind::Folder, 0o775);
            }
            real = self.with_all_rights(|files| files.resolve(&join(&real, name), true)).expect("the path is usable");
        }
        self.insert(&real, Kind::File(Arc::new(Mutex::new(content.into()))), 0o644)
    }

    fn with_all_rights<T>(&mut self, operation: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.as_root, true);
        let result = operation(self);
        self.as_root = before;
        result
    }

    fn insert(&mut self, real: &str, kind: Kind, permissions: u32) -> &mut Entry {
        let entry = Entry { kind, permissions, owner: SHELL_UID, mtime: now() };
        self.entries.entry(real.into()).insert_entry(entry).into_mut()
    }

    fn allow(&self, entry: &Entry, access: u32) -> Result<(), Errno> {
        let granted = if entry.owner == SHELL_UID { entry.permissions >> 6 } else { entry.permissions };
        if self.as_root || granted & access != 0 { Ok(()) } else { Err(Errno::Denied) }
    }

    fn entry(&self, real: &str) -> Result<&Entry, Errno> {
        let is_process = self.tasks.get(real).is_some_and(|task| task.strong_count() > 0);
        self.entries.get(if is_process { "/proc" } else { real }).ok_or(Errno::NotFound)
    }

    /// The path with no links or dots. Its last name need not exist, and is followed only if `follow`.
    pub fn resolve(&self, path: &str, follow: bool) -> Result<String, Errno> {
        if path.is_empty() {
            return Err(Errno::NotFound);
        }
        let names =
            |path: &str| -> Vec<String> { path.rsplit('/').filter(|n| !n.is_empty()).map(Into::into).collect() };
        let (mut pending, mut real, mut links) = (names(path), String::from("/"), 0);
        while let Some(name) = pending.pop() {
            let folder = self.entry(&real)?;
            if !folder.is_folder() {
                return Err(Errno::NotFolder);
            }
            self.allow(folder, SEARCH)?;
            let next = match name.as_str() {
                "." => continue,
                ".." => parent(&real).to_owned(),
                _ if name.len() > 255 => return Err(Errno::NameTooLong),
                _ => join(&real, &name),
            };
            match self.entries.get(&next).and_then(Entry::link_target) {
                Some(_) if links == 40 => return Err(Errno::Loop),
                Some(target) if follow || !pending.is_empty() || path.ends_with('/') => {
                    links += 1;
                    pending.extend(names(target));
                    if target.starts_with('/') {
                        real = "/".into();
                    }
                }
                _ => real = next,
            }
        }
        Ok(real)
    }

    pub fn stat(&self, path: &str, follow: bool) -> Result<Entry, Errno> {
        self.entry(&self.resolve(path, follow)?).cloned()
    }

    /// The entry at a path, to change its permissions or time.
    pub fn entry_mut(&mut self, path: &str) -> Result<&mut Entry, Errno> {
        let real = self.resolve(path, true)?;
        self.entries.get_mut(&real).ok_or(Errno::NotFound)
    }

    /// The names in a folder, sorted, with their entries.
    pub fn list(&self, path: &str) -> Result<Vec<(String, Entry)>, Errno> {
        let real = self.resolve(path, true)?;
        let folder = self.entry(&real)?;
        if !folder.is_folder() {
            return Err(Errno::NotFolder);
        }
        self.allow(folder, READ)?;
        let children = self.below(&real).filter(|(name, _)| !name.contains('/'));
        Ok(children.map(|(name, entry)| (name.into(), entry.clone())).collect())
    }

    /// Everything under a folder, by relative path.
    fn below(&self, real: &str) -> impl Iterator<Item = (&str, &Entry)> {
        let prefix = join(real, "");
        let inside = self.entries.range(prefix.clone()..);
        inside
            .map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
            .filter(|(name, _)| !name.is_empty())
    }

    pub(crate) fn open(&self, path: &str) -> Result<Content, Errno> {
        let entry = self.stat(path, true)?;
        self.allow(&entry, READ)?;
        if let Kind::File(content) = entry.kind { Ok(content) } else { Err(Errno::IsFolder) }
    }

    /// Checks that the entry at `real` may be changed, given that this needs write access to `through`.
    fn allow_change(&self, real: &str, through: &str) -> Result<(), Errno> {
        let writable = ["/data/", "/storage/"].iter().any(|mount| real.starts_with(mount));
        if writable { self.allow(self.entry(through)?, WRITE) } else { Err(Errno::ReadOnly) }
    }

    /// Whether the shell user may write to what is at this path.
    pub(crate) fn is_writable(&self, path: &str) -> bool {
        self.resolve(path, true).and_then(|real| self.allow_change(&real, &real)).is_ok()
    }

    fn add(&mut self, path: &str, kind: Kind, permissions: u32) -> Result<(), Errno> {
        let real = self.resolve(path, false)?;
        if self.entries.contains_key(&real) {
            return Err(Errno::Exists);
        }
        self.allow_change(&real, parent(&real))?;
        self.insert(&real, kind, permissions);
        Ok(())
    }

    pub(crate) fn create(&mut self, path: &str, permissions: u32, append: bool) -> Result<Content, Errno> {
        let real = self.resolve(path, true)?;
        match self.entries.get(&real).map(|entry| entry.kind.clone()) {
            Some(Kind::File(content)) => {
                self.allow_change(&real, &real)?;
                self.entry_mut(&real)?.mtime = now();
                if !append {
                    content.lock().clear();
                }
                Ok(content)
            }
            Some(_) => Err(Errno::IsFolder),
            None => {
                let content = Content::default();
                self.add(&real, Kind::File(content.clone()), permissions).map(|()| content)
            }
        }
    }

    /// Writes as much as fits.
    pub(crate) fn append(&mut self, content: &Content, bytes: &[u8]) -> Result<(), Errno> {
        let fitting = bytes.len().min(self.free_space.unwrap_or(usize::MAX));
        self.free_space = self.free_space.map(|free| free - fitting);
        content.lock().extend_from_slice(&bytes[..fitting]);
        if fitting == bytes.len() { Ok(()) } else { Err(Errno::NoSpace) }
    }

    pub fn make_folder(&mut self, path: &str, permissions: u32) -> Result<(), Errno> {
        self.add(path, Kind::Folder, permissions)
    }

    /// Makes a folder and its missing parents.
    pub fn make_folders(&mut self, path: &str, permissions: u32) -> Result<(), Errno> {
        match self.stat(path, true) {
            Ok(entry) if entry.is_folder() => Ok(()),
            Err(Errno::NotFound) if !path.is_empty() => {
                self.make_folders(parent(path), permissions)?;
                if self.stat(path, true).is_ok() { Ok(()) } else { self.make_folder(path, permissions) }
            }
            other => other.and(Err(Errno::Exists)),
        }
    }

    pub fn symlink(&mut self, target: &str, path: &str) -> Result<(), Errno> {
        self.add(path, Kind::Link(target.into()), 0o777)
    }

    /// Removes a file, a link or an empty folder.
    pub fn remove(&mut self, path: &str) -> Result<(), Errno> {
        let real = self.resolve(path, false)?;
        self.entry(&real)?;
        self.allow_change(&real, parent(&real))?;
        if self.below(&real).next().is_some() {
            return Err(Errno::NotEmpty);
        }
        self.entries.remove(&real);
        Ok(())
    }

    pub fn remove_tree(&mut self, path: &str) -> Result<(), Errno> {
        if self.stat(path, false)?.is_folder() {
            self.list(path)?.iter().try_for_each(|(name, _)| self.remove_tree(&join(path, name)))?;
        }
        self.remove(path)
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Result<(), Errno> {
        let (from, to) = (self.resolve(from, false)?, self.resolve(to, false)?);
        let is_folder = self.entry(&from)?.is_folder();
        self.allow_change(&from, parent(&from))?;
        self.allow_change(&to, parent(&to))?;
        match self.entries.get(&to).map(Entry::is_folder) {
            _ if from == to => return Ok(()),
            _ if to.starts_with(&join(&from, "")) => return Err(Errno::Invalid),
            Some(true) if !is_folder => return Err(Errno::IsFolder),
            Some(false) if is_folder => return Err(Errno::NotFolder),
            Some(_) => self.remove(&to)?,
            None => {}
        }
        let inside = self.below(&from).map(|(name, _)| (join(&from, name), join(&to, name)));
        for (old, new) in inside.chain([(from.clone(), to.clone())]).collect::<Vec<_>>() {
            let entry = self.entries.remove(&old).expect("it was just listed");
            self.entries.insert(new, entry);
        }
        Ok(())
    }
}

pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64)
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

pub(crate) fn parent(path: &str) -> &str {
    path.trim_end_matches('/').rsplit_once('/').map(|(folder, _)| folder).filter(|it| !it.is_empty()).unwrap_or("/")
}

pub(crate) fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
