//! One stream of a direct link, as async reads and writes.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use adb_proto::connection::{Closed, Connection, Read, StreamId};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::io::AsyncWrite;
use tokio_util::sync::DropGuard;

use super::Shared;
use crate::{
    Result,
    transport::stream::{Reader, Stream},
};

/// Closes its stream when dropped.
pub(super) struct Handle {
    shared: Arc<Shared>,
    id: StreamId,
    _link_in_use: Arc<DropGuard>,
}

#[derive(Clone, Copy)]
enum Interest {
    Read,
    Write,
}

impl Handle {
    pub fn new(shared: Arc<Shared>, link_in_use: Arc<DropGuard>, id: StreamId) -> Self {
        Self { shared, id, _link_in_use: link_in_use }
    }

    pub async fn accepted(&self) -> Result<bool> {
        std::future::poll_fn(|cx| self.poll(cx, Interest::Read, |connection| connection.opened(self.id))).await
    }

    pub fn into_stream(self, read_ahead: usize) -> Stream {
        if read_ahead > 0 {
            self.shared.update(|state| state.connection.set_read_ahead(self.id, read_ahead));
        }
        let handle = Arc::new(self);
        let writer = Box::pin(SendHalf(handle.clone()));
        Stream { reader: Reader::new(futures_util::stream::poll_fn(move |cx| handle.poll_read(cx)).boxed()), writer }
    }

    fn poll_read(&self, cx: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        let read = self.poll(cx, Interest::Read, |connection| match connection.read(self.id) {
            Read::Data(data) => Some(Some(data)),
            Read::End => Some(None),
            Read::Blocked => None,
        });
        read.map(|read| read.map_err(io::Error::from).transpose())
    }

    /// Tries an operation, which gives `None` if it must wait. What arrived before a link failed can still be read.
    fn poll<T>(
        &self,
        cx: &mut Context<'_>,
        interest: Interest,
        attempt: impl FnOnce(&mut Connection) -> Option<T>,
    ) -> Poll<Result<T>> {
        self.shared.update(|state| match (attempt(&mut state.connection), &state.failure, interest) {
            (Some(done), None, _) | (Some(done), _, Interest::Read) => Poll::Ready(Ok(done)),
            (_, Some(failure), _) => Poll::Ready(Err(failure.clone())),
            (None, None, _) => {
                let waiting = if let Interest::Read = interest { &mut state.readers } else { &mut state.writers };
                waiting.insert(self.id, cx.waker().clone());
                Poll::Pending
            }
        })
    }

    fn close(&self) {
        self.shared.update(|state| {
            state.connection.close(self.id);
            state.readers.remove(&self.id).into_iter().chain(state.writers.remove(&self.id)).for_each(|w| w.wake());
        });
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.close();
    }
}

struct SendHalf(Arc<Handle>);

impl SendHalf {
    fn poll<T>(
        &self,
        cx: &mut Context<'_>,
        attempt: impl FnOnce(&mut Connection, StreamId) -> Result<Option<T>, Closed>,
    ) -> Poll<io::Result<T>> {
        let done = ready!(self.0.poll(cx, Interest::Write, |connection| attempt(connection, self.0.id).transpose()))?;
        Poll::Ready(done.map_err(|closed| io::Error::new(io::ErrorKind::BrokenPipe, closed)))
    }
}

impl AsyncWrite for SendHalf {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll(cx, |connection, id| Ok(Some(connection.write(id, data)?).filter(|&n| n > 0 || data.is_empty())))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll(cx, |connection, id| Ok(connection.is_flushed(id)?.then_some(())))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let flushed = ready!(self.as_mut().poll_flush(cx));
        self.0.close();
        Poll::Ready(flushed)
    }
}
