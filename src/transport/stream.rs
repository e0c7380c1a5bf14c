//! A byte pipe to one service, whichever link carries it.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::{Buf, Bytes};
use futures_util::{FutureExt, StreamExt, stream::BoxStream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::Result;

/// A byte pipe to a service on the device.
///
/// Dropping it, or shutting it down, ends both directions: ADB has no half-close. Flush before
/// dropping, or unsent bytes are discarded. Cancelling a read or a write never harms the link.
/// Convert its I/O errors with [`Error::from`](crate::Error::from) to get their code.
pub struct Stream {
    pub(crate) reader: Reader,
    pub(crate) writer: Writer,
}

/// The sending half. The stream stays open until both halves are dropped.
pub(crate) type Writer = Pin<Box<dyn AsyncWrite + Send + Sync>>;

/// The receiving half.
pub(crate) struct Reader {
    // The lock is never taken: it only makes the reader `Sync`.
    chunks: parking_lot::Mutex<BoxStream<'static, io::Result<Bytes>>>,
    /// Received and not yet consumed.
    pub(crate) buffer: Bytes,
}

impl Reader {
    pub(crate) fn new(chunks: BoxStream<'static, io::Result<Bytes>>) -> Self {
        Self { chunks: chunks.fuse().boxed().into(), buffer: Bytes::new() }
    }

    /// Waits until [`buffer`](Self::buffer) holds something, and returns `false` at the end. Cancel safe.
    pub(crate) async fn fill(&mut self) -> Result<bool> {
        std::future::poll_fn(|cx| self.poll_fill(cx)).await?;
        Ok(!self.buffer.is_empty())
    }

    /// The next bytes, or `None` at the end. Cancel safe.
    pub(crate) async fn next(&mut self) -> Result<Option<Bytes>> {
        Ok(self.fill().await?.then(|| std::mem::take(&mut self.buffer)))
    }

    /// Everything up to the end, which must come within `limit` bytes.
    pub(crate) async fn read_all(&mut self, limit: usize) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        while let Some(bytes) = self.next().await? {
            all.extend(bytes);
            if all.len() > limit {
                return Err(adb_proto::ProtocolError(format!("an answer is longer than {limit} bytes")).into());
            }
        }
        Ok(all)
    }

    /// Whether the stream is open with nothing to read, as a kept one must be before it is used again.
    pub(crate) fn is_quiet(&mut self) -> bool {
        self.fill().now_or_never().is_none()
    }

    fn poll_fill(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.buffer.is_empty() {
            self.buffer = ready!(self.chunks.get_mut().poll_next_unpin(cx)).transpose()?.unwrap_or_default();
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, out: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        ready!(self.reader.poll_fill(cx))?;
        let buffer = &mut self.reader.buffer;
        let count = buffer.len().min(out.remaining());
        out.put_slice(&buffer[..count]);
        buffer.advance(count);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
        self.writer.as_mut().poll_write(cx, data)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.writer.as_mut().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.writer.as_mut().poll_shutdown(cx)
    }
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stream").finish_non_exhaustive()
    }
}
