//! Bounds the lines of standard input. rmcp has a bound too, but leaves a request unanswered if its id comes last.

use std::io;

use bytes::Bytes;
use futures_util::stream;
use rmcp::model::RequestId;
use serde::Deserialize;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    sync::mpsc::UnboundedSender,
};
use tokio_util::io::StreamReader;

pub(super) const LONGEST_LINE: u64 = 16 << 20;
const LONGEST_OUTLINE: usize = 4096;

/// `input` without the lines that are too long. The id of each request among those goes to `refused`.
pub(super) fn bounded(
    input: impl AsyncRead + Send + Unpin + 'static,
    refused: UnboundedSender<RequestId>,
) -> impl AsyncRead + Send + Unpin {
    let lines = stream::try_unfold((BufReader::new(input), refused), async |(mut input, refused)| {
        loop {
            let mut piece = next_piece(&mut input).await?;
            if ends_a_line(&piece) {
                return io::Result::Ok((!piece.is_empty()).then(|| (Bytes::from(piece), (input, refused))));
            }
            let mut outline = Outline::default();
            outline.add(&piece);
            while !ends_a_line(&piece) {
                piece = next_piece(&mut input).await?;
                outline.add(&piece);
            }
            tracing::warn!("dropped a message of more than {}", crate::limit_size(LONGEST_LINE));
            if let Some(id) = outline.request_id() {
                drop(refused.send(id));
            }
        }
    });
    StreamReader::new(Box::pin(futures_util::StreamExt::fuse(lines)))
}

async fn next_piece(input: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    input.take(LONGEST_LINE + 1).read_until(b'\n', &mut piece).await?;
    Ok(piece)
}

fn ends_a_line(piece: &[u8]) -> bool {
    piece.len() as u64 <= LONGEST_LINE || piece.ends_with(b"\n")
}

/// A JSON object whose inner objects and arrays are emptied.
#[derive(Default)]
struct Outline {
    text: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Outline {
    fn add(&mut self, piece: &[u8]) {
        for &byte in piece {
            let before = self.depth;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.escaped = byte == b'\\',
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                b' ' | b'\t' | b'\r' => continue,
                _ => {}
            }
            if (before <= 1 || self.depth <= 1) && self.text.len() < LONGEST_OUTLINE {
                self.text.push(byte);
            }
        }
    }

    fn request_id(&self) -> Option<RequestId> {
        #[derive(Deserialize)]
        struct Request {
            id: RequestId,
            #[serde(rename = "method")]
            _method: String,
        }
        serde_json::from_slice(&self.text).ok().map(|request: Request| request.id)
    }
}
