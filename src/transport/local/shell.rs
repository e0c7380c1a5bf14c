//! The device's side of the shell and exec services.

use std::{io, os::unix::process::ExitStatusExt, process::Stdio, time::Duration};

use adb_proto::shell::{self, Event};
use bytes::BytesMut;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream},
    process::{Child, ChildStdin, Command},
};

use crate::{Code, Error, Result};

const CHUNK: usize = 64 << 10;
/// A process left in the background may hold the pipes open for ever.
const DRAIN_PATIENCE: Duration = Duration::from_millis(50);

/// Hangs the command up when its stream goes, as adbd does.
struct HangUp(Child);

impl Drop for HangUp {
    fn drop(&mut self) {
        self.0.id().and_then(|pid| Pid::from_raw(pid as i32)).map(|group| kill_process_group(group, Signal::HUP));
    }
}

/// Starts a command, and returns the work of carrying its streams: in packets if `is_framed`, or else as they are.
pub(super) fn start(mut command: Command, stream: DuplexStream, is_framed: bool) -> Result<impl Future<Output = ()>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let child =
        command.spawn().map_err(|error| Error::new(Code::CommandFailed, format!("no shell starts: {error}")))?;
    let mut child = HangUp(child);
    Ok(async move {
        let (input, mut output) = tokio::io::split(stream);
        let (stdin, mut stdout, mut stderr) = (child.0.stdin.take(), child.0.stdout.take(), child.0.stderr.take());
        let carry_output = async {
            let mut exit = None;
            while stdout.is_some() || stderr.is_some() {
                let event = tokio::select! {
                    biased;
                    data = read(&mut stderr) => Event::Stderr(data.freeze()),
                    data = read(&mut stdout) => Event::Stdout(data.freeze()),
                    status = child.0.wait(), if exit.is_none() => { exit = Some(status?); continue }
                    () = tokio::time::sleep(DRAIN_PATIENCE), if exit.is_some() => break,
                };
                match &event {
                    Event::Stdout(data) | Event::Stderr(data) if !is_framed || data.is_empty() => {
                        output.write_all(data).await?
                    }
                    event => output.write_all(&shell::encode(event)).await?,
                }
            }
            let status = child.0.wait().await?;
            let status = status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8;
            if is_framed { output.write_all(&shell::encode(&Event::Exit(status))).await } else { Ok(()) }
        };
        tokio::select! { _ = carry_output => {}, _ = carry_input(input, stdin, is_framed) => {} }
    })
}

/// The next bytes, or none at the end, after which it never returns.
async fn read(pipe: &mut Option<impl AsyncRead + Unpin>) -> BytesMut {
    let Some(open) = pipe else { return std::future::pending().await };
    let mut data = BytesMut::with_capacity(CHUNK);
    if !matches!(open.read_buf(&mut data).await, Ok(1..)) {
        *pipe = None;
    }
    data
}

/// Returns when the stream is closed.
async fn carry_input(
    mut input: impl AsyncRead + Unpin,
    mut stdin: Option<ChildStdin>,
    is_framed: bool,
) -> io::Result<()> {
    let mut data = vec![0; CHUNK];
    loop {
        let length = if is_framed {
            let (kind, length) = (input.read_u8().await?, input.read_u32_le().await? as usize);
            input.read_exact(data.get_mut(..length).ok_or(io::ErrorKind::InvalidData)?).await?;
            stdin.take_if(|_| kind == shell::CLOSE_STDIN);
            if kind == shell::STDIN { length } else { 0 }
        } else {
            std::num::NonZero::new(input.read(&mut data).await?).ok_or(io::ErrorKind::UnexpectedEof)?.get()
        };
        if let Some(open) = &mut stdin
            && open.write_all(&data[..length]).await.is_err()
        {
            stdin = None;
        }
    }
}
