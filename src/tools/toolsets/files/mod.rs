//! Move, read and edit device files.

mod change;
mod read;
mod transfer;

use crate::{android::files::Files, tools::prelude::*};

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<transfer::Push>(),
        Entry::of::<transfer::Pull>(),
        Entry::of::<read::Ls>(),
        Entry::of::<read::Cat>(),
        Entry::of::<change::FileWrite>(),
        Entry::of::<read::FindFiles>(),
        Entry::of::<read::GrepFiles>(),
        Entry::of::<read::FileStat>(),
        Entry::of::<read::FileChecksum>(),
        Entry::of::<read::FileFsinfo>(),
        Entry::of::<change::Mkdir>(),
        Entry::of::<change::Rm>(),
        Entry::of::<change::FileMove>(),
        Entry::of::<change::FileCopy>(),
        Entry::of::<change::FileChmod>(),
        Entry::of::<change::FileChown>(),
        Entry::of::<change::FileTouch>(),
        Entry::of::<change::FileReplace>(),
    ]
}

async fn files(call: &Call, root: bool) -> Result<Files> {
    let device = call.device().await?;
    let files = if root { device.as_root().await?.files() } else { device.files() };
    if device.serial() != crate::transport::LOCAL_SERIAL {
        return Ok(files);
    }
    let paths = call.paths();
    Ok(files.fenced(move |path, writes| paths.ensure_open_on_device(path.as_ref(), writes)))
}

fn noted(caveat: Option<&str>) -> String {
    caveat.map(|caveat| format!("\nNote: {caveat}.")).unwrap_or_default()
}
