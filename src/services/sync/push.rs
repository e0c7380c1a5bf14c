//! Copies a file, a tree or bytes to the device.

use std::{
    collections::HashSet,
    fs,
    io::{self, BufRead, BufWriter, Read, Write},
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::{Instant, SystemTime, UNIX_EPOCH},
};

use adb_proto::{
    banner::feature,
    sync::{self, Codec, Dialect, Errno, Kind, Upload},
};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::io::AsyncWriteExt;

use super::{
    Compression, Guard, Item, Meter, Observer, Pipeline, Plan, Progress, Tally, Transfer, blocking, display, join,
    pipeline::{file_error, is_refusal},
    remote_error, remote_path, split,
    staging::Staging,
    walk,
};
use crate::{
    Code, Command, Device, Error, Result, Stream, command,
    services::shell::{Scratch, WORDS_PER_COMMAND},
};

pub(super) const LINK: u32 = 0o120_000;

impl Device {
    /// Copies a file or tree to `remote`, or into it if it is a folder. Links inside a tree stay links.
    ///
    /// A file that is being replaced stays whole until its new version has arrived, so a failed or
    /// cancelled push never loses it. If some files fail, the others are still pushed.
    pub fn push(&self, local: impl Into<PathBuf>, remote: impl AsRef<[u8]>) -> Push<'_> {
        Push {
            device: self,
            local: local.into(),
            content: None,
            remote: remote.as_ref().into(),
            compression: Compression::Auto,
            only_changed: false,
            observer: None,
            guard: None,
        }
    }

    /// Writes bytes to the file `remote`, as safely as [`push`](Self::push) does.
    pub fn write_file(&self, remote: impl AsRef<[u8]>, content: impl Into<Bytes>) -> Push<'_> {
        Push { content: Some(content.into()), ..self.push("", remote) }
    }
}

/// A push that starts when it is awaited. See [`Device::push`].
#[must_use = "await it"]
pub struct Push<'a> {
    device: &'a Device,
    local: PathBuf,
    /// Stands in for `local`.
    content: Option<Bytes>,
    remote: Vec<u8>,
    compression: Compression,
    only_changed: bool,
    observer: Option<Observer>,
    guard: Option<Guard>,
}

/// One file on its way.
#[derive(Clone)]
struct Job {
    item: Item,
    /// Its own path, or where it waits to replace what is there.
    sent_to: Vec<u8>,
    codec: Option<Codec>,
    content: Option<Bytes>,
}

