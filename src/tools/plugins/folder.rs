//! The plugin folder. What is in it runs with our rights, so only the user may be able to write there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::PluginFile;
use crate::{
    Code, Error, Result, files,
    store::Store,
    tools::{
        registry::{Download, Provenance},
        workflow::Saved,
    },
};

const NAME: &str = "plugins";
const META: &str = ".meta.json";
const SCRIPTS: [&str; 4] = ["js", "mjs", "cjs", "ts"];

pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn of(store: &Store) -> Self {
        Self(store.root().join(NAME))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.json"))
    }

    /// Everything that is meant as a plugin.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut paths = files::with_extension(&self.0, &[&["json"][..], &SCRIPTS].concat())?;
        paths.retain(|path| !path.to_string_lossy().ends_with(META));
        Ok(paths)
    }

    pub fn read(&self, path: &Path) -> Result<PluginFile> {
        if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("json")) {
            return Err(Error::new(Code::Unsupported, "it is incompatible: a JavaScript module cannot be loaded")
                .with_hint("adb_plugin_info shows the format"));
        }
        let real = |path: &Path| dunce::canonicalize(path).map_err(|error| Error::local(path, error));
        let (folder, file) = (real(&self.0)?, real(path)?);
        if !file.starts_with(&folder) {
            return Err(Error::new(Code::PathNotAllowed, "it is a link that leads out of the plugin folder"));
        }
        #[cfg(unix)]
        ensure_private(&folder, &file)?;
        PluginFile::parse(&Saved::read(&file)?)
    }

    /// Where a plugin came from, if it is here. One that a person put here has only its own version.
    pub fn provenance(&self, name: &str) -> Option<Provenance> {
        let plugin = Some(self.path_of(name)).filter(|path| path.exists())?;
        let json = Saved::read(&self.0.join(format!("{name}{META}"))).or_else(|_| Saved::read(&plugin));
        Some(json.ok().and_then(|json| serde_json::from_value(json).ok()).unwrap_or_default())
    }

    /// Stores a download, and returns the backup of the plugin that it replaced.
    pub fn install(&self, name: &str, Download { mut json, provenance }: Download) -> Result<Option<PathBuf>> {
        files::create_private_folder(&self.0).map_err(|error| Error::local(&self.0, error))?;
        let (path, mut meta) = (self.path_of(name), json!(provenance));
        let write = |path: &Path, json: &mut Value| {
            json["formatVersion"] = super::file::VERSION.into();
            files::write_durably(path, format!("{json:#}\n").as_bytes())
        };
        let backup = files::back_up(&path)?;
        write(&path, &mut json)?;
        write(&self.0.join(format!("{name}{META}")), &mut meta).map(|()| backup)
    }
}

#[cfg(unix)]
fn ensure_private(folder: &Path, file: &Path) -> Result<()> {
    use std::os::unix::fs::MetadataExt;
    let mut is_reachable = true;
    for path in [folder, file] {
        let metadata = path.metadata().map_err(|error| Error::local(path, error))?;
        let is_ours = [0, rustix::process::geteuid().as_raw()].contains(&metadata.uid());
        if !is_ours || is_reachable && metadata.mode() & 0o022 != 0 {
            return Err(Error::new(Code::PathNotAllowed, format!("other users can write to {}", path.display()))
                .with_hint("make it yours, and run `chmod go-w` on it"));
        }
        is_reachable = metadata.mode() & 0o011 != 0;
    }
    Ok(())
}
