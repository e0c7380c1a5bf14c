//! The device's side of the sync service, in the forms that our features ask for.

use std::{io, sync::Arc};

use bytes::BufMut;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufStream, DuplexStream};

use super::{
    files::{Facts, Files},
    rights::Rights,
};

const LONGEST_RECORD: usize = 64 << 10;

type Wire = BufStream<DuplexStream>;

/// Answers requests until the stream ends, or until one fails, as adbd does.
pub(super) async fn serve(stream: DuplexStream, rights: Arc<Rights>) {
    let mut wire = BufStream::new(stream);
    while let Ok((id, data)) = read_record(&mut wire).await {
        if let Err(error) = answer(&mut wire, &rights, id, &data).await {
            let words = error.to_string();
            let words = words.split(" (os error").next().unwrap_or_default();
            drop(write_record(&mut wire, b"FAIL", words.as_bytes()).await.and(wire.flush().await));
            return;
        }
    }
}

async fn answer(wire: &mut Wire, rights: &Rights, id: [u8; 4], data: &[u8]) -> io::Result<()> {
    let (path, mode) = match memchr::memrchr(b',', data).filter(|_| &id == b"SEND") {
        Some(comma) => (&data[..comma], str::from_utf8(&data[comma + 1..]).ok().and_then(|mode| mode.parse().ok())),
        None => (data, None),
    };
    let files = Files::for_path(rights, path).await;
    match (&id, mode) {
        (b"STA2" | b"LST2", _) => wire.write_all(&facts(&id, files.stat(&id == b"STA2").await)).await?,
        (b"LIS2", _) => {
            for (name, found) in files.list().await {
                wire.write_all(&[&facts(b"DNT2", found)[..], &(name.len() as u32).to_le_bytes(), &name].concat())
                    .await?;
            }
            wire.write_all(&[&facts(b"DONE", Ok(Facts::default()))[..], &[0; 4]].concat()).await?;
        }
        (b"RECV", _) => {
            let (mut source, mut chunk) = (files.open().await?, vec![0; LONGEST_RECORD]);
            while let count @ 1.. = source.read(&mut chunk).await? {
                write_record(wire, b"DATA", &chunk[..count]).await?;
            }
            write_record(wire, b"DONE", &[]).await?;
        }
        (b"SEND", Some(mode)) => {
            let mut sink = files.create(mode).await?;
            loop {
                match read_record(wire).await? {
                    (id, data) if &id == b"DATA" => sink.write(&data).await?,
                    (_, time) => break sink.finish(u32::from_le_bytes(time.try_into().unwrap_or_default())).await?,
                }
            }
            write_record(wire, b"OKAY", &[]).await?;
        }
        _ => return Err(io::Error::other("an unknown request")),
    }
    wire.flush().await
}

/// `DONE` has a time where the others have the length of their data.
async fn read_record(wire: &mut Wire) -> io::Result<([u8; 4], Vec<u8>)> {
    let (id, word) = (wire.read_u32().await?.to_be_bytes(), wire.read_u32_le().await?);
    if &id == b"DONE" {
        return Ok((id, word.to_le_bytes().into()));
    }
    let mut data = vec![0; Some(word as usize).filter(|it| *it <= LONGEST_RECORD).ok_or(io::ErrorKind::InvalidData)?];
    wire.read_exact(&mut data).await.map(|_| (id, data))
}

async fn write_record(wire: &mut Wire, id: &[u8; 4], data: &[u8]) -> io::Result<()> {
    wire.write_all([*id, (data.len() as u32).to_le_bytes()].as_flattened()).await?;
    wire.write_all(data).await
}

fn facts(id: &[u8; 4], found: io::Result<Facts>) -> Vec<u8> {
    const EIO: i32 = 5;
    let mut record = id.to_vec();
    record.put_i32_le(found.as_ref().map_or_else(|error| error.raw_os_error().unwrap_or(EIO), |_| 0));
    let Facts { device, inode, mode, uid, size, mtime } = found.unwrap_or_default();
    [device, inode].into_iter().for_each(|number| record.put_u64_le(number));
    // Our client reads neither the count of links, the group, nor the other times.
    [mode, 1, uid, 0].into_iter().for_each(|number| record.put_u32_le(number));
    [size, mtime, mtime, mtime].into_iter().for_each(|number| record.put_u64_le(number));
    record
}
