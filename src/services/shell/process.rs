//! A running command, on new and old devices alike.

use std::{collections::VecDeque, convert::Infallible};

use adb_proto::shell::{self, Decoder, Event};
use tokio::{io::AsyncWriteExt, sync::oneshot};

use super::{Output, marker::Marker};
use crate::{
    Error, Result, Stream,
    transport::stream::{Reader, Writer},
};

/// adbd's buffer for one input packet is 4 kB on the first devices that had them.
const STDIN_PACKET: usize = 4096 - 5;
const MOST_EARLY_EVENTS: usize = 64;

/// How a stream tells output from the end of the command.
pub(super) enum Framing {
    V2(Decoder),
    Marked(Marker),
    /// All is output, and the stream's end counts as status 0.
    Plain,
}

/// A command that is running on the device. Dropping it, and its [`Stdin`], hangs the command up.
pub struct Process {
    pub(super) reader: Reader,
    stdin: Option<Stdin>,
    framing: Framing,
    exit: Option<u8>,
    finished: bool,
    /// Events that were read before they were asked for.
    early: VecDeque<Event>,
    /// Its receiver learns when this is dropped.
    pub(super) alive: Option<oneshot::Sender<Infallible>>,
}

/// A command's standard input.
pub struct Stdin {
    writer: Writer,
    framed: bool,
}

impl Process {
    pub(super) fn new(Stream { reader, writer }: Stream, framing: Framing) -> Self {
        let stdin = Some(Stdin { writer, framed: matches!(framing, Framing::V2(_)) });
        Self { reader, stdin, framing, exit: None, finished: false, early: VecDeque::new(), alive: None }
    }

    /// Takes the command's input, if it was started with [`Shell::stdin`](super::Shell::stdin).
    pub fn take_stdin(&mut self) -> Option<Stdin> {
        self.stdin.take()
    }

    /// The next thing that the command did. [`Event::Exit`] is the last, and a cut link is an error. Cancel safe.
    pub async fn next(&mut self) -> Result<Option<Event>> {
        while !self.finished {
            let event = match self.early.pop_front().or(self.exit.map(Event::Exit)) {
                None => self.read_event().await?,
                known => known,
            };
            if let Some(event) = event {
                self.finished = matches!(event, Event::Exit(_));
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    /// Waits for the end, with no deadline, and returns everything that was printed.
    pub async fn output(mut self) -> Result<Output> {
        let mut output = Output::default();
        while let Some(event) = self.next().await? {
            output.absorb(event)?;
        }
        Ok(output)
    }

    /// Takes the first line of a command that begins with `echo $$`. With the pid comes all else that it has said so far.
    pub(crate) async fn leading_pid(&mut self) -> Result<(u32, Output)> {
        let mut said = Output::default();
        while !said.stdout.contains(&b'\n')
            && let Some(event) = self.next().await?
        {
            said.absorb(event)?;
        }
        let line = said.text().split_once('\n').and_then(|(line, _)| Some((line.trim().parse().ok()?, line.len())));
        let (pid, length) = line.ok_or_else(|| said.failure("sh"))?;
        said.stdout.drain(..=length);
        Ok((pid, said))
    }

    /// Drops the first byte of stdout. False if the command ended without it.
    pub(super) async fn skip_greeting(&mut self) -> Result<bool> {
        loop {
            match self.read_event().await? {
                Some(Event::Exit(_)) => return Ok(false),
                Some(Event::Stdout(data)) if !data.is_empty() => {
                    self.early.extend((data.len() > 1).then(|| Event::Stdout(data.slice(1..))));
                    return Ok(true);
                }
                // adbd may read the command's stderr first, though not much of it.
                _ if self.early.len() >= MOST_EARLY_EVENTS => return Err(Error::lost("its shell is out of step")),
                other => self.early.extend(other),
            }
        }
    }

    async fn read_event(&mut self) -> Result<Option<Event>> {
        if !self.reader.fill().await? {
            let Framing::Plain = self.framing else { return Err(Error::lost("the command's end never arrived")) };
            return Ok(Some(Event::Exit(0)));
        }
        let input = &mut self.reader.buffer;
        let data = match &mut self.framing {
            Framing::V2(decoder) => return Ok(decoder.decode(input)?),
            Framing::Plain => std::mem::take(input),
            Framing::Marked(marker) => {
                let data;
                (data, self.exit) = marker.scan(&std::mem::take(input));
                data
            }
        };
        Ok((!data.is_empty()).then_some(Event::Stdout(data)))
    }
}

impl Stdin {
    /// Sends input. A command that has ended takes it silently; its [`Process`] tells how it ended. Not cancel safe.
    pub async fn write(&mut self, data: &[u8]) -> Result<()> {
        if self.framed {
            self.send(&data.chunks(STDIN_PACKET).map(shell::stdin).collect::<Vec<_>>().concat()).await
        } else {
            self.send(data).await
        }
    }

    /// Tells a command on a terminal its new size. Does nothing before Android 7.
    pub async fn resize(&mut self, rows: u16, columns: u16) -> Result<()> {
        if self.framed { self.send(&shell::window_size(rows, columns)).await } else { Ok(()) }
    }

    /// Ends the input. Before Android 7 there is no way to, and the command keeps waiting.
    pub async fn close(mut self) -> Result<()> {
        if self.framed { self.send(&shell::close_stdin()).await } else { Ok(()) }
    }

    /// A short input and its end, in one packet.
    pub(super) async fn write_last(mut self, data: &[u8]) -> Result<()> {
        self.send(&[&shell::stdin(data)[..], &shell::close_stdin()].concat()).await
    }

    async fn send(&mut self, bytes: &[u8]) -> Result<()> {
        match self.writer.write_all(bytes).await {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            sent => Ok(sent?),
        }
    }
}
