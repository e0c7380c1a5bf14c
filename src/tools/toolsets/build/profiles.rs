//! The project root, and the operator's build profiles.

use std::path::{Path, PathBuf};

use super::{Built, installing};
use crate::{
    host::profiles::{self, Profile},
    tools::{
        Settings,
        host_paths::{DEFAULT_BUILD_CONFIG, HostPaths},
        prelude::*,
    },
};

const HOW_TO_ADD: &str = r#"the operator adds them to adb-mcp.config.json, or the file of --build-config, and restarts the server: {"profiles": [{"name": "debug", "executable": "./gradlew", "args": ["assembleDebug"], "artifactPath": "app/build/outputs/apk/debug/app-debug.apk"}]}"#;

/// Read once, at start-up, so that nothing an agent does can add a command.
pub(in crate::tools) fn read_profiles(settings: &Settings, project_root: Option<&Path>) -> Result<Vec<Profile>> {
    match &settings.build_config {
        Some(path) => profiles::read(path, project_root),
        None if Path::new(DEFAULT_BUILD_CONFIG).exists() => profiles::read(DEFAULT_BUILD_CONFIG.as_ref(), project_root),
        None => Ok(Vec::new()),
    }
}

/// Set the folder that relative paths count from, and whose files tools may use.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetProjectRoot {
    /// Absolute
    project_path: String,
}

impl SetProjectRoot {
    fn folder(&self, call: &Call) -> Result<PathBuf> {
        let path = Path::new(&self.project_path);
        if !path.is_absolute() {
            return Err(Error::invalid("`projectPath` must be absolute"));
        }
        call.paths().ensure_not_remote(path)?;
        match dunce::canonicalize(path).map_err(|error| Error::local(path, error))? {
            real if !real.is_dir() => Err(Error::invalid(format!("{} is not a folder", real.display()))),
            real if HostPaths::holds_home(&real) => {
                Err(Error::new(Code::PathNotAllowed, format!("{} is the home folder, or above it", real.display())))
            }
            real => Ok(real),
        }
    }
}

/// A root inside a dot-folder would open it to writing, as a new root opens anything.
fn needs_approval(call: &Call, folder: &Path) -> bool {
    !call.paths().is_in_operators_roots(folder) || call.paths().writable(folder).is_err()
}

impl Tool for SetProjectRoot {
    const SPEC: Spec = Spec::new("adb_set_project_root", Effect::Destructive).or_just(Effect::Write).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let folder = self.folder(call)?;
        if !needs_approval(call, &folder) {
            return Ok(Intent::new(Effect::Write));
        }
        // An answer of "always" then holds for this folder alone.
        let serials = vec![folder.display().to_string()];
        Ok(Intent { serials, ..Intent::new(Effect::Destructive) }
            .noting("Tools could then read and write the files in it."))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let folder = self.folder(call)?;
        // A link may have changed while the user was being asked.
        if needs_approval(call, &folder) && call.admitted_serials() != [folder.display().to_string()] {
            return Err(Error::new(Code::PathNotAllowed, format!("{} is not what was approved", folder.display())));
        }
        call.set_project_root(folder.clone());
        Ok(Reply::new(format!("The project root is {}", folder.display()), json!({"projectRoot": folder})))
    }
}

/// List the build commands that the operator has declared.
#[derive(Deserialize, JsonSchema)]
pub struct BuildProfiles {}

impl Tool for BuildProfiles {
    const SPEC: Spec = Spec::new("adb_build_profiles", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let describe = |it: &Profile| {
            json!({
                "name": it.name, "description": it.description, "command": it.command_line(),
                "directory": it.directory(), "artifact": it.artifact_path,
            })
        };
        Ok(match call.toolbox().build_profiles.iter().map(describe).collect::<Vec<_>>() {
            none if none.is_empty() => Reply::new(format!("No profiles: {HOW_TO_ADD}"), json!({"profiles": none})),
            profiles => Reply::facts(crate::counted(profiles.len(), "profile"), json!({"profiles": profiles})),
        })
    }
}

/// Run one of the operator's build profiles, and optionally install what it makes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BuildRun {
    profile: String,
    #[serde(default)]
    install_after_build: bool,
}

impl BuildRun {
    fn profile<'a>(&self, call: &'a Call) -> Result<&'a Profile> {
        let all = &call.toolbox().build_profiles;
        match all.iter().find(|profile| profile.name == self.profile) {
            Some(profile) if self.install_after_build && profile.artifact_path.is_none() => Err(Error::new(
                Code::NotConfigured,
                format!("the profile {} has no artifactPath to install", profile.name),
            )),
            Some(profile) => Ok(profile),
            None if all.is_empty() => {
                Err(Error::new(Code::NotConfigured, "there are no profiles").with_hint(HOW_TO_ADD))
            }
            None => Err(Error::new(Code::NotFound, format!("there is no profile {:?}", self.profile))
                .with_hint(format!("use {}", all.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")))),
        }
    }
}

impl Tool for BuildRun {
    const SPEC: Spec = Spec::new("adb_build_run", Effect::HostExec).with_optional_device().with_background();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let profile = self.profile(call)?;
        let intent = if self.install_after_build { installing(call).await? } else { Intent::new(Self::SPEC.effect) };
        Ok(intent.noting(format!("This runs `{}` in {}.", profile.command_line(), profile.directory().display())))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let profile = self.profile(call)?;
        if self.install_after_build {
            call.device().await?.session().await?;
        }
        let built = Built::by(call, profile.program()?, profile.timeout(), profile.log_limit()).await?;
        let artifact = profile.artifact().map_err(|error| error.context("it exited 0, but left no artifact"))?;
        let built = Built { artifact, ..built };
        Ok(Reply::of(if self.install_after_build { built.install(call).await? } else { built }))
    }
}
