//! The files that installed apps and modules are made of.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Apps;
use crate::{Code, Error, Result, android::PackageName, command, services::sync::Pipeline};

/// One APK of an installed app.
#[derive(Debug, Clone, Serialize)]
pub struct Split {
    /// Where it is on the device.
    pub path: String,
    /// In bytes. `None` if the shell may not see it.
    pub size: Option<u64>,
    /// `base`, `abi`, `density`, `language` or `feature`.
    pub kind: &'static str,
}

/// An APEX module.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Module {
    /// Such as `com.android.adbd`.
    pub name: String,
    /// Its version, if the device gives it.
    pub version_code: Option<u64>,
}

impl Apps<'_> {
    /// The base APK and the splits of an installed app.
    pub async fn splits(&self, package: &PackageName) -> Result<Vec<Split>> {
        let output = self.device.repeat_if_lost(|| self.device.run(command!("pm", "path", package))).await?;
        let listing = output.text();
        let paths: Vec<&str> = listing.lines().filter_map(|line| line.strip_prefix("package:")).collect();
        if paths.is_empty() {
            return self.ensure_installed(package).await.and(Err(output.failure("pm path")));
        }
        let bytes: Vec<_> = paths.iter().map(|path| path.as_bytes()).collect();
        let facts = Pipeline::new(self.device).await?.stat_targets(&bytes).await?;
        let sizes = facts.into_iter().map(|facts| facts.ok().map(|facts| facts.size));
        Ok(paths
            .into_iter()
            .zip(sizes)
            .map(|(path, size)| Split { path: path.into(), size, kind: kind(path) })
            .collect())
    }

    /// Pulls all of an app's APKs into `folder`, and returns them with their sizes. It replaces nothing.
    pub async fn extract(&self, package: &PackageName, folder: &Path) -> Result<Vec<(PathBuf, u64)>> {
        let splits = self.splits(package).await?;
        let local = |split: &Split| folder.join(crate::store::safe_name(file_name(&split.path)));
        if let Some(taken) = splits.iter().map(local).find(|path| path.symlink_metadata().is_ok()) {
            return Err(
                Error::invalid(format!("{} exists already", taken.display())).with_hint("choose another folder")
            );
        }
        let mut files = Vec::new();
        for split in &splits {
            files.push((local(split), self.device.pull(&split.path, local(split)).await?.bytes));
        }
        Ok(files)
    }

    /// The APEX modules, which Android has from version 10.
    pub async fn modules(&self) -> Result<Vec<Module>> {
        let module = |name: &str, code: Option<&str>| Module {
            name: name.into(),
            version_code: code.and_then(|code| code.trim().parse().ok()),
        };
        if self.device.api_level().await? < 29 {
            return Err(Error::new(Code::Unsupported, "APEX modules came with Android 10"));
        }
        let listing = self.device.run(command!("pm", "list", "packages", "--apex-only", "--show-versioncode")).await?;
        let listing = listing.text();
        let lines = listing.lines().filter_map(|line| line.strip_prefix("package:"));
        let mut modules: Vec<_> = lines
            .map(|line| module(line.split(' ').next().unwrap_or(line), line.split("versionCode:").nth(1)))
            .collect();
        if modules.is_empty() {
            // Each is mounted as `name`, and most also as `name@version`.
            let folders = self.device.files().list(&"/apex".parse()?, false).await?.entries;
            let folders =
                folders.iter().filter(|it| it.is(crate::android::files::FileKind::Directory)).map(|it| &it.name);
            modules.extend(folders.map(|name| module(name.split('@').next().unwrap_or(name), name.split('@').nth(1))));
        }
        modules.sort_by(|a, b| a.name.cmp(&b.name).then(b.version_code.cmp(&a.version_code)));
        modules.dedup_by(|a, b| a.name == b.name);
        Ok(modules)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn kind(path: &str) -> &'static str {
    let Some(split) = file_name(path).strip_prefix("split_") else { return "base" };
    match split.trim_end_matches(".apk").rsplit_once("config.").map(|(_, configuration)| configuration) {
        Some(abi) if ["arm64", "armeabi", "x86", "mips", "riscv"].iter().any(|start| abi.starts_with(start)) => "abi",
        Some(density) if density.ends_with("dpi") => "density",
        Some(language) if language.len() <= 3 => "language",
        _ => "feature",
    }
}
