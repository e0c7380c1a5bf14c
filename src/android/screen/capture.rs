//! The routes by which a frame reaches this computer.
//!
//! `screencap -p` spends most of its time in the device's PNG encoder, so the fast routes take raw
//! pixels and have something quicker compress them.

use std::io::{self, Read};

use adb_proto::{banner::feature, sync::Codec};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Frame, frame::unusable, raw};
use crate::{
    Code, Command, Compression, Device, Error, Output, Result, command,
    services::{shell::Scratch, sync::Pipeline},
    transport::Session,
};

/// On a faster link, in bytes a second, raw pixels arrive before `gzip` would be done.
const GZIP_PAYS_BELOW: f64 = 100e6;
/// Enough to overlap the captures of a stream of frames.
const IDLE_FOLDERS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Route {
    /// Into a file, which adbd compresses as it is pulled.
    File(Codec),
    Gzip,
    Raw,
    Png,
}

/// What one link has learned and keeps.
#[derive(Default)]
struct Camera {
    folders: Mutex<Vec<Scratch>>,
    /// Routes that failed where a later one worked.
    broken: Mutex<Vec<Route>>,
}

pub(super) struct Captured {
    pub frame: Frame,
    pub has_other_displays: bool,
}

pub(super) async fn capture(device: &Device, display: Option<u64>) -> Result<Captured> {
    let session = device.session().await?;
    let camera = session.state::<Camera>();
    let screencap = command!("screencap").args(display.iter().flat_map(|id| ["-d".into(), id.to_string()]));
    let mut routes = routes(&session);
    routes.retain(|route| !camera.broken.lock().contains(route));
    let mut failure = None;
    for (tried, &route) in routes.iter().enumerate() {
        let taken = match route {
            Route::File(codec) => through_file(device, &camera, screencap.clone(), codec).await,
            _ => through_stdout(device, screencap.clone(), route).await,
        };
        match taken {
            Ok(captured) => {
                camera.broken.lock().extend(&routes[..tried]);
                return Ok(captured);
            }
            Err(error) if matches!(error.code(), Code::ConnectionLost | Code::Timeout | Code::LimitReached) => {
                return Err(error);
            }
            Err(error) => {
                tracing::debug!("screenshot by {route:?}: {}", error.message());
                failure = Some(error);
            }
        }
    }
    Err(failure.expect("the last route is never marked broken"))
}

/// The routes worth trying, the fastest first.
fn routes(session: &Session) -> Vec<Route> {
    // Frames compress so well that LZ4 pays on any link.
    let codec = Compression::Auto.codec(session).or(Compression::Lz4.codec(session));
    let has_v2 = session.features().has(feature::SHELL_V2);
    let is_slow = session.channel.rate().unwrap_or(0.0) < GZIP_PAYS_BELOW;
    let routes = [codec.map(Route::File), (has_v2 && is_slow).then_some(Route::Gzip), has_v2.then_some(Route::Raw)];
    routes.into_iter().flatten().chain([Route::Png]).collect()
}

async fn through_file(device: &Device, camera: &Camera, screencap: Command, codec: Codec) -> Result<Captured> {
    let pipeline = Pipeline::new(device).await?;
    let idle = camera.folders.lock().pop();
    let mut folder = match idle.and_then(|mut folder| folder.shell.is_usable().then_some(folder)) {
        Some(folder) => folder,
        None => Scratch::temporary(device).await?.0,
    };
    let path = [&folder.folder_in(Scratch::TEMPORARY.as_bytes())[..], b"/frame"].concat();
    let output = folder.shell.run_in_place(&screencap.syntax(">").arg_bytes(&path)).await?.checked("screencap")?;

    // Unlinked as soon as adbd has it open, the file seldom reaches flash.
    let (began, has_begun) = oneshot::channel();
    let pull = pipeline.read(&path, Some(codec), |content| {
        let header = raw::Header::read(content);
        began.send(()).ok();
        header?.read_pixels(content)
    });
    let unlink = async {
        has_begun.await.ok();
        folder.shell.run_in_place(&command!("rm").arg_bytes(&path)).await?.checked("rm")
    };
    let (frame, unlinked) = tokio::join!(pull, unlink);
    let mut folders = camera.folders.lock();
    if unlinked.is_ok() && folders.len() < IDLE_FOLDERS {
        folders.push(folder);
    }
    Ok(Captured { frame: frame?, has_other_displays: warns_of_displays(&output) })
}

async fn through_stdout(device: &Device, screencap: Command, route: Route) -> Result<Captured> {
    let line = match route {
        Route::Gzip => screencap.syntax("| gzip -1"),
        Route::Png => screencap.arg("-p"),
        _ => screencap,
    };
    let output = device.run(line).await?;
    if output.stdout.is_empty() && output.exit != 127 && output.stderr.trim_ascii().is_empty() {
        return Err(Error::new(Code::PermissionDenied, "the device gave no picture")
            .with_hint("a protected window (FLAG_SECURE) is probably showing. Its UI tree can still be read"));
    }
    let output = output.checked("screencap")?;
    crate::offload(move || {
        let read_raw = |mut content: &mut dyn Read| raw::Header::read(&mut content)?.read_pixels(&mut content);
        let frame = match route {
            Route::Gzip => read_raw(&mut flate2::read::GzDecoder::new(&output.stdout[..])),
            Route::Png => Frame::from_png(&output.stdout).map_err(io::Error::from),
            _ => read_raw(&mut &output.stdout[..]),
        };
        let frame = frame.map_err(|error| error.downcast::<Error>().unwrap_or_else(unusable))?;
        Ok(Captured { frame, has_other_displays: warns_of_displays(&output) })
    })
    .await
}

fn warns_of_displays(output: &Output) -> bool {
    output.error_text().contains("Multiple displays")
}
