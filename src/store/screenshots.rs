//! Screenshots to compare later ones with.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Record, Saved, Shelf, Store, safe_name};
use crate::{Code, Error, Result, android::screen::Frame, files};

/// What is known about a baseline's PNG.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct ScreenshotBaseline {
    pub width: u32,
    pub height: u32,
    pub bytes: usize,
    pub sha256: String,
}

impl Record for ScreenshotBaseline {
    const FOLDER: &'static str = "screenshot-baselines";
}

/// The screenshot baselines. Each is a record and a PNG named by its hash, so the two cannot fall out of step.
#[derive(Debug, Clone)]
pub struct ScreenshotBaselines(Store);

impl Store {
    /// Screenshots to compare later ones with.
    pub fn screenshot_baselines(&self) -> ScreenshotBaselines {
        ScreenshotBaselines(self.clone())
    }
}

impl ScreenshotBaselines {
    /// Their records.
    pub fn shelf(&self) -> Shelf<ScreenshotBaseline> {
        self.0.shelf()
    }

    /// Saves `frame` as `name`. Returns its record and the backup of the one that it replaced, whose PNG stays.
    pub async fn save(
        &self,
        name: &str,
        serial: &str,
        frame: Frame,
    ) -> Result<(Saved<ScreenshotBaseline>, Option<PathBuf>)> {
        let (this, record) = (self.clone(), self.shelf().path_of(name));
        let (baseline, backup) = crate::offload(move || {
            this.0.folder(ScreenshotBaseline::FOLDER)?;
            let png = frame.to_png();
            let (width, height) = (frame.width(), frame.height());
            let baseline = ScreenshotBaseline { width, height, bytes: png.len(), sha256: crate::sha256(&png) };
            files::write_durably(&this.picture(&baseline), &png)?;
            Ok::<_, Error>((baseline, files::back_up(&record)?))
        })
        .await?;
        Ok((self.shelf().put(name, Some(serial), baseline).await?, backup))
    }

    /// A baseline's record, or `BASELINE_NOT_FOUND`.
    pub async fn get(&self, name: &str) -> Result<Saved<ScreenshotBaseline>> {
        let missing = || Error::new(Code::BaselineNotFound, format!("there is no baseline {:?}", safe_name(name)));
        self.shelf().get(name).await?.ok_or_else(missing)
    }

    /// Where a baseline's PNG is.
    pub fn picture(&self, baseline: &ScreenshotBaseline) -> PathBuf {
        let name = safe_name(crate::first_chars(&baseline.sha256, 24));
        self.0.root().join(ScreenshotBaseline::FOLDER).join(name + ".png")
    }

    /// A baseline's PNG, or `INTEGRITY_FAILED` if it is missing or has changed.
    pub async fn read(&self, baseline: &ScreenshotBaseline) -> Result<Vec<u8>> {
        let (path, expected) = (self.picture(baseline), baseline.sha256.clone());
        let damaged = |why: String| Error::new(Code::IntegrityFailed, why).with_hint("take the baseline again");
        crate::offload(move || match std::fs::read(&path) {
            Ok(png) if crate::sha256(&png) == expected => Ok(png),
            Ok(_) => Err(damaged(format!("{} does not match its hash", path.display()))),
            Err(error) => Err(damaged(format!("{}: {error}", path.display()))),
        })
        .await
    }
}