impl Push<'_> {
    /// Chooses the compression on the wire.
    pub fn compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Skips files whose size and time on the device are the same.
    pub fn only_changed(self, only_changed: bool) -> Self {
        Self { only_changed, ..self }
    }

    /// Calls `observer` as content is sent, from another thread.
    pub fn progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Shows `guard` every path that would be read, before any is sent. Its error stops the push.
    pub fn guard(self, guard: impl Fn(&Path) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { guard: Some(Arc::new(guard)), ..self }
    }

    async fn run(self) -> Result<Transfer> {
        let began = Instant::now();
        let (pipeline, destination) = self.device.repeat_if_lost(|| self.destination()).await?;
        let mut plan = self.plan(destination.clone()).await?;
        let (fresh, replacing) = self.compare(&pipeline, &mut plan).await?;
        self.make_folders(&pipeline, &plan, &fresh).await?;

        let replaced: Vec<_> = replacing.iter().map(|item| &item.remote[..]).collect();
        let staging = match replaced.is_empty() {
            true => None,
            false => Some(Staging::beside(self.device, &replaced).await?),
        };
        let job = |item: &Item, sent_to| {
            let codec = self.compression.codec_for(&pipeline.session, item).filter(|_| !is_link(item));
            Job { item: item.clone(), sent_to, codec, content: self.content.clone() }
        };
        let mut jobs: Vec<_> = fresh.iter().map(|item| job(item, item.remote.clone())).collect();
        for (item, staging) in replacing.iter().zip(staging.iter().cycle()) {
            jobs.push(job(item, staging.place_of(&item.remote)?));
        }

        let meter = Arc::new(Meter::new(jobs.iter().map(|job| job.item.size).sum(), self.observer.clone()));
        let jobs = Arc::<[Job]>::from(jobs);
        let mut outcomes = send(&pipeline, &jobs, &meter).await?;
        let is_unownable =
            |outcome: &Result<u64>| outcome.as_ref().is_err_and(|it| it.message().contains("fchown failed"));
        for (job, outcome) in jobs.iter().zip(&mut outcomes).filter(|(_, outcome)| is_unownable(outcome)) {
            *outcome = self.send_by_way_of_shell(&pipeline, job, &meter).await;
        }
        if let Some(staging) = staging {
            let arrived = replaced.iter().zip(&outcomes[fresh.len()..]).filter(|(_, outcome)| outcome.is_ok());
            staging.commit(self.device, &arrived.map(|(path, _)| *path).collect::<Vec<_>>()).await?;
        }
        let mut tally = Tally { failures: plan.failures, ..Tally::default() };
        outcomes.into_iter().for_each(|outcome| tally.record(outcome));
        tally.conclude(display(&destination), plan.skipped, began.elapsed())
    }

    async fn destination(&self) -> Result<(Pipeline, Vec<u8>)> {
        let remote = remote_path(&self.remote)?;
        let pipeline = Pipeline::new(self.device).await?;
        let existing = pipeline.stat_targets(&[&remote]).await?.remove(0).ok().map(|facts| facts.kind());
        let into_folder = existing == Some(Kind::Directory) || self.remote.ends_with(b"/") && !self.local.is_dir();
        // `folder/.` means the folder's content, but `Path` drops that dot.
        let content_only = self.local.to_string_lossy().rsplit(std::path::is_separator).next() == Some(".");
        match self.local.file_name().filter(|_| into_folder && !content_only) {
            Some(name) => Ok((pipeline, remote_path(&join(&remote, name.as_encoded_bytes()))?)),
            None => Ok((pipeline, remote)),
        }
    }

    async fn plan(&self, remote: Vec<u8>) -> Result<Plan> {
        let (local, guard) = (self.local.clone(), self.guard.clone());
        let Some(content) = &self.content else {
            return crate::offload(move || walk::local(local, remote, guard)).await;
        };
        let mtime = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        let item = Item { local, remote, mode: 0o100_644, size: content.len() as u64, mtime };
        Ok(Plan { files: vec![item], ..Plan::default() })
    }

    /// Splits the files into those that can be sent to their place and those that replace something.
    async fn compare(&self, pipeline: &Pipeline, plan: &mut Plan) -> Result<(Vec<Item>, Vec<Item>)> {
        let existing = pipeline.stat_links(&plan.files.iter().map(|file| &file.remote[..]).collect::<Vec<_>>()).await?;
        let (mut fresh, mut replacing) = (Vec::new(), Vec::new());
        for (file, old) in plan.files.iter().cloned().zip(existing) {
            match old.map(|old| (old.kind(), old.size == file.size && old.mtime == file.mtime)) {
                Ok((Kind::Directory, _)) => plan.failures.push(remote_error(&file.remote, "Is a directory")),
                Ok((_, true)) if self.only_changed => {
                    plan.skipped.push(format!("{}: unchanged", display(&file.remote)))
                }
                Ok((Kind::File | Kind::Link, _)) => replacing.push(file),
                Ok((Kind::Device | Kind::Other, _)) | Err(Errno::MISSING) => fresh.push(file),
                Err(errno) => plan.failures.push(remote_error(&file.remote, errno)),
            }
        }
        Ok((fresh, replacing))
    }

    /// adbd sets each new file's owner, which some devices refuse under `Android/data`. The shell does not try to.
    async fn send_by_way_of_shell(&self, pipeline: &Pipeline, job: &Job, meter: &Arc<Meter>) -> Result<u64> {
        let (scratch, folder) = Scratch::temporary(self.device).await?;
        let copy = Job { sent_to: join(folder.as_bytes(), b"copy"), ..job.clone() };
        let size = send(pipeline, &[copy.clone()].into(), meter).await?.remove(0)?;
        let write = command!("cat").arg_bytes(&copy.sent_to).syntax(">").arg_bytes(&job.sent_to);
        let undo = command!("rm", "-f").arg_bytes(&job.sent_to).syntax("; false; }");
        self.device.run(write.with("|| {", undo)).await?.checked("cat")?;
        scratch.remove().await.map(|()| size)
    }

    /// Sync cannot make an empty folder, and on Android 9 it cannot make any.
    async fn make_folders(&self, pipeline: &Pipeline, plan: &Plan, fresh: &[Item]) -> Result<()> {
        let occupied: HashSet<_> = plan.files.iter().chain(&plan.folders).map(|item| split(&item.remote).0).collect();
        let mut needed: HashSet<_> = plan.folders.iter().map(|folder| &folder.remote[..]).collect();
        needed.retain(|folder| !occupied.contains(folder));
        let features = pipeline.session.features();
        if features.has(feature::SHELL_V2) && !features.has(feature::FIXED_PUSH_MKDIR) {
            needed.extend(fresh.iter().map(|file| split(&file.remote).0));
        }
        for folders in Vec::from_iter(needed).chunks(WORDS_PER_COMMAND) {
            let line = folders.iter().fold(command!("mkdir", "-p"), Command::arg_bytes);
            self.device.run(line).await?.checked("mkdir")?;
        }
        Ok(())
    }
}

