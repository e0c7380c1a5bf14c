//! `adbwire screenshot`

use std::{path::PathBuf, process::ExitCode};

use super::output;
use crate::{Client, Error, Result};

const JPEG_QUALITY: u8 = 85;

/// Save a picture of the screen
#[derive(clap::Args)]
pub(super) struct Screenshot {
    /// A .png or .jpg file, or `-` for a PNG on stdout
    file: PathBuf,
    /// Pixels on the long side [default: the screen's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_size: Option<u32>,
    /// A physical display's id [default: the one that is on]
    #[arg(long, value_name = "ID")]
    display: Option<u64>,
}

impl Screenshot {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let is_jpeg = match self.file.extension().map(|it| it.to_string_lossy().to_lowercase()).as_deref() {
            Some("jpg" | "jpeg") => true,
            Some("png") | None => false,
            Some(other) => return Err(Error::invalid(format!("a screenshot is .png or .jpg, not .{other}"))),
        };
        let device = client.only_device().await?;
        let frame = self.display.map_or(device.screen(), |id| device.screen().display(id)).capture().await?;
        if frame.is_blank() {
            eprintln!("adbwire: the picture is blank: the screen is off, or its window is protected");
        }
        let frame = frame.fit(self.max_size.unwrap_or(u32::MAX));
        let picture = if is_jpeg { frame.to_jpeg(JPEG_QUALITY) } else { frame.to_png() };
        match self.file.as_os_str() == "-" {
            true => drop(output::write(&picture)?),
            false => {
                crate::files::write(&self.file, &picture)?;
                eprintln!("{}: {}x{}", self.file.display(), frame.width(), frame.height());
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
