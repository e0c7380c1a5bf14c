//! The operator's build profiles: fixed commands that an agent may run by name.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;

use super::Program;
use crate::{Code, Error, Result, files};

const LARGEST_FILE: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Config {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    project_root: Option<PathBuf>,
    #[serde(default)]
    profiles: Vec<Profile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Profile {
    pub name: String,
    pub description: Option<String>,
    pub executable: String,
    pub args: Vec<String>,
    #[serde(default)]
    cwd: PathBuf,
    pub artifact_path: Option<PathBuf>,
    timeout_ms: Option<u64>,
    max_output_bytes: Option<u64>,
    #[serde(skip)]
    root: PathBuf,
}

/// Reads the file. Its profiles run under `project_root` unless it names another.
pub(crate) fn read(path: &Path, project_root: Option<&Path>) -> Result<Vec<Profile>> {
    let invalid = |why: String| Error::invalid(format!("{}: {why}", path.display()));
    let text = files::read_text(path, LARGEST_FILE)?;
    let mut config: Config = serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
    let beside = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let root = config.project_root.map_or(project_root.unwrap_or(beside).into(), |root| beside.join(root));
    let root =
        dunce::canonicalize(&root).map_err(|error| invalid(format!("projectRoot {}: {error}", root.display())))?;
    let mut names = std::collections::HashSet::new();
    for profile in &mut config.profiles {
        profile.root.clone_from(&root);
        let is_word = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let fault = match &*profile {
            Profile { name, .. } if name.is_empty() || !name.chars().all(is_word) => {
                "a name has only letters, digits, `.`, `_` and `-`"
            }
            Profile { name, .. } if !names.insert(name.clone()) => "another profile has that name",
            Profile { executable, .. } if executable.is_empty() => "executable is empty",
            Profile { timeout_ms: Some(..1000), .. } => "timeoutMs is at least 1000",
            Profile { max_output_bytes: Some(..1024), .. } => "maxOutputBytes is at least 1024",
            profile if profile.folder().is_err_and(|error| error.code() == Code::PathNotAllowed) => {
                "cwd is outside the project root"
            }
            _ => continue,
        };
        return Err(invalid(format!("profile {:?}: {fault}", profile.name)));
    }
    Ok(config.profiles)
}

impl Profile {
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(600_000))
    }

    pub fn log_limit(&self) -> Option<u64> {
        self.max_output_bytes
    }

    /// For people to read. No shell runs it.
    pub fn command_line(&self) -> String {
        crate::Command::new(&self.executable).args(&self.args).to_string()
    }

    /// Where it runs, as declared.
    pub fn directory(&self) -> PathBuf {
        self.root.join(&self.cwd).components().collect()
    }

    pub fn program(&self) -> Result<Program> {
        let hint = format!("install it, or correct `executable` in the profile {}", self.name);
        Ok(Program::find_from(&self.folder()?, &self.executable, &hint)?.args(&self.args))
    }

    /// The file that a build has left, if the profile names one.
    pub fn artifact(&self) -> Result<Option<PathBuf>> {
        let Some(path) = &self.artifact_path else { return Ok(None) };
        match self.inside_root(&self.directory().join(path))? {
            real if real.is_file() => Ok(Some(real)),
            real => Err(Error::new(Code::LocalFileNotFound, format!("{} is not a regular file", real.display()))),
        }
    }

    fn folder(&self) -> Result<PathBuf> {
        self.inside_root(&self.directory())
    }

    /// Links are resolved each time, since a build can make them.
    fn inside_root(&self, path: &Path) -> Result<PathBuf> {
        match dunce::canonicalize(path).map_err(|error| Error::local(path, error))? {
            real if real.starts_with(&self.root) => Ok(real),
            real => Err(Error::new(Code::PathNotAllowed, format!("{} is outside the project root", real.display()))),
        }
    }
}
