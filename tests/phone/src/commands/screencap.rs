//! `screencap`.

use super::Options;
use crate::{Exit, Picture, Process, Stop};

/// Physical display ids. A foldable's first display is the one that is off.
pub(super) const DISPLAYS: [u64; 2] = [4_619_827_259_835_644_672, 4_619_827_551_948_147_201];
const SEVERAL_DISPLAYS: &str = "\
[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first display found, \
however this default is not guaranteed to be consistent across captures.
A display ID can be specified with the [-d display-id] option.
See \"dumpsys SurfaceFlinger --display-id\" for valid display IDs.
";

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let (api, options) = (process.api(), Options::parse(arguments, "-p -d=")?);
    let path = options.operands.first();
    let (foldable, secure) = {
        let model = process.model();
        (model.foldable, model.secure)
    };
    let noise = process.faults().screencap_noise.clone();
    process.err(noise.unwrap_or_default())?;
    if foldable && !options.has("-d") {
        process.err(SEVERAL_DISPLAYS)?;
    }
    let known = if api >= 29 { &DISPLAYS } else { &[0, 1] };
    let wanted = options.number("-d")?.unwrap_or(known[0]);
    let display = known[..=foldable.into()].iter().position(|id| *id == wanted);
    if let Some(path) = path {
        process.write_file(path, &[]).map_err(|errno| Stop::Failed(format!("Error opening file: {path} ({errno})")))?;
    }
    // Through Android 13 a secure window fails the whole capture, which old versions do not report.
    if display.is_none() || secure && api < 34 {
        return Ok((api >= 29).into());
    }
    let mut picture = process.model().capture();
    if foldable && display == Some(0) {
        picture = Picture::plain(picture.width, picture.height, [0, 0, 0, 255]);
    }
    // Android 5 captures in the natural orientation.
    let turns = if api < 23 { process.model().rotation } else { 0 };
    picture = (0..turns).fold(picture, |picture, _| picture.turned());
    let bytes = if options.has("-p") || path.is_some_and(|path| path.ends_with(".png")) {
        picture.to_png()
    } else {
        let header = [picture.width, picture.height, 1, 1].map(u32::to_le_bytes);
        [header[..if api >= 27 { 4 } else { 3 }].as_flattened(), &picture.rgba].concat()
    };
    // Writes go unchecked, so a full disk exits 0.
    path.map_or_else(|| process.out(&bytes), |path| process.write_file(path, &bytes).map_or(Ok(0), |()| Ok(0)))
}
