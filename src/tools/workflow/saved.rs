//! The workflows folder. Its files are plain workflows, so that people can write and copy them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Workflow, format::VERSION, json_of};
use crate::{
    Code, Error, Result, files,
    store::{Store, safe_name},
    tools::download::LARGEST,
};

/// The field that says where a workflow came from.
pub(crate) const PROVENANCE: &str = "_marketplace";

pub(crate) struct Saved(pub Store);

impl Saved {
    const FOLDER: &str = "workflows";

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.0.root().join(Self::FOLDER).join(safe_name(name.strip_suffix(".json").unwrap_or(name)) + ".json")
    }

    /// Each file's name without its extension, and its JSON, read one at a time.
    pub fn all(&self) -> Result<impl Iterator<Item = (String, Result<Value>)> + use<>> {
        let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into();
        let paths = files::with_extension(&self.0.root().join(Self::FOLDER), &["json"])?;
        Ok(paths.into_iter().map(move |path| (name(&path), Self::read(&path))))
    }

    pub fn get(&self, name: &str) -> Result<Value> {
        // A file that a person named may have spaces in its name.
        let is_named = |path: &&PathBuf| path.file_stem().is_some_and(|stem| stem == name);
        let paths = files::with_extension(&self.0.root().join(Self::FOLDER), &["json"])?;
        Self::read(paths.iter().find(is_named).unwrap_or(&self.path_of(name))).map_err(|error| match error.code() {
            Code::LocalFileNotFound => {
                Error::new(Code::NotFound, format!("no workflow is saved as {:?}", safe_name(name)))
                    .with_hint("adb_workflow_list lists them")
            }
            _ => error,
        })
    }

    pub fn read(path: &Path) -> Result<Value> {
        json_of(&files::read_text(path, LARGEST)?).map_err(|error| error.context(path.display()))
    }

    /// Validates and stores a workflow. Returns it, and the backup of one that it replaced.
    pub async fn put(&self, name: &str, json: Value) -> Result<(Workflow, Option<PathBuf>)> {
        let (workflow, path) = (Workflow::parse(&json, [])?, self.path_of(name));
        workflow.plan(&Default::default())?;
        self.0.folder(Self::FOLDER)?;
        crate::offload(move || {
            let backup = files::back_up(&path)?;
            files::write_durably(&path, &Self::bytes(json)).map(|()| (workflow, backup))
        })
        .await
    }

    /// A valid workflow as it is stored.
    pub fn bytes(mut json: Value) -> Vec<u8> {
        json["formatVersion"] = VERSION.into();
        format!("{json:#}\n").into()
    }
}
