//! The services that run a program: `shell`, `exec`, `abb` and `abb_exec`.

use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Socket;
use super::stream::Stream;
use crate::device::Device;
use crate::pipe::{Channel, pipe};
use crate::process::{SIGHUP, SIGPIPE, Task};
use crate::shell::Shell;
use crate::{Process, Stop, commands};

const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const EXIT: u8 = 3;
const CLOSE_STDIN: u8 = 4;
const PIECE: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(super) struct Mode {
    /// Shell v2's packets.
    pub framed: bool,
    /// The program has a controlling terminal, which takes stderr too.
    pub terminal: bool,
    /// That terminal turns LF into CRLF.
    pub crlf: bool,
}

pub(super) enum Program {
    /// `sh -c SCRIPT`, or a shell that reads its input.
    Shell(Option<String>),
    /// The arguments of `cmd`.
    Binder(Vec<String>),
}

/// Ends the stream once the program and all that inherited its output have gone.
struct Session {
    socket: Mutex<Socket>,
    mode: Mode,
    status: Mutex<u8>,
}

impl Session {
    fn send(&self, id: u8, data: &[u8]) -> io::Result<()> {
        let mut socket = self.socket.lock();
        if self.mode.framed {
            socket.write_all(&[&[id][..], &(data.len() as u32).to_le_bytes(), data].concat())
        } else {
            socket.write_all(data)
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.mode.framed {
            let _ = self.send(EXIT, &[*self.status.lock()]);
        }
    }
}

struct Output(Arc<Session>, u8);

impl Channel for Output {
    fn write(&self, bytes: &[u8], _: &Task) -> Result<(), Stop> {
        let Self(session, id) = self;
        let sent = bytes.chunks(PIECE).try_for_each(|piece| match session.mode.crlf {
            true => session.send(*id, &piece.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])),
            false => session.send(*id, piece),
        });
        sent.map_err(|_| Stop::Signal(SIGPIPE))
    }
}

pub(super) fn serve(device: &Arc<Device>, socket: Socket, mode: Mode, program: Program) {
    let stream = socket.0.clone();
    let session = Arc::new(Session { socket: Mutex::new(socket), mode, status: Mutex::new(1) });
    let stdout: Arc<dyn Channel> = Arc::new(Output(session.clone(), STDOUT));
    let stderr = if mode.terminal { stdout.clone() } else { Arc::new(Output(session.clone(), STDERR)) };
    let (stdin, feed) = pipe();
    let mut process = Process::new(device, stdin, stdout.clone(), stderr);
    process.terminal = Some(stdout).filter(|_| mode.terminal);
    let task = Arc::downgrade(&process.task);
    stream.on_close(move || task.upgrade().iter().for_each(|task| task.send(SIGHUP)));
    std::thread::spawn(move || pass_input(&stream, mode, feed));
    match program {
        Program::Shell(script) => *session.status.lock() = Shell::new(process).main(script.as_deref()) as u8,
        // The exit packet of `abb` always says 1.
        Program::Binder(arguments) => {
            let words: Vec<&str> = ["cmd"].into_iter().chain(arguments.iter().map(String::as_str)).collect();
            commands::run(&mut process, &words);
        }
    }
}

fn pass_input(stream: &Stream, mode: Mode, feed: Arc<dyn Channel>) -> io::Result<()> {
    let (mut input, mut feed, task) = (BufReader::with_capacity(PIECE, stream), Some(feed), Task::new(0));
    loop {
        let (mut id, mut data) = (STDIN, Vec::new());
        if mode.framed {
            let mut header = [0; 5];
            input.read_exact(&mut header)?;
            let [kind, length @ ..] = header;
            id = kind;
            input.by_ref().take(u32::from_le_bytes(length).into()).read_to_end(&mut data)?;
        } else {
            data.extend_from_slice(io::BufRead::fill_buf(&mut input)?);
            io::BufRead::consume(&mut input, data.len());
            if data.is_empty() {
                return Ok(());
            }
        }
        match (id, &feed) {
            // Input that the program no longer wants is dropped.
            (STDIN, Some(feed)) => drop(feed.write(&data, &task)),
            (CLOSE_STDIN, _) if !mode.terminal => feed = None,
            _ => {}
        }
    }
}
