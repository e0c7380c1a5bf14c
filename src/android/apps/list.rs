//! Which packages are installed.

use serde::Deserialize;

use super::Apps;
use crate::{Code, Error, Result, android::PackageName, command};

/// Where a package came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Origin {
    #[default]
    All,
    System,
    ThirdParty,
}

impl Apps<'_> {
    /// The names of the installed packages, sorted.
    pub async fn list(&self, origin: Origin) -> Result<Vec<String>> {
        let list = command!("pm", "list", "packages").args([None, Some("-s"), Some("-3")][origin as usize]);
        let mut output = self.device.repeat_if_lost(|| self.device.run(list.clone())).await?;
        // Samsung's Secure Folder is a user that the shell may not ask about.
        if (output.text() + output.error_text()).contains("SecurityException") {
            output = self.device.run(list.args(["--user", "0"])).await?;
        }
        let mut names: Vec<String> =
            output.text().lines().filter_map(|line| Some(line.strip_prefix("package:")?.trim().into())).collect();
        let silent = output.exit == 0 && output.stdout.is_empty() && output.stderr.is_empty();
        if names.is_empty() && !(silent && origin == Origin::ThirdParty) {
            return Err(output.failure("pm list packages"));
        }
        names.sort();
        Ok(names)
    }

    /// Fails with `PACKAGE_NOT_FOUND`, naming packages with similar names, unless `package` is installed.
    pub(crate) async fn ensure_installed(&self, package: &PackageName) -> Result<()> {
        let installed = self.list(Origin::All).await?;
        if installed.iter().any(|name| *name == **package) {
            return Ok(());
        }
        let word = package.rsplit('.').next().unwrap_or_default().to_lowercase();
        let similar: Vec<&str> =
            installed.iter().filter(|name| name.to_lowercase().contains(&word)).take(5).map(String::as_str).collect();
        Err(match similar.is_empty() {
            true => package.not_installed(),
            false => package.not_installed().with_hint(format!("did you mean {}?", similar.join(", ").escape_debug())),
        })
    }
}

impl PackageName {
    pub(crate) fn not_installed(&self) -> Error {
        Error::new(Code::PackageNotFound, format!("no installed package is named {self}"))
            .with_hint("adb_list_packages lists what is")
    }
}
