//! Runs Android's commands for programs in the rig's sandbox. `tests/rig/android/relay.c` is the other end.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;

use crate::device::Device;
use crate::pipe::Channel;
use crate::process::{ForeignFiles, SIGHUP, SIGPIPE, Task};
use crate::{Errno, Process, Stop, commands};

#[derive(Clone, Copy)]
enum Request {
    ReadStdin,
    WriteStdout,
    WriteStderr,
    ReadFile,
    WriteFile,
    Exit,
}

/// A message's kind, which in an answer is an errno, and its bytes.
type Message = (u32, Vec<u8>);

struct Relay {
    socket: UnixStream,
    answers: Mutex<mpsc::Receiver<Message>>,
}

impl Relay {
    fn send(&self, request: Request, data: &[u8]) -> io::Result<()> {
        (&self.socket).write_all([request as u32, data.len() as u32].map(u32::to_le_bytes).as_flattened())?;
        (&self.socket).write_all(data)
    }

    fn ask(&self, request: Request, data: &[u8]) -> Result<Vec<u8>, Errno> {
        let answer = self.send(request, data).ok().and_then(|()| self.answers.lock().recv().ok());
        let (errno, bytes) = answer.ok_or(Errno::BadDescriptor)?;
        let usual = [Errno::NotFound, Errno::NoDevice, Errno::IsFolder, Errno::NoSpace, Errno::ReadOnly];
        if errno == 0 {
            Ok(bytes)
        } else {
            Err(usual.into_iter().find(|it| *it as u32 == errno).unwrap_or(Errno::Denied))
        }
    }
}

impl ForeignFiles for Relay {
    fn read_file(&self, path: &str) -> Result<Vec<u8>, Errno> {
        self.ask(Request::ReadFile, path.as_bytes())
    }

    fn write_file(&self, path: &str, bytes: &[u8]) -> Result<(), Errno> {
        self.ask(Request::WriteFile, &[path.as_bytes(), b"\0", bytes].concat()).map(drop)
    }
}

/// One of the relay's standard streams.
struct Standard(Arc<Relay>, Request);

impl Channel for Standard {
    fn read(&self, buffer: &mut [u8], _: &Task) -> Result<usize, Stop> {
        let bytes = self.0.ask(self.1, &(buffer.len() as u32).to_le_bytes())?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }

    fn write(&self, bytes: &[u8], _: &Task) -> Result<(), Stop> {
        self.0.send(self.1, bytes).or(Err(Stop::Signal(SIGPIPE)))
    }
}

/// Accepts relays until the device stops.
pub(super) fn serve(device: &Arc<Device>, listener: &UnixListener) {
    for socket in listener.incoming().take_while(|_| !device.stopped.load(Ordering::SeqCst)).flatten() {
        let device = device.clone();
        std::thread::spawn(move || run(&device, &socket));
    }
}

fn receive(mut socket: &UnixStream) -> io::Result<Message> {
    let mut header = [[0; 4]; 2];
    socket.read_exact(header.as_flattened_mut())?;
    let ([kind, length], mut bytes) = (header.map(u32::from_le_bytes), Vec::new());
    socket.take(length.into()).read_to_end(&mut bytes).map(|_| (kind, bytes))
}

fn run(device: &Arc<Device>, socket: &UnixStream) -> io::Result<()> {
    let line = String::from_utf8_lossy(&receive(socket)?.1).into_owned();
    let (sender, answers) = mpsc::channel();
    let relay = Arc::new(Relay { socket: socket.try_clone()?, answers: Mutex::new(answers) });
    let [stdin, stdout, stderr] = [Request::ReadStdin, Request::WriteStdout, Request::WriteStderr]
        .map(|it| Arc::new(Standard(relay.clone(), it)));
    let mut process = Process::new(device, stdin, stdout, stderr);
    process.foreign_files = Some(relay.clone());
    let (task, incoming) = (process.task.clone(), socket.try_clone()?);
    // The relay's end, by whatever signal, hangs up the command.
    std::thread::spawn(move || {
        while receive(&incoming).is_ok_and(|answer| sender.send(answer).is_ok()) {}
        task.send(SIGHUP);
    });
    let status = commands::run(&mut process, &line.split('\0').collect::<Vec<_>>());
    relay.send(Request::Exit, &status.to_le_bytes())
}
