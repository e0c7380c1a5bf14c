//! A `sync:` stream with many requests in flight.

use std::{cell::Cell, io, sync::Arc, time::Duration};

use adb_proto::sync::{self, Codec, Dialect, Entry, Errno, Failure, MAX_ENTRIES, Metadata};
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;

use super::blocking::{self, Blocking};
use crate::{
    Code, Device, Error, Result, Stream,
    transport::{Session, stream::Reader},
};

/// Rides out the reader's pauses for the disk.
const READ_AHEAD: usize = 2 << 20;

/// The stream that the last finished job left open.
#[derive(Default)]
struct Idle(Mutex<Option<Stream>>);

/// The sync service of one link. Each call takes a stream and gives it back only if all went well.
#[derive(Clone)]
pub(crate) struct Pipeline {
    pub session: Arc<Session>,
    pub dialect: Dialect,
    pub patience: Duration,
}

impl Pipeline {
    pub async fn new(device: &Device) -> Result<Self> {
        let session = device.session().await?;
        Ok(Self { dialect: Dialect::new(session.features()), session, patience: device.timeout() })
    }

    pub async fn take_stream(&self) -> Result<Stream> {
        let idle = self.session.state::<Idle>().0.lock().take();
        match idle.and_then(|mut stream| stream.reader.is_quiet().then_some(stream)) {
            Some(stream) => Ok(stream),
            None => {
                crate::within(self.patience, "starting the transfer", self.session.open(b"sync:", READ_AHEAD)).await
            }
        }
    }

    pub fn keep_stream(&self, stream: Stream) {
        *self.session.state::<Idle>().0.lock() = Some(stream);
    }

    /// Sends the requests while `read` takes all of their answers on a worker thread.
    pub async fn exchange<T: Send + 'static>(
        &self,
        requests: Vec<u8>,
        read: impl FnOnce(&mut Blocking<Reader>) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let Stream { reader, mut writer } = self.take_stream().await?;
        let (reader, answers) = tokio::select! {
            biased;
            // When sending fails, the answers say why.
            () = async { drop(writer.write_all(&requests).await); std::future::pending().await } => unreachable!(),
            answered = blocking::run(reader, self.patience, read) => answered,
        };
        answers.inspect(|_| self.keep_stream(Stream { reader, writer }))
    }

    /// The facts of each path itself.
    pub async fn stat_links(&self, paths: &[&[u8]]) -> Result<Vec<Result<Metadata, Errno>>> {
        let dialect = self.dialect;
        self.ask_each(paths, |out, path| dialect.stat(out, path, false), move |input| dialect.read_stat(input)).await
    }

    /// The facts of what each path leads to.
    pub async fn stat_targets(&self, paths: &[&[u8]]) -> Result<Vec<Result<Metadata, Errno>>> {
        let dialect = self.dialect;
        let request = |out: &mut Vec<u8>, path: &[u8]| dialect.stat(out, path, true);
        let mut facts = self.ask_each(paths, request, move |input| dialect.read_stat(input)).await?;
        // Old devices follow a link only through a trailing slash, so any other target counts as a file.
        let is_link = |facts: &Result<Metadata, Errno>| facts.is_ok_and(|facts| facts.kind() == sync::Kind::Link);
        let links: Vec<_> =
            paths.iter().zip(&facts).filter(|(_, facts)| is_link(facts)).map(|(path, _)| *path).collect();
        let request = |out: &mut Vec<u8>, path: &[u8]| dialect.stat(out, &[path, b"/"].concat(), true);
        let folders = self.ask_each(&links, request, move |input| dialect.read_stat(input)).await?;
        for (link, folder) in facts.iter_mut().filter(|facts| is_link(facts)).zip(folders) {
            *link = folder.or(link.map(|link| Metadata { mode: 0o100_644, ..link }));
        }
        Ok(facts)
    }

    /// The entries of each folder. All are held at once, so the limit on a tree holds for their sum.
    pub async fn list(&self, folders: &[&[u8]]) -> Result<Vec<Vec<Entry>>> {
        let (dialect, total) = (self.dialect, Cell::new(0));
        let read = move |input: &mut Blocking<Reader>| {
            let entries = dialect.read_list(input)?;
            total.set(total.get() + entries.iter().filter(|entry| entry.name != b"." && entry.name != b"..").count());
            if total.get() > MAX_ENTRIES { Err(too_many_entries().into()) } else { Ok(entries) }
        };
        self.ask_each(folders, |out, path| dialect.list(out, path), read).await
    }

    /// Gives one file's content to `consume`, on a worker thread.
    pub async fn read<T: Send + 'static>(
        &self,
        path: &[u8],
        codec: Option<Codec>,
        consume: impl FnOnce(&mut dyn io::Read) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut request = Vec::new();
        sync::request_file(&mut request, path, codec)?;
        let read = self.exchange(request, move |input| sync::read_file(input, codec, consume)).await;
        read.map(|(value, _)| value).map_err(|error| file_error(path, error))
    }

    async fn ask_each<T: Send + 'static>(
        &self,
        paths: &[&[u8]],
        request: impl Fn(&mut Vec<u8>, &[u8]) -> io::Result<()>,
        read: impl Fn(&mut Blocking<Reader>) -> io::Result<T> + Send + 'static,
    ) -> Result<Vec<T>> {
        let (mut requests, count) = (Vec::new(), paths.len());
        if count == 0 {
            return Ok(Vec::new());
        }
        paths.iter().try_for_each(|path| request(&mut requests, path))?;
        let answers = self.exchange(requests, move |input| (0..count).map(|_| read(input)).collect()).await;
        answers.map_err(|error| file_error(paths[0], error))
    }
}

/// Whether the device refused one file, which ends the stream but leaves the link working.
pub(super) fn is_refusal(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Failure>())
}

pub(super) fn file_error(path: &[u8], error: io::Error) -> Error {
    if is_refusal(&error) { super::remote_error(path, error) } else { error.into() }
}

pub(super) fn too_many_entries() -> Error {
    Error::new(Code::LimitReached, format!("the tree has more than {MAX_ENTRIES} entries"))
        .with_hint("take its folders one at a time")
}
