//! Installs that can be undone: each is entered in the ledger, with a copy of its APKs.

use std::path::PathBuf;

use super::{Apps, Install, Installed, Manifest};
use crate::{
    Code, Error, Result,
    android::PackageName,
    command,
    store::{Operation, Store, hash_of_hashes},
};

impl<'a> Apps<'a> {
    /// Installs APKs and enters that in `store`'s ledger, failure included, so that it can be rolled back.
    ///
    /// What it replaces is first fetched from the device, unless that is kept already. A ledger that cannot be
    /// written does not stop the install: the second value says what could not be kept.
    pub async fn install_recorded(
        &self,
        store: &Store,
        apks: Vec<PathBuf>,
        configure: impl FnOnce(Install<'a>) -> Install<'a>,
    ) -> Result<(Installed, Option<Error>)> {
        let target = apks.iter().map(|apk| apk.to_string_lossy()).collect::<Vec<_>>().join(", ");
        let files = apks.clone();
        let (inspected, record) =
            tokio::join!(crate::offload(move || super::install::inspect(files)), self.begin(store, "install"));
        let record = record.map(|record| Operation { target: Some(target), ..record });
        if let (Err(_), Ok(record)) = (&inspected, &record) {
            drop(store.ledger().append(record.clone().ended(&inspected)).await);
        }
        let (manifest, record) = (inspected?.1, record?);
        let install = async {
            let first_copy = self.keep_installed(store, &manifest.package).await;
            (first_copy, jiff::Timestamp::now(), configure(self.install_splits(&apks)).await)
        };
        let ((first_copy, time, installed), set) = tokio::join!(install, store.apk_archive().add(apks.clone()));
        let record = Operation { sha256: set.clone().ok(), time, ..record.of_app(&manifest) };
        let recorded = store.ledger().append(record.ended(&installed)).await;
        Ok((installed?, first_copy.err().or(set.err()).or(recorded.err())))
    }

    /// Installs the latest good APK set that differs from the installed one, or that of the entry `id`.
    ///
    /// It restores code and not data, and never uninstalls to force a downgrade.
    pub async fn roll_back(&self, store: &Store, package: &PackageName, id: Option<&str>) -> Result<Installed> {
        let installed = self.keep_installed(store, package).await?;
        let is_wanted = |entry: &Operation| id.map_or(entry.sha256 != installed, |id| entry.id == id);
        let entry = self.good_sets(store, package).await?.rfind(is_wanted).ok_or_else(|| {
            Error::new(Code::NotFound, format!("the ledger has no such good install of {package} on this device"))
        })?;
        let blank = self.begin(store, "rollback").await?;
        let restore = async {
            let apks = store.apk_archive().get(entry.sha256.as_deref().unwrap_or_default()).await?;
            let restored = self.install_splits(apks).downgrade(true).allow_test(true).await?;
            match self.info(package).await?.version_code {
                now if now == restored.manifest.version_code => Ok(restored),
                now => Err(Error::new(Code::VerifyFailed, format!("the device now has version code {now:?}"))),
            }
        };
        let restored = restore.await;
        let Operation { id, package, version_code, version_name, sha256, .. } = entry;
        let record = Operation { target: Some(id), package, version_code, version_name, sha256, ..blank };
        store
            .ledger()
            .append(record.ended(&restored))
            .await
            .map_err(|error| error.context("it ran, but is not on record"))?;
        restored
    }

    /// Keeps a copy of what is installed, and returns its hash. `None` if the app is not installed.
    async fn keep_installed(&self, store: &Store, package: &PackageName) -> Result<Option<String>> {
        let newest = self.good_sets(store, package).await?.next_back().and_then(|entry| entry.sha256);
        // The archive is asked twice: a set is briefly absent while an install of the same files replaces it.
        if let Some(hash) = &newest
            && let was_kept = store.apk_archive().renew(hash)
            && self.installed_hash(package).await == newest
            && (was_kept || store.apk_archive().renew(hash))
        {
            return Ok(newest);
        }
        let parent = store.folder("apk-archive")?;
        let folder =
            tempfile::Builder::new().prefix(".").tempdir_in(&parent).map_err(|error| Error::local(&parent, error))?;
        let apks: Vec<PathBuf> = match self.extract(package, folder.path()).await {
            Err(error) if error.code() == Code::PackageNotFound => return Ok(None),
            files => files?.into_iter().map(|(path, _)| path).collect(),
        };
        let hash = Some(store.apk_archive().add(apks.clone()).await?);
        if hash != newest {
            let manifest = crate::offload(move || super::install::inspect(apks)).await?.1;
            let found = self.begin(store, "found").await?.of_app(&manifest);
            store.ledger().append(Operation { sha256: hash.clone(), ..found }).await?;
        }
        Ok(hash)
    }

    /// The installed set's hash, if the device can work it out: `sha256sum` came with Android 8.
    async fn installed_hash(&self, package: &PackageName) -> Option<String> {
        let splits = self.splits(package).await.ok()?;
        let sums = self.device.query(command!("sha256sum").args(splits.iter().map(|split| &split.path))).await.ok()?;
        Some(hash_of_hashes(sums.lines().filter_map(|line| line.split(' ').next()).map(Into::into).collect()))
    }

    async fn good_sets(
        &self,
        store: &Store,
        package: &str,
    ) -> Result<impl DoubleEndedIterator<Item = Operation> + use<>> {
        let serial = self.device.serial_for_records(store).await?;
        let mut history = store.ledger().history(&serial, Some(package)).await?.operations;
        history.retain(|entry| entry.succeeded() && entry.sha256.is_some());
        Ok(history.into_iter())
    }

    async fn begin(&self, store: &Store, operation: &str) -> Result<Operation> {
        Ok(Operation::new(operation, &self.device.serial_for_records(store).await?))
    }
}

impl Operation {
    /// Fills in the package and version.
    pub fn of_app(self, manifest: &Manifest) -> Self {
        let (package, version_name) = (Some(manifest.package.to_string()), manifest.version_name.clone());
        Self { package, version_name, version_code: manifest.version_code, ..self }
    }
}
