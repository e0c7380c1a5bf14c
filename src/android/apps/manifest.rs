//! What an APK on this computer says about itself.

use std::{fs::File, io::Read, path::Path};

use serde::Serialize;

use crate::{Error, Result, android::PackageName};

const LARGEST_MANIFEST: u64 = 16 << 20;

/// The facts in an APK's `AndroidManifest.xml`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Manifest {
    /// The app's id.
    pub package: PackageName,
    /// The number that orders its versions.
    pub version_code: Option<u64>,
    /// The version that people see.
    pub version_name: Option<String>,
    /// The split's name. The base APK has none.
    pub split: Option<String>,
    /// The class of its test runner, if it is a test APK.
    pub runner: Option<String>,
    /// The package that its runner tests.
    pub tested_package: Option<String>,
}

impl Manifest {
    /// Reads the manifest, and nothing else, from an APK. This blocks.
    pub fn read(apk: &Path) -> Result<Self> {
        let not_apk = |why: &dyn std::fmt::Display| Error::invalid(format!("{} is not an APK: {why}", apk.display()));
        if !apk.metadata().map_err(|error| Error::local(apk, error))?.is_file() {
            return Err(not_apk(&"it is not a regular file"));
        }
        let file = File::open(apk).map_err(|error| Error::local(apk, error))?;
        let mut archive = zip::ZipArchive::new(std::io::BufReader::new(file)).map_err(|error| not_apk(&error))?;
        if archive.index_for_name("BundleConfig.pb").is_some() {
            return Err(not_apk(&"it is an app bundle, which a device cannot install")
                .with_hint("build APKs from it with `bundletool build-apks`, or build the assemble task"));
        }
        let entry = archive.by_name("AndroidManifest.xml").map_err(|_| not_apk(&"it has no AndroidManifest.xml"))?;
        if entry.size() > LARGEST_MANIFEST {
            return Err(not_apk(&format_args!("its manifest is over {}", crate::limit_size(LARGEST_MANIFEST))));
        }
        let mut binary = Vec::new();
        entry.take(LARGEST_MANIFEST).read_to_end(&mut binary).map_err(|error| not_apk(&error))?;
        let xml = apk_info_axml::AXML::new(&mut &binary[..], None).map_err(|error| not_apk(&error))?;
        let value = |tag, name| xml.get_attribute_value(tag, name, None).filter(|value| !value.is_empty());
        let package = value("manifest", "package").and_then(|name| name.parse().ok());
        Ok(Self {
            package: package.ok_or_else(|| not_apk(&"its manifest names no package"))?,
            version_code: value("manifest", "versionCode").and_then(|code| code.parse().ok()),
            // A name that starts with `@` points into the resources, which are not read.
            version_name: value("manifest", "versionName").filter(|name| !name.starts_with('@')),
            split: value("manifest", "split"),
            runner: value("instrumentation", "name"),
            tested_package: value("instrumentation", "targetPackage"),
        })
    }
}
