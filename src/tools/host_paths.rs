//! Which files on this computer a tool may read and write, judged after links are resolved.

use std::{
    io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use super::Settings;
use crate::{Client, Code, Error, Result};

/// The data folder's parts that hold results. Nothing else in it is open to tools.
const OUTPUT_FOLDERS: [&str; 14] = [
    "builds",
    "device-profiles",
    "exports",
    "extracted",
    "ota-fingerprints",
    "pulled",
    "qemu-images",
    "regression",
    "reports",
    "screenshot-baselines",
    "screenshots",
    "snapshots",
    "tests",
    "thermal-profiles",
];
pub(crate) const DEFAULT_BUILD_CONFIG: &str = "adb-mcp.config.json";

/// Clones are cheap.
#[derive(Clone)]
pub(crate) struct HostPaths {
    fixed: Arc<Fixed>,
    project: Option<PathBuf>,
    confined: bool,
}

struct Fixed {
    /// The operator's roots, the project root among them.
    roots: Vec<PathBuf>,
    data: PathBuf,
    /// Keys and settings.
    private: Vec<PathBuf>,
}

impl HostPaths {
    pub(super) fn new(client: &Client, settings: &Settings) -> Result<Self> {
        let folder = |path: &PathBuf| dunce::canonicalize(path).map_err(|error| Error::local(path, error));
        let project = match &settings.project_root {
            Some(root) => Some(folder(root)?),
            None => dunce::canonicalize(".").ok().filter(|folder| !Self::holds_home(folder)),
        };
        let roots = settings.roots.iter().map(folder).chain(project.clone().map(Ok)).collect::<Result<_>>()?;
        let build_config = settings.build_config.clone().unwrap_or(DEFAULT_BUILD_CONFIG.into());
        let vendor_keys = std::env::var_os("ADB_VENDOR_KEYS").filter(|list| !list.is_empty());
        let private = [client.key_file().into(), build_config].into_iter();
        let private = private.chain(vendor_keys.iter().flat_map(std::env::split_paths));
        let private = private.map(|path| resolve(&path)).collect::<Result<_>>()?;
        let fixed = Fixed { roots, data: resolve(client.data_dir())?, private };
        Ok(Self { fixed: Arc::new(fixed), project, confined: true })
    }

    pub(super) fn for_caller(&self, project: Option<PathBuf>, is_operator: bool) -> Self {
        Self { fixed: self.fixed.clone(), project: project.or(self.project.clone()), confined: !is_operator }
    }

    /// Whether a folder is the home folder or lies above it, which makes it too wide for a root.
    pub fn holds_home(folder: &Path) -> bool {
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
    }

    pub fn project_root(&self) -> Option<&Path> {
        self.project.as_deref()
    }

    /// Whether a resolved path lies in a root that the operator gave.
    pub fn is_in_operators_roots(&self, real: &Path) -> bool {
        self.fixed.roots.iter().any(|root| real.starts_with(root))
    }

    /// On Windows, even looking at `\\host\share` sends that host the user's credentials.
    pub fn ensure_not_remote(&self, path: &Path) -> Result<()> {
        use std::path::Prefix::{Disk, VerbatimDisk};
        let is_remote = matches!(path.components().next(), Some(Component::Prefix(it)) if !matches!(it.kind(), Disk(_) | VerbatimDisk(_)));
        match is_remote && self.confined && !self.is_in_operators_roots(path) {
            true => Err(refusal(path, "it is on another computer").with_hint("the operator can add it with --root")),
            false => Ok(()),
        }
    }

    /// On a phone that runs this program, its own app's files are "host" files, whatever tool names them.
    pub fn ensure_open_on_device(&self, path: &Path, writes: bool) -> Result<()> {
        let Some(home) = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok()) else { return Ok(()) };
        let own = crate::files::own_folders(&home);
        // What this process cannot resolve is not in its own folders.
        match resolve(path).ok().filter(|real| own.iter().chain([&self.fixed.data]).any(|own| real.starts_with(own))) {
            Some(real) if writes => self.writable(real).map(drop),
            Some(real) => self.readable(real).map(drop),
            None => Ok(()),
        }
    }

    /// The real path of something that may be read. It need not exist.
    pub fn readable(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        self.locate(path.as_ref()).map(|(real, _)| real)
    }

    /// The real path of something that may be written.
    pub fn writable(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let (real, inside_root) = self.locate(path.as_ref())?;
        // These configure programs, git's hooks and editors among them, and so can run code.
        let is_setting = |name: &std::ffi::OsStr| {
            name.as_encoded_bytes().starts_with(b".") || name.eq_ignore_ascii_case(DEFAULT_BUILD_CONFIG)
        };
        match inside_root.iter().any(is_setting) {
            true => Err(refusal(&real, "tools do not write to dot-files, dot-folders or settings")),
            false => Ok(real),
        }
    }

    /// The real path, and its part below the root that admits it.
    fn locate(&self, path: &Path) -> Result<(PathBuf, PathBuf)> {
        if !self.confined {
            return Ok((std::path::absolute(path).map_err(|error| Error::local(path, error))?, PathBuf::new()));
        }
        self.ensure_not_remote(path)?;
        let real = match &self.project {
            Some(project) => resolve(&project.join(path))?,
            None if path.is_absolute() => resolve(path)?,
            None => return Err(refusal(path, "it is relative, and there is no project root").with_hint(WIDEN)),
        };
        let Fixed { roots, data, private } = &*self.fixed;
        if private.iter().any(|private| real.starts_with(private)) {
            return Err(refusal(&real, "keys and settings are closed to tools"));
        }
        let roots: Vec<PathBuf> = match real.starts_with(data) {
            true => OUTPUT_FOLDERS.iter().map(|folder| data.join(folder)).collect(),
            false => roots.iter().chain(&self.project).cloned().collect(),
        };
        let inside = roots.iter().filter_map(|root| real.strip_prefix(root).ok());
        match inside.min_by_key(|inside| inside.iter().count()).map(PathBuf::from) {
            Some(inside) => Ok((real, inside)),
            None => {
                let project = self.project.iter().map(|root| format!(" (the project root is {})", root.display()));
                let why = format!("it is outside the allowed folders{}", project.collect::<String>());
                Err(refusal(&real, &why).with_hint(WIDEN))
            }
        }
    }
}

const WIDEN: &str = "use adb_set_project_root, or the operator can add the folder with --root";

fn refusal(path: &Path, why: &str) -> Error {
    Error::new(Code::PathNotAllowed, format!("{}: {why}", crate::printable(&path.to_string_lossy())))
}

/// The path with no links or dots, through its nearest existing parent if it is new.
fn resolve(path: &Path) -> Result<PathBuf> {
    let local = |error| Error::local(path, error);
    let path = std::path::absolute(path).map_err(local)?;
    let is_missing = |path: &Path| path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    let existing = path.ancestors().find(|ancestor| !is_missing(ancestor)).unwrap_or(&path);
    let new = path.strip_prefix(existing).expect("an ancestor");
    if new.components().any(|part| !matches!(part, Component::Normal(_))) {
        return Err(refusal(&path, "it climbs out of a folder that does not exist"));
    }
    let mut real = dunce::canonicalize(existing).map_err(local)?;
    real.extend(new);
    Ok(real)
}
