//! Disk images, in one folder.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{IMG, program};
use crate::{Code, Error, Result, store::Store};

const FOLDER: &str = "qemu-images";

#[derive(Clone, Copy, Default, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    #[default]
    Qcow2,
    Raw,
}

const FORMATS: [&str; 2] = ["qcow2", "raw"];
const EXTENSIONS: [&str; 3] = ["qcow2", "img", "raw"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Image {
    name: String,
    pub path: PathBuf,
    file_bytes: u64,
}

pub(crate) struct Inspected {
    pub format: String,
    pub virtual_bytes: u64,
}

pub(crate) struct Images {
    pub folder: PathBuf,
}

impl Images {
    pub fn of(store: &Store) -> Result<Self> {
        let folder = store.folder(FOLDER)?;
        Ok(Self { folder: dunce::canonicalize(&folder).map_err(|error| Error::local(&folder, error))? })
    }

    /// Links are left out, since they lead outside the folder.
    pub fn list(&self) -> Result<Vec<Image>> {
        let image = |entry: fs::DirEntry| {
            let (path, metadata) = (entry.path(), entry.metadata().ok().filter(fs::Metadata::is_file)?);
            let name = path.file_stem()?.to_str()?.into();
            EXTENSIONS.contains(&path.extension()?.to_str()?).then_some(Image {
                name,
                path,
                file_bytes: metadata.len(),
            })
        };
        let entries = fs::read_dir(&self.folder).map_err(|error| Error::local(&self.folder, error))?;
        let mut images: Vec<_> = entries.flatten().filter_map(image).collect();
        images.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(images)
    }

    pub fn find(&self, name: &str) -> Result<Option<Image>> {
        Ok(self.list()?.into_iter().find(|image| image.name == name || image.path == self.folder.join(name)))
    }

    pub async fn create(&self, name: &str, format: Format, size_mb: u32) -> Result<(PathBuf, Inspected)> {
        let qemu_img = program(IMG)?;
        let exists = || Error::invalid(format!("there is an image {name} already, and it was left alone"));
        if self.find(name)?.is_some() {
            return Err(exists());
        }
        // It has its name only when it is whole, and `qemu-img` would overwrite another.
        let local = |error| Error::local(&self.folder, error);
        let draft = tempfile::NamedTempFile::new_in(&self.folder).map_err(local)?;
        let create = qemu_img.args(["create", "-f", FORMATS[format as usize]]).arg(draft.path());
        create.arg(format!("{size_mb}M")).query().await?;
        let inspected = inspect(draft.path()).await?;
        let path = self.folder.join(format!("{name}.{}", EXTENSIONS[format as usize]));
        draft.persist_noclobber(&path).map_err(|_| exists())?;
        Ok((path, inspected))
    }

    pub async fn delete(&self, image: &Image) -> Result<()> {
        // Any QEMU that runs it holds a lock, whoever started it. A damaged image can still be deleted.
        match inspect(&image.path).await {
            Err(error) if error.message().contains("Is another process using the image") => Err(in_use(&image.path)),
            _ => fs::remove_file(&image.path).map_err(|error| Error::local(&image.path, error)),
        }
    }
}

pub(crate) fn in_use(image: &Path) -> Error {
    Error::new(Code::PermissionDenied, format!("{} is in use by a VM", image.display())).with_hint("stop it first")
}

/// Refuses an image that would lead QEMU to other files, which may lie outside the allowed folders.
pub(super) async fn inspect(path: &Path) -> Result<Inspected> {
    // A guest can write any header into a raw image, so its name counts for more than its content.
    let is_raw = path.extension().is_some_and(|extension| extension == "img" || extension == "raw");
    let info =
        program(IMG)?.args(["info", "--output=json"]).args(is_raw.then_some(["-f", "raw"]).into_iter().flatten());
    let info: Value = serde_json::from_str(&info.arg(path).query().await?).unwrap_or_default();
    let format = info["format"].as_str().unwrap_or_default();
    let refers = info.get("backing-filename").or(info["format-specific"]["data"].get("data-file")).is_some();
    match info["virtual-size"].as_u64() {
        Some(virtual_bytes) if FORMATS.contains(&format) && !refers => {
            Ok(Inspected { format: format.into(), virtual_bytes })
        }
        _ => Err(Error::new(
            Code::PathNotAllowed,
            format!("{} is not a raw or qcow2 image that stands alone", path.display()),
        )
        .with_hint("make one with `qemu-img convert -O qcow2`")),
    }
}
