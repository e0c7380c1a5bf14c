//! `adbwire frames`

use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use clap::value_parser;

use super::{interrupted, output};
use crate::{
    Client, Error, Result,
    android::screen,
    http::{self, Guard, mjpeg},
};

const JPEG_QUALITY: u8 = 80;

/// Stream the screen to a folder or a browser
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").required(true))]
pub(super) struct Frames {
    /// Write numbered .jpg files here, after any that it has, and print their paths
    #[arg(long, value_name = "DIR", group = "destination")]
    out: Option<PathBuf>,
    /// Serve motion JPEG on this loopback port, or IP:PORT
    #[arg(long, value_name = "ADDR", group = "destination", value_parser = http::parse_address)]
    mjpeg: Option<SocketAddr>,
    /// Pixels on the long side [default: the screen's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_size: Option<u32>,
    /// At most this many frames a second, such as 30 or 0.5 [default: 120]
    #[arg(long = "fps", value_name = "N", value_parser = interval)]
    interval: Option<Duration>,
    /// Stop after this many frames
    #[arg(long, value_name = "N", conflicts_with = "mjpeg", value_parser = value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Keep frames that equal the one before
    #[arg(long)]
    all: bool,
    /// A physical display's id [default: the one that is on]
    #[arg(long, value_name = "ID")]
    display: Option<u64>,
}

impl Frames {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let device = client.only_device().await?;
        let frames = self.display.map_or(device.screen(), |id| device.screen().display(id)).frames();
        let frames = frames.max_side(self.max_size.unwrap_or(u32::MAX)).unchanged(self.all);
        let frames = self.interval.into_iter().fold(frames, screen::Frames::interval);
        let work = async {
            match (self.out, self.mjpeg) {
                (Some(folder), _) => save(frames, &folder, self.count.unwrap_or(u64::MAX)).await,
                (None, address) => {
                    // A device that cannot be watched is said now, and not when a viewer comes.
                    frames.clone().stream().next().await.transpose()?;
                    serve(frames, address.expect("one of the two is required"), client).await
                }
            }
        };
        tokio::select! {
            ended = work => ended.map(|()| ExitCode::SUCCESS),
            () = interrupted() => Ok(ExitCode::SUCCESS),
        }
    }
}

async fn save(frames: screen::Frames, folder: &Path, count: u64) -> Result<()> {
    let listing =
        fs::create_dir_all(folder).and_then(|()| folder.read_dir()).map_err(|error| Error::local(folder, error))?;
    let numbers =
        listing.filter_map(|entry| entry.ok()?.file_name().to_str()?.strip_suffix(".jpg")?.parse::<u32>().ok());
    let last = u64::from(numbers.max().unwrap_or(0));
    let mut frames = frames.jpegs(JPEG_QUALITY);
    for number in (last + 1..).take(count as usize) {
        let Some(frame) = frames.next().await.transpose()? else { break };
        let path = folder.join(format!("{number:06}.jpg"));
        let write = move || {
            crate::files::write(&path, &frame.picture.bytes)?;
            output::write(format!("{}\n", path.display()).as_bytes())
        };
        if !crate::offload(write).await? {
            break;
        }
    }
    Ok(())
}

async fn serve(frames: screen::Frames, address: SocketAddr, client: &Client) -> Result<()> {
    let (listener, address) = http::bind(address).await?;
    let guard = Arc::new(Guard::new(address, client.data_dir(), Vec::new())?);
    output::say(guard.invitation("/"))?;
    eprintln!("That address admits one browser. Programs read /stream with the bearer token in {}", guard.token_source);
    let routes = mjpeg::routes(move || frames.clone().jpegs(JPEG_QUALITY));
    Ok(axum::serve(listener, guard.protect(routes)).await?)
}

fn interval(fps: &str) -> Result<Duration, &'static str> {
    let fps = fps.parse::<f64>().ok().filter(|fps| (0.0001..=1000.0).contains(fps));
    fps.map(|fps| Duration::from_secs_f64(1.0 / fps)).ok_or("give a number from 0.0001 to 1000")
}
