//! The `sync:` service, versions 1 and 2.

use std::io::{self, BufReader, BufWriter, Read, Write};

use super::Socket;
use super::stream::Stream;
use crate::Errno;
use crate::device::Device;
use crate::fs::{Content, Entry, Kind, join, parent};

const MAX_DATA: usize = 64 << 10;
const MAX_PATH: u32 = 1024;
const LZ4: u32 = 2;
const ZSTD: u32 = 4;
const DRY_RUN: u32 = 0x8000_0000;

struct Session<'a> {
    device: &'a Device,
    input: BufReader<&'a Stream>,
    output: BufWriter<&'a Stream>,
}

fn failure(doing: &str) -> impl Fn(Errno) -> io::Error {
    move |errno| io::Error::other(format!("{doing}: {errno}"))
}

pub(super) fn serve(device: &Device, socket: &Socket) {
    let stream = &*socket.0;
    let (input, output) =
        (BufReader::with_capacity(4 * MAX_DATA, stream), BufWriter::with_capacity(4 * MAX_DATA, stream));
    let mut session = Session { device, input, output };
    // Every FAIL ends the stream, and the requests queued behind it are lost.
    if let Err(error) = session.run() {
        let _ = session.fail(&error);
    }
}

impl Session<'_> {
    fn run(&mut self) -> io::Result<()> {
        loop {
            let (id, length) = self.header()?;
            if length > MAX_PATH {
                return Err(io::Error::other("path too long"));
            }
            let path = String::from_utf8_lossy(&self.bytes(length)?).into_owned();
            let has = |feature| self.device.daemon.has(feature);
            match &id {
                b"STAT" => self.stat(&id, &path, false)?,
                b"STA2" | b"LST2" if has("stat_v2") => self.stat(&id, &path, true)?,
                b"LIST" => self.list(&path, false)?,
                b"LIS2" if has("ls_v2") => self.list(&path, true)?,
                b"RECV" => self.send_file(&path, 0)?,
                b"RCV2" if has("sendrecv_v2") => {
                    let flags = self.setup(&id)?;
                    self.send_file(&path, flags)?;
                }
                b"SEND" | b"SND2" if &id == b"SEND" || has("sendrecv_v2") => {
                    let (path, mode, flags) = if &id == b"SEND" {
                        let split = path.rsplit_once(',').and_then(|(path, mode)| Some((path, mode.parse().ok()?, 0)));
                        split.ok_or_else(|| io::Error::other("missing , in ID_SEND_V1"))?
                    } else {
                        (path.as_str(), self.setup(&id)?, self.word()?)
                    };
                    if !self.receive_file(path, mode, flags)? {
                        return Ok(());
                    }
                }
                b"QUIT" => return Ok(()),
                _ => {
                    self.device.complain(format!("sync request {}", id.escape_ascii()));
                    return Err(io::Error::other(format!("unknown command {:08x}", u32::from_le_bytes(id))));
                }
            }
            self.output.flush()?;
        }
    }

    fn word(&mut self) -> io::Result<u32> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes).map(|()| u32::from_le_bytes(bytes))
    }

    fn header(&mut self) -> io::Result<([u8; 4], u32)> {
        Ok((self.word()?.to_le_bytes(), self.word()?))
    }

    /// The first number of the record that follows a version 2 request.
    fn setup(&mut self, request: &[u8; 4]) -> io::Result<u32> {
        let (id, number) = self.header()?;
        if id == *request { Ok(number) } else { Err(io::Error::other("failed to read setup packet")) }
    }

    fn bytes(&mut self, length: u32) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.input.read_exact(&mut bytes).map(|()| bytes)
    }

    fn record(&mut self, id: &[u8], data: &[u8]) -> io::Result<()> {
        [id, &(data.len() as u32).to_le_bytes(), data].into_iter().try_for_each(|part| self.output.write_all(part))
    }

    fn fail(&mut self, error: &io::Error) -> io::Result<()> {
        self.record(b"FAIL", error.to_string().as_bytes())?;
        self.output.flush()
    }

    fn stat(&mut self, id: &[u8; 4], path: &str, v2: bool) -> io::Result<()> {
        let entry = self.device.files.lock().stat(path, id == b"STA2");
        let size = self.device.faults.lock().reported_size;
        self.output.write_all(&[&id[..], &describe(&entry, size, v2)].concat())
    }

    fn list(&mut self, path: &str, v2: bool) -> io::Result<()> {
        let mut entries: Vec<(Vec<u8>, Result<Entry, Errno>)> = Vec::new();
        let files = self.device.files.lock();
        if let Ok(children) = files.list(path) {
            entries.extend([".", ".."].map(|name| (name.into(), files.stat(&join(path, name), true))));
            entries.extend(children.into_iter().map(|(name, entry)| (name.into(), Ok(entry))));
            let file = Entry { kind: Kind::File(Content::default()), permissions: 0o644, owner: 0, mtime: 0 };
            entries.extend(self.device.faults.lock().hostile_names.iter().map(|name| (name.clone(), Ok(file.clone()))));
        }
        drop(files);
        let size = self.device.faults.lock().reported_size;
        for (name, entry) in entries {
            self.record(&[if v2 { &b"DNT2"[..] } else { b"DENT" }, &describe(&entry, size, v2)].concat(), &name)?;
        }
        self.output.write_all(&[&b"DONE"[..], &[0; 72][..if v2 { 72 } else { 16 }]].concat())
    }

    fn codec(&self, flags: u32) -> io::Result<u32> {
        match flags {
            0 => Ok(0),
            LZ4 if self.device.daemon.has("sendrecv_v2_lz4") => Ok(LZ4),
            ZSTD if self.device.daemon.has("sendrecv_v2_zstd") => Ok(ZSTD),
            _ => Err(io::Error::other(format!("unknown flags: {flags}"))),
        }
    }

    fn send_file(&mut self, path: &str, flags: u32) -> io::Result<()> {
        let codec = self.codec(flags)?;
        let opened = self.device.files.lock().open(path);
        let content = opened
            .map_err(|errno| failure(if errno == Errno::IsFolder { "read failed" } else { "open failed" })(errno))?;
        let plain = content.lock().clone();
        let encoded = match codec {
            LZ4 => {
                let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
                encoder.write_all(&plain)?;
                encoder.finish().map_err(io::Error::other)?
            }
            ZSTD => ruzstd::encoding::compress_to_vec(&plain[..], ruzstd::encoding::CompressionLevel::Fastest),
            _ => plain,
        };
        encoded.chunks(MAX_DATA).try_for_each(|piece| self.record(b"DATA", piece))?;
        self.record(b"DONE", &[])
    }

    /// Gives each DATA record to `take`, and returns the time in the closing DONE.
    fn data(&mut self, mut take: impl FnMut(&mut Self, &[u8]) -> io::Result<()>) -> io::Result<u32> {
        loop {
            match self.header()? {
                (id, mtime) if &id == b"DONE" => return Ok(mtime),
                (id, _) if &id != b"DATA" => return Err(io::Error::other("invalid data message")),
                (_, length) if length as usize > MAX_DATA => return Err(io::Error::other("oversize data message")),
                (_, length) => {
                    let bytes = self.bytes(length)?;
                    take(self, &bytes)?;
                }
            }
        }
    }

    /// False if it has sent FAIL.
    fn receive_file(&mut self, path: &str, mode: u32, flags: u32) -> io::Result<bool> {
        let codec = self.codec(flags & !DRY_RUN)?;
        if flags & DRY_RUN != 0 {
            self.data(|_, _| Ok(()))?;
        } else if mode & 0o170_000 == 0o120_000 {
            self.receive_link(path)?;
        } else {
            let content = match self.create(path, mode) {
                Ok(content) => content,
                Err(error) => return self.fail(&error).and_then(|()| self.data(|_, _| Ok(()))).map(|_| false),
            };
            let written = self.receive_content(&content, codec);
            let mut files = self.device.files.lock();
            match (written, files.entry_mut(path)) {
                (Ok(Some(mtime)), Ok(entry)) => entry.mtime = mtime.into(),
                (Ok(Some(_)), Err(_)) => {}
                (failed, _) => {
                    let _ = files.remove(path);
                    return failed.map(|_| false);
                }
            }
        }
        self.record(b"OKAY", &[]).map(|()| true)
    }

    /// The file's time, or None if the disk filled and FAIL has been sent.
    fn receive_content(&mut self, content: &Content, codec: u32) -> io::Result<Option<u32>> {
        let store = |session: &Self, bytes: &[u8]| {
            session.device.files.lock().append(content, bytes).map_err(failure("write failed"))
        };
        let (mut encoded, mut failed) = (Vec::new(), false);
        let mtime = self.data(|session, bytes| {
            if codec != 0 {
                encoded.extend_from_slice(bytes);
            } else if !failed && let Err(error) = store(session, bytes) {
                failed = true;
                session.fail(&error)?;
            }
            Ok(())
        })?;
        let mut plain = Vec::new();
        let decoded = match codec {
            LZ4 => lz4_flex::frame::FrameDecoder::new(&encoded[..]).read_to_end(&mut plain),
            ZSTD => ruzstd::decoding::StreamingDecoder::new(&encoded[..])
                .map_err(io::Error::other)
                .and_then(|mut decoder| decoder.read_to_end(&mut plain)),
            _ => Ok(0),
        };
        decoded.map_err(|_| io::Error::other("decompress failed"))?;
        store(self, &plain).map(|()| Some(mtime).filter(|_| !failed))
    }

    fn receive_link(&mut self, path: &str) -> io::Result<()> {
        let mut target = Vec::new();
        self.data(|_, bytes| target.write_all(bytes))?;
        self.make_way(path)?;
        let target = String::from_utf8_lossy(&target);
        self.device.files.lock().symlink(target.trim_end_matches('\0'), path).map_err(failure("symlink failed"))
    }

    /// Unlinks what is there, as adbd does before it has received a byte, and makes missing parents.
    fn make_way(&self, path: &str) -> io::Result<()> {
        let mut files = self.device.files.lock();
        if files.stat(path, false).is_ok_and(|entry| !entry.is_folder()) {
            let _ = files.remove(path);
        }
        let made = match files.stat(parent(path), true) {
            // Android 9 cannot make them.
            Err(Errno::NotFound) if self.device.api == 28 => Err(Errno::NotPermitted),
            Err(Errno::NotFound) => files.make_folders(parent(path), 0o775),
            _ => Ok(()),
        };
        made.map_err(failure("secure_mkdirs failed"))
    }

    fn create(&self, path: &str, mode: u32) -> io::Result<Content> {
        self.make_way(path)?;
        if self.device.faults.lock().refuse_fchown && path.contains("/Android/data/") {
            return Err(io::Error::other("fchown failed: Operation not permitted"));
        }
        // The owner's bits are copied to the group, and the group's to others.
        let mut permissions = mode & 0o777;
        permissions |= permissions >> 3 & 0o070;
        permissions |= permissions >> 3 & 0o007;
        self.device.files.lock().create(path, permissions, false).map_err(failure("couldn't create file"))
    }
}

/// The part of a stat record after its id.
fn describe(entry: &Result<Entry, Errno>, size: Option<u64>, v2: bool) -> Vec<u8> {
    let (errno, mode, owner, size, time) = match entry {
        Ok(entry) => (0, entry.mode(), entry.owner, size.unwrap_or(entry.size() as u64), entry.mtime as u64),
        Err(errno) => (*errno as u32, 0, 0, 0, 0),
    };
    if !v2 {
        return [mode, size as u32, time as u32].map(u32::to_le_bytes).concat();
    }
    let (ids, numbers) =
        ([mode, 1, owner, owner].map(u32::to_le_bytes), [size, time, time, time].map(u64::to_le_bytes));
    [&errno.to_le_bytes()[..], &[0; 16], ids.as_flattened(), numbers.as_flattened()].concat()
}
