//! Copies a file or tree from the device.

use std::{
    fs,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use adb_proto::sync::{self, Kind};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::{
    Compression, Guard, Item, Meter, Observer, Pipeline, Plan, Progress, Tally, Transfer,
    landing::Landing,
    pipeline::{file_error, is_refusal},
    remote_error, remote_path, split, walk,
};
use crate::{Code, Device, Error, Result};

/// Requests behind a refused file are sent again, so their number is bounded.
const FILES_IN_FLIGHT: usize = 2048;

impl Device {
    /// Copies a file or tree to `local`, or into it if it is a folder. Links are followed.
    ///
    /// Each file arrives under a temporary name and is then renamed, so a failed or cancelled pull
    /// never harms a file that was there. If some files fail, the others are still pulled.
    pub fn pull(&self, remote: impl AsRef<[u8]>, local: impl Into<PathBuf>) -> Pull<'_> {
        let (remote, local, compression) = (remote.as_ref().into(), local.into(), Compression::Auto);
        Pull { device: self, remote, local, compression, preserve: false, observer: None, guard: None, hidden: true }
    }

    /// Reads a file of at most `limit` bytes into memory.
    pub async fn read_file(&self, remote: impl AsRef<[u8]>, limit: u64) -> Result<Vec<u8>> {
        let remote = remote_path(remote.as_ref())?;
        let consume = move |file: &mut dyn Read| {
            let mut content = Vec::new();
            if file.take(limit.saturating_add(1)).read_to_end(&mut content)? as u64 > limit {
                return Err(Error::new(Code::LimitReached, format!("the file is larger than {limit} bytes")).into());
            }
            Ok(content)
        };
        self.repeat_if_lost(|| async {
            let pipeline = Pipeline::new(self).await?;
            pipeline.read(&remote, Compression::Auto.codec(&pipeline.session), consume).await
        })
        .await
    }
}

/// A pull that starts when it is awaited. See [`Device::pull`].
#[must_use = "await it"]
pub struct Pull<'a> {
    device: &'a Device,
    remote: Vec<u8>,
    local: PathBuf,
    compression: Compression,
    preserve: bool,
    observer: Option<Observer>,
    guard: Option<Guard>,
    hidden: bool,
}

