//! Installing and uninstalling apps.

use std::{fmt, path::PathBuf, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use serde::Serialize;
use tokio::time::{Instant, sleep};

use super::{Apps, Manifest, Origin};
use crate::{
    Code, Error, Progress, Result,
    android::PackageName,
    command,
    services::{
        install::{self, Part},
        sync::Observer,
    },
};

/// What the package manager says while Android is still starting.
const STILL_BOOTING: [&str; 3] =
    ["Can't find service: package", "Could not access the Package Manager", "before system providers are installed"];
const BOOT_POLL: Duration = Duration::from_millis(250);
const REMEDIES: [(&str, &str); 13] = [
    ("ALREADY_EXISTS", "allow replacing it"),
    ("INSUFFICIENT_STORAGE", "free some space on the device"),
    (
        "UPDATE_INCOMPATIBLE",
        "the installed app has another signing key. Sign with that key, or uninstall it first, which erases its data",
    ),
    ("VERSION_DOWNGRADE", "a newer version is installed. Allow a downgrade, which Android grants to debuggable apps"),
    ("OLDER_SDK", "the device's Android is older than the app's minSdk"),
    ("DEPRECATED_SDK_VERSION", "raise the app's targetSdk, or install with --bypass-low-target-sdk-block"),
    ("TEST_ONLY", "allow test APKs (-t)"),
    ("MISSING_SPLIT", "install the base and its splits together"),
    ("NO_MATCHING_ABIS", "build the app for this device's processor"),
    ("NO_CERTIFICATES", "sign the APK"),
    ("USER_RESTRICTED", "switch on \"Install via USB\" in the developer options, and accept any prompt on the screen"),
    ("VERIFICATION_FAILURE", "switch off \"Verify apps over USB\" in the developer options"),
    ("ABORTED", "accept the prompt on the device's screen"),
];

/// An app that the package manager has accepted.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Installed {
    /// The base APK's manifest, or the first split's when splits were added to an app.
    #[serde(flatten)]
    pub manifest: Manifest,
    /// The size of its files.
    pub bytes: u64,
}

/// An install that starts when it is awaited. See [`Apps::install`].
#[must_use = "await it"]
pub struct Install<'a> {
    apps: Apps<'a>,
    files: Vec<PathBuf>,
    replace: bool,
    options: Vec<String>,
    observer: Option<Observer>,
}

impl<'a> Apps<'a> {
    /// Installs an APK, replacing an earlier version and keeping its data. It never uninstalls to make way.
    ///
    /// While Android is still starting, it waits for the package manager up to the device's timeout.
    pub fn install(&self, apk: impl Into<PathBuf>) -> Install<'a> {
        self.install_splits([apk])
    }

    /// Installs a base APK and its splits: all of them, or none.
    pub fn install_splits(&self, apks: impl IntoIterator<Item: Into<PathBuf>>) -> Install<'a> {
        let files = apks.into_iter().map(Into::into).collect();
        Install { apps: *self, files, replace: true, options: Vec::new(), observer: None }
    }

    /// Removes an app, and its data unless `keep_data`.
    pub async fn uninstall(&self, package: &PackageName, keep_data: bool) -> Result<()> {
        let line = command!("pm", "uninstall").args(keep_data.then_some("-k")).arg(package);
        let Err(refusal) = install::succeeded(&self.device.run(line).await?) else { return Ok(()) };
        // Android gives the same reason for a missing package as for any other.
        self.ensure_installed(package).await?;
        Err(Error::new(Code::CommandFailed, format!("{package} was not uninstalled: {}", refusal.message()))
            .with_hint("system apps and device administrators cannot be uninstalled"))
    }
}

impl Install<'_> {
    /// With `false`, fails if the app is installed already.
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// Allows a lower version than the installed one.
    pub fn downgrade(self, downgrade: bool) -> Self {
        self.flag("-d", downgrade)
    }

    /// Allows an APK that is marked as for tests only, as those that an IDE builds are.
    pub fn allow_test(self, allow: bool) -> Self {
        self.flag("-t", allow)
    }

    /// Grants every runtime permission that the app asks for.
    pub fn grant_permissions(self, grant: bool) -> Self {
        self.flag("-g", grant)
    }

    /// Adds options of `pm install`, such as `--user` and `10`.
    pub fn options(mut self, words: impl IntoIterator<Item: Into<String>>) -> Self {
        self.options.extend(words.into_iter().map(Into::into));
        self
    }

    /// Calls `observer` as the files are sent.
    pub fn progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    fn flag(mut self, flag: &str, on: bool) -> Self {
        self.options.retain(|option| option != flag);
        self.options(on.then_some(flag))
    }

    async fn run(mut self) -> Result<Installed> {
        let (device, files) = (self.apps.device, std::mem::take(&mut self.files));
        let (parts, manifest) = crate::offload(move || inspect(files)).await?;
        if self.replace {
            self.options.insert(0, "-r".into());
        // From Android 9 the package manager replaces whether asked to or not.
        } else if self.apps.list(Origin::All).await?.iter().any(|name| *name == *manifest.package) {
            let reason = format!("INSTALL_FAILED_ALREADY_EXISTS: {} is installed already", manifest.package);
            return Err(with_remedy(Error::new(Code::InstallFailed, reason)));
        }
        // Before Android 6 every permission is granted at install, and the option is unknown.
        if self.options.iter().any(|option| option == "-g") && device.api_level().await? < 23 {
            self = self.grant_permissions(false);
        }
        device.count_action();
        let deadline = Instant::now() + device.timeout();
        while let Err(error) = install::install(device, &parts, &self.options, self.observer.clone()).await {
            if !STILL_BOOTING.iter().any(|sign| error.message().contains(sign)) {
                return Err(with_remedy(error));
            }
            if Instant::now() > deadline {
                let error = error.context("the device is online, but its package manager has not started");
                return Err(error.with_hint("wait until it has booted, or allow more time"));
            }
            sleep(BOOT_POLL).await;
        }
        Ok(Installed { manifest, bytes: parts.iter().map(|part| part.size).sum() })
    }
}

impl<'a> IntoFuture for Install<'a> {
    type Output = Result<Installed>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Installed {}", self.manifest.package)?;
        self.manifest.version_name.iter().try_for_each(|name| write!(f, " {}", crate::printable(name)))?;
        self.manifest.version_code.iter().try_for_each(|code| write!(f, " (version code {code})"))
    }
}

pub(super) fn inspect(files: Vec<PathBuf>) -> Result<(Vec<Part>, Manifest)> {
    let (mut parts, mut manifests) = (Vec::new(), Vec::new());
    for path in files {
        if !crate::store::is_companion(&path) {
            manifests.push(Manifest::read(&path)?);
        }
        parts.push(Part { size: path.metadata().map_err(|error| Error::local(&path, error))?.len(), path });
    }
    let base = manifests.into_iter().min_by_key(|manifest| manifest.split.is_some());
    Ok((parts, base.ok_or_else(|| Error::invalid("no APK was given"))?))
}

fn with_remedy(error: Error) -> Error {
    let remedy = REMEDIES.iter().find(|(code, _)| error.message().contains(&format!("FAILED_{code}")));
    remedy.into_iter().fold(error, |error, (_, remedy)| error.with_hint(*remedy))
}