impl<'a> IntoFuture for Push<'a> {
    type Output = Result<Transfer>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

/// The outcome of each job. A refusal ends the stream, so the rest go on a new one.
async fn send(pipeline: &Pipeline, jobs: &Arc<[Job]>, meter: &Arc<Meter>) -> Result<Vec<Result<u64>>> {
    let mut outcomes = Vec::new();
    while outcomes.len() < jobs.len() {
        outcomes.extend(send_from(pipeline, jobs, outcomes.len(), meter).await?);
    }
    Ok(outcomes)
}

/// Sends jobs from `first` on, until the device refuses one. Returns the outcome of each that was tried.
async fn send_from(
    pipeline: &Pipeline,
    jobs: &Arc<[Job]>,
    first: usize,
    meter: &Arc<Meter>,
) -> Result<Vec<Result<u64>>> {
    let Stream { reader, writer } = pipeline.take_stream().await?;
    let (dialect, (announce, announced)) = (pipeline.dialect, mpsc::channel());
    let (to_send, to_confirm, meter) = (jobs.clone(), jobs.clone(), meter.clone());
    let sending = async {
        let send = move |out: &mut _| send_all(out, dialect, &to_send[first..], &meter, announce);
        let (mut writer, sent) = blocking::run(writer, pipeline.patience, send).await;
        let sent = sent.map_err(Error::from);
        match &sent {
            // A device that takes nothing more will confirm nothing more.
            Err(stall) if stall.code() == Code::Timeout => return Err(stall.clone()),
            // Closing makes adbd remove the part that it has.
            Err(_) => drop(tokio::time::timeout(pipeline.patience, writer.shutdown()).await),
            Ok(()) => {}
        }
        Ok((writer, sent))
    };
    let confirm = move |input: &mut _| confirm_all(input, dialect, &to_confirm[first..], announced);
    let confirming = async { Ok(blocking::run(reader, pipeline.patience, confirm).await) };
    let ((writer, sent), (reader, confirmed)) = tokio::try_join!(sending, confirming)?;
    match (sent, confirmed.map_err(Error::from)) {
        (_, Ok((outcomes, Refused::Yes))) => Ok(outcomes),
        (Err(error), _) | (_, Err(error)) => Err(error),
        (Ok(()), Ok((outcomes, Refused::No))) => {
            pipeline.keep_stream(Stream { reader, writer });
            Ok(outcomes)
        }
    }
}

/// For each job in turn: why it could not be started, or where its size will be told once it is sent.
type Announcement = Result<mpsc::Receiver<u64>>;

enum Refused {
    Yes,
    No,
}

fn send_all(
    out: &mut impl Write,
    dialect: Dialect,
    jobs: &[Job],
    meter: &Meter,
    announce: mpsc::Sender<Announcement>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(32 << 10, out);
    for job in jobs {
        let local = |error| Error::local(&job.item.local, error);
        let content = match open(job) {
            Ok(content) => content,
            Err(error) => {
                drop(announce.send(Err(local(error))));
                continue;
            }
        };
        let (tell_size, size) = mpsc::sync_channel(1);
        if announce.send(Ok(size)).is_err() {
            break;
        }
        let mtime = job.item.mtime.clamp(0, u32::MAX.into()) as u32;
        let upload = Upload { path: &job.sent_to, mode: job.item.mode, mtime, codec: job.codec };
        tell_size.send(sync::send_file(&mut out, upload, meter.watch(content)).map_err(local)?).ok();
        dialect.stat(&mut out, &job.sent_to, false)?;
    }
    out.flush()
}

fn confirm_all(
    input: &mut impl BufRead,
    dialect: Dialect,
    jobs: &[Job],
    announced: mpsc::Receiver<Announcement>,
) -> io::Result<(Vec<Result<u64>>, Refused)> {
    let mut outcomes = Vec::new();
    for (job, announcement) in jobs.iter().zip(announced) {
        let Ok(size) = announcement.map_err(|error| outcomes.push(Err(error))) else { continue };
        // A file is answered only after its end, so the device is not late until that has been sent.
        let mut sent = None;
        while let Err(error) = input.fill_buf().map_err(Error::from) {
            match size.try_recv() {
                Ok(size) if error.code() == Code::Timeout => sent = Some(size),
                Err(mpsc::TryRecvError::Empty) if error.code() == Code::Timeout => {}
                _ => return Err(error.into()),
            }
        }
        match sync::read_stored(input) {
            Err(error) if is_refusal(&error) => {
                outcomes.push(Err(file_error(&job.item.remote, error)));
                return Ok((outcomes, Refused::Yes));
            }
            stored => stored?,
        }
        let (stored, size) = (dialect.read_stat(input)?, sent.or_else(|| size.recv().ok()).unwrap_or_default());
        let expected = if dialect.has_full_stat() { size } else { size & u64::from(u32::MAX) };
        outcomes.push(match stored {
            Ok(stored) if stored.kind() == Kind::File && stored.size != expected => {
                let message = format!("{size} bytes were sent and {} stored", stored.size);
                Err(Error::new(Code::VerifyFailed, message).context(display(&job.item.remote)))
            }
            _ => Ok(size),
        });
    }
    Ok((outcomes, Refused::No))
}

fn open(job: &Job) -> io::Result<Box<dyn Read>> {
    Ok(match &job.content {
        Some(content) => Box::new(io::Cursor::new(content.clone())),
        None if is_link(&job.item) => {
            let target = fs::read_link(&job.item.local)?;
            Box::new(io::Cursor::new([target.as_os_str().as_encoded_bytes(), b"\0"].concat()))
        }
        None => Box::new(fs::File::open(&job.item.local)?),
    })
}

fn is_link(item: &Item) -> bool {
    item.mode & 0o170_000 == LINK
}
