//! `adbwire push` and `adbwire pull`

use std::{
    ffi::OsString,
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use adb_proto::sync::Kind;

use super::{output, progress::Bar, until_interrupted};
use crate::{Client, Code, Compression, Error, Result, Transfer, services::sync::Pipeline};

#[derive(clap::Args)]
struct Wire {
    /// Compress on the wire [default: any, which chooses by the link and the file]
    #[arg(short = 'z', value_name = "ALGORITHM", value_parser = ["any", "none", "lz4", "zstd", "brotli"])]
    algorithm: Option<String>,
    /// Do not compress
    #[arg(short = 'Z', overrides_with = "algorithm")]
    plain: bool,
    /// Print nothing but errors
    #[arg(short)]
    quiet: bool,
    /// Old adb asked for progress with this.
    #[arg(short = 'p', hide = true)]
    _progress: bool,
}

/// Copy files and folders to the device
#[derive(clap::Args)]
#[command(override_usage = "adbwire push [OPTIONS] LOCAL... REMOTE")]
pub(super) struct Push {
    /// What to copy, and last where to
    #[arg(required = true, num_args = 1..)]
    paths: Vec<OsString>,
    /// Skip files whose size and time are the same there
    #[arg(long)]
    sync: bool,
    #[command(flatten)]
    wire: Wire,
}

impl Push {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let Some((remote, sources @ [_, ..])) = self.paths.split_last() else {
            return Err(Error::invalid("push needs what to copy, and where to"));
        };
        let device = client.only_device().await?;
        if sources.len() > 1 {
            let target = Pipeline::new(&device).await?.stat_targets(&[remote.as_encoded_bytes()]).await?.remove(0);
            ensure_folder(remote, target.is_ok_and(|target| target.kind() == Kind::Directory))?;
        }
        let push = async |source: &OsString, bar: &Bar| {
            let push = device.push(source, remote.as_encoded_bytes()).only_changed(self.sync);
            let transfer = push.compression(self.wire.compression()).progress(bar.observer()).await?;
            Ok((Path::new(source).is_dir(), transfer))
        };
        self.wire.each(sources, "pushed", push).await
    }
}

/// Copy files and folders from the device
#[derive(clap::Args)]
#[command(override_usage = "adbwire pull [OPTIONS] REMOTE... [LOCAL]")]
pub(super) struct Pull {
    /// What to copy, and last where to [default: here]
    #[arg(required = true, num_args = 1..)]
    paths: Vec<OsString>,
    /// Keep each file's time and permissions
    #[arg(short = 'a')]
    preserve: bool,
    #[command(flatten)]
    wire: Wire,
}

impl Pull {
    pub async fn run(mut self, client: &Client) -> Result<ExitCode> {
        let local = if self.paths.len() > 1 { self.paths.remove(self.paths.len() - 1) } else { ".".into() };
        if self.paths.len() > 1 {
            ensure_folder(&local, Path::new(&local).is_dir())?;
        }
        let device = client.only_device().await?;
        let pull = async |source: &OsString, bar: &Bar| {
            let pull = device.pull(source.as_encoded_bytes(), &local).preserve(self.preserve);
            let transfer = pull.compression(self.wire.compression()).progress(bar.observer()).await?;
            Ok((Path::new(&transfer.destination).is_dir(), transfer))
        };
        self.wire.each(&self.paths, "pulled", pull).await
    }
}

impl Wire {
    fn compression(&self) -> Compression {
        match self.algorithm.as_deref().or(self.plain.then_some("none")) {
            Some("none") => Compression::None,
            Some("lz4") => Compression::Lz4,
            Some("zstd") => Compression::Zstd,
            _ => Compression::Auto,
        }
    }

    /// Copies every source, even after one has failed. `copy` also says whether it was a folder.
    async fn each(
        &self,
        sources: &[OsString],
        verb: &str,
        copy: impl AsyncFn(&OsString, &Bar) -> Result<(bool, Transfer)>,
    ) -> Result<ExitCode> {
        let (began, mut total, mut status) = (Instant::now(), [0; 3], ExitCode::SUCCESS);
        for source in sources {
            let name = source.to_string_lossy();
            let copied = until_interrupted(async { copy(source, &Bar::of_bytes(&name)).await }).await;
            match copied {
                Ok((is_folder, transfer)) => {
                    let notable = transfer.skipped.iter().filter(|why| !why.ends_with(": unchanged"));
                    notable.for_each(|why| output::warn(format_args!("skipped {why}")));
                    let counts = [transfer.files, transfer.skipped.len() as u64, transfer.bytes];
                    total = std::array::from_fn(|at| total[at] + counts[at]);
                    let slash = if is_folder && !name.ends_with('/') { "/" } else { "" };
                    self.summarize(&format!("{name}{slash}: "), verb, counts, transfer.elapsed)?;
                }
                Err(error) if error.code() == Code::Cancelled || error.is_outage() => return Err(error),
                Err(error) => {
                    output::warn(error);
                    status = ExitCode::FAILURE;
                }
            }
        }
        if sources.len() > 1 && status == ExitCode::SUCCESS {
            self.summarize("", verb, total, began.elapsed())?;
        }
        Ok(status)
    }

    fn summarize(&self, label: &str, verb: &str, [files, skipped, bytes]: [u64; 3], elapsed: Duration) -> Result<()> {
        let mut line = format!("{label}{} {verb}, {skipped} skipped.", crate::counted(files as usize, "file"));
        if bytes > 0 {
            let seconds = elapsed.as_secs_f64();
            line +=
                &format!(" {:.1} MB/s ({bytes} bytes in {seconds:.3}s)", bytes as f64 / seconds / f64::from(1 << 20));
        }
        if self.quiet { Ok(()) } else { output::say(line) }
    }
}

fn ensure_folder(target: &OsString, is_folder: bool) -> Result<()> {
    let error = || Error::invalid(format!("{} is not a folder", target.display()));
    is_folder.then_some(()).ok_or_else(|| error().with_hint("several sources need a folder that exists"))
}
