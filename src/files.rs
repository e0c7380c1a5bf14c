//! Files on this computer, written so that a failure never leaves half of one.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::{Code, Error, Result};

/// Makes a folder, and any missing above it, that only this user can enter.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The next version of a file. Until [`commit`](Self::commit) the old one is untouched.
pub(crate) struct Replacement<'a> {
    path: &'a Path,
    pub(crate) file: NamedTempFile,
}

impl<'a> Replacement<'a> {
    pub(crate) fn begin(path: &'a Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        // As for any new file, the umask decides; the default for temporary files is private.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Self { path, file: builder.prefix(".adbwire-").tempfile_in(folder)? })
    }

    /// Puts the file in place. One that replaces another takes its permissions and reaches the disk first.
    pub(crate) fn commit(self) -> io::Result<()> {
        if let Ok(old) = fs::symlink_metadata(self.path) {
            if old.is_file() {
                self.file.as_file().set_permissions(old.permissions())?;
            }
            self.file.as_file().sync_all()?;
        }
        self.file.persist(self.path).map(drop).map_err(|error| error.error)
    }
}

/// Writes a whole file, making its folder if need be. Devices and pipes, such as `/dev/stdout`, are written in place.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<()> {
    write_then(path, content, |_| Ok(()))
}

/// As [`write`], and even a new file reaches the disk before it gets its name.
pub(crate) fn write_durably(path: &Path, content: &[u8]) -> Result<()> {
    write_then(path, content, fs::File::sync_all)
}

fn write_then(path: &Path, content: &[u8], finish: fn(&fs::File) -> io::Result<()>) -> Result<()> {
    let write = || {
        if is_special(path) {
            return fs::write(path, content);
        }
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut replacement = Replacement::begin(path)?;
        replacement.file.write_all(content)?;
        finish(replacement.file.as_file())?;
        replacement.commit()
    };
    write().map_err(|error| Error::local(path, error))
}

/// Reads a text file of at most `limit` bytes: UTF-8, or whatever its byte-order mark says.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let local = |error| Error::local(path, error);
    if is_special(path) || fs::metadata(path).map_err(local)?.len() > limit {
        let message = format!("{} is not a regular file of at most {}", path.display(), crate::limit_size(limit));
        return Err(Error::new(Code::LimitReached, message));
    }
    decode(&fs::read(path).map_err(local)?, path.display())
}

/// The text in the bytes of `origin`, as [`read_text`] reads it.
pub(crate) fn decode(bytes: &[u8], origin: impl std::fmt::Display) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into()),
        (text, ..) => {
            let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
            Err(Error::invalid(format!("{origin}, line {line}: not UTF-8 text")).with_hint("save it as UTF-8"))
        }
    }
}

/// Copies a file that is about to be replaced to its name plus `.bak`, and returns that. `None` if there is no file.
pub(crate) fn back_up(path: &Path) -> Result<Option<PathBuf>> {
    let backup = path.with_added_extension("bak");
    match fs::read(path) {
        Ok(content) => write_durably(&backup, &content).map(|()| Some(backup)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::local(path, error)),
    }
}

/// The visible entries of a folder that have one of `extensions`, by name. A missing folder has none.
pub(crate) fn with_extension(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| Error::local(folder, error))?,
    };
    let visible = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let is_wanted =
        |path: &PathBuf| path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)));
    let mut paths: Vec<_> = visible.map(|entry| entry.path()).filter(is_wanted).collect();
    paths.sort();
    Ok(paths)
}

/// Whether the path is a device or a pipe, which renaming over would destroy.
pub(crate) fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// `home` and, if that is inside an Android app's folder, that folder by both of its names. The root is nobody's own.
#[cfg(any(unix, feature = "cli"))]
pub(crate) fn own_folders(home: &Path) -> Vec<PathBuf> {
    let all_apps = ["/data/data", "/data/user/0"].map(Path::new);
    let package = all_apps.iter().find_map(|all| home.strip_prefix(all).ok()?.iter().next());
    let app = package.into_iter().flat_map(|package| all_apps.map(|all| all.join(package)));
    app.chain(home.parent().map(|_| home.into())).collect()
}

/// A file's SHA-256, in hexadecimal.
pub(crate) fn sha256(path: &Path) -> io::Result<String> {
    use io::BufRead;
    use sha2::Digest;
    let (mut file, mut hash) = (io::BufReader::with_capacity(256 << 10, fs::File::open(path)?), sha2::Sha256::new());
    while let chunk @ [_, ..] = file.fill_buf()? {
        let length = chunk.len();
        hash.update(chunk);
        file.consume(length);
    }
    Ok(crate::hex(&hash.finalize()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_app_owns_its_whole_folder_by_either_name() {
        let own = |home| own_folders(Path::new(home));
        for home in ["/data/data/com.termux/files/home", "/data/user/0/com.termux/files/home"] {
            assert_eq!(own(home), ["/data/data/com.termux", "/data/user/0/com.termux", home].map(Path::new));
        }
        assert_eq!((own("/data/local/tmp"), own("/")), (vec!["/data/local/tmp".into()], vec![]));
    }
}