impl Pull<'_> {
    /// Chooses the compression on the wire.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Keeps each file's time and permissions.
    pub fn preserve(self, preserve: bool) -> Self {
        Self { preserve, ..self }
    }

    /// Calls `observer` as content arrives, from another thread.
    pub fn progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Shows `guard` every path that would be written, before any is. Its error stops the pull.
    pub fn guard(self, guard: impl Fn(&Path) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { guard: Some(Arc::new(guard)), ..self }
    }

    /// Leaves out what has a name that starts with a dot, inside a tree, and lists it as skipped.
    pub fn without_hidden(self) -> Self {
        Self { hidden: false, ..self }
    }

    async fn run(self) -> Result<Transfer> {
        let began = Instant::now();
        let remote = remote_path(&self.remote)?;
        let (pipeline, destination, mut plan) = self.device.repeat_if_lost(|| self.plan(&remote)).await?;
        if !self.hidden {
            leave_out_hidden(&mut plan, &destination);
        }
        let guard = self.guard.clone();
        let plan = crate::offload(move || prepare(plan, guard)).await?;

        let meter = Arc::new(Meter::new(plan.files.iter().map(|file| file.size).sum(), self.observer.clone()));
        let tally = Arc::new(Mutex::new(Tally { failures: plan.failures, ..Tally::default() }));
        let tried = || {
            let tally = tally.lock();
            tally.files as usize + tally.failures.len()
        };
        let unplanned = tried();
        while let Some(batch) = plan.files[tried() - unplanned..].chunks(FILES_IN_FLIGHT).next() {
            match self.fetch(&pipeline, batch, &meter, &tally).await {
                Err(error) if !is_refusal(&error) => return Err(error.into()),
                Err(refusal) => {
                    let error = file_error(&plan.files[tried() - unplanned].remote, refusal);
                    tally.lock().record(Err(error));
                }
                Ok(()) => {}
            }
        }
        let tally = std::mem::take(&mut *tally.lock());
        tally.conclude(destination.display().to_string(), plan.skipped, began.elapsed())
    }

    async fn plan(&self, remote: &[u8]) -> Result<(Pipeline, PathBuf, Plan)> {
        let pipeline = Pipeline::new(self.device).await?;
        let facts = pipeline.stat_targets(&[remote]).await?.remove(0).map_err(|errno| remote_error(remote, errno))?;
        if facts.kind() == Kind::Other {
            return Err(remote_error(remote, "a socket or pipe cannot be pulled"));
        }
        let names_folder = self.local.to_string_lossy().ends_with(std::path::is_separator);
        let destination = match split(remote).1 {
            b"" | b"." | b".." => self.local.clone(),
            name if self.local.is_dir() || names_folder && facts.kind() != Kind::Directory => {
                self.local.join(walk::local_name(name)?)
            }
            _ => self.local.clone(),
        };
        let plan = walk::remote(self.device, &pipeline, (remote.into(), facts), destination.clone()).await?;
        Ok((pipeline, destination, plan))
    }

    /// Stores files in order, until the device refuses one or the link or the disk fails.
    async fn fetch(
        &self,
        pipeline: &Pipeline,
        files: &[Item],
        meter: &Arc<Meter>,
        tally: &Arc<Mutex<Tally>>,
    ) -> io::Result<()> {
        let with_codec = |file: &Item| (file.clone(), self.compression.codec_for(&pipeline.session, file));
        let files: Vec<_> = files.iter().map(with_codec).collect();
        let mut requests = Vec::new();
        files.iter().try_for_each(|(file, codec)| sync::request_file(&mut requests, &file.remote, *codec))?;
        let (meter, tally, preserve) = (meter.clone(), tally.clone(), self.preserve);
        let store_all = move |input: &mut _| {
            let mut landing = Landing::new(preserve);
            let received = files.iter().try_for_each(|(file, codec)| {
                let size = landing.receive(file, |out| {
                    let copy = |content: &mut dyn Read| copy(meter.watch(content), out, file);
                    sync::read_file(&mut *input, *codec, copy).map(|(size, _)| size)
                })?;
                tally.lock().record(Ok(size));
                Ok(())
            });
            landing.settle().and(received)
        };
        pipeline.exchange(requests, store_all).await
    }
}

impl<'a> IntoFuture for Pull<'a> {
    type Output = Result<Transfer>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

fn leave_out_hidden(plan: &mut Plan, destination: &Path) {
    for items in [&mut plan.folders, &mut plan.files] {
        items.retain(|item| {
            let inside = item.local.strip_prefix(destination).unwrap_or(Path::new(""));
            let first_hidden = inside.iter().position(|name| name.as_encoded_bytes().starts_with(b"."));
            if first_hidden.is_some_and(|at| at + 1 == inside.iter().count()) {
                plan.skipped.push(format!("{}: hidden", super::display(&item.remote)));
            }
            first_hidden.is_none()
        });
    }
}

/// Vets every path, then makes the folders.
fn prepare(plan: Plan, guard: Option<Guard>) -> Result<Plan> {
    if let Some(guard) = guard {
        plan.folders.iter().chain(&plan.files).try_for_each(|item| guard(&item.local))?;
    }
    let lone_files_folder = plan.files.first().and_then(|file| file.local.parent());
    for folder in plan.folders.iter().map(|folder| &*folder.local).chain(lone_files_folder) {
        fs::create_dir_all(folder).map_err(|error| Error::local(folder, error))?;
    }
    Ok(plan)
}

/// Unlike [`io::copy`], tells the disk's errors from the link's.
fn copy(content: impl Read, mut out: &fs::File, item: &Item) -> io::Result<u64> {
    use io::{BufRead, Write};
    let mut content = BufReader::with_capacity(item.size.clamp(4 << 10, 256 << 10) as usize, content);
    let mut size = 0;
    loop {
        let data = content.fill_buf()?;
        let count = data.len();
        if count == 0 {
            return Ok(size);
        }
        out.write_all(data).map_err(|error| Error::local(&item.local, error))?;
        content.consume(count);
        size += count as u64;
    }
}
