//! Java heap dumps.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    time::Duration,
};

use super::{Performance, app::not_running};
use crate::{Code, Error, Result, command, shell::Scratch};

const HEADER: [u8; 16] = *b"JAVA PROFILE 1.0";
/// The record that ends every dump: its tag, and a time and a length of zero.
const END: [u8; 9] = [0x2c, 0, 0, 0, 0, 0, 0, 0, 0];
const LIMIT: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(500);

impl Performance<'_> {
    /// Dumps the heap of a process, named or by its id, into `local`, and returns its size.
    ///
    /// The app or the build must be debuggable.
    pub async fn heap_dump(&self, process: &str, local: &Path) -> Result<u64> {
        if !process.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(Error::invalid(format!("{process:?} is not a package name or a process id")));
        }
        let device = self.device.with_timeout_of_at_least(LIMIT);
        let (scratch, folder) = Scratch::temporary(&device).await?;
        let remote = format!("{folder}/heap.hprof");
        let output = device.run(command!("am", "dumpheap", process, remote)).await?;
        let said = format!("{}{}", output.text(), output.error_text());
        if said.contains("not debuggable") {
            let error = Error::new(Code::PermissionDenied, format!("{process} is not debuggable"));
            return Err(error.with_hint("install a debug build, or use a userdebug system image"));
        } else if said.contains("Unknown process") {
            return Err(not_running(process));
        } else if output.exit != 0 || said.contains("Exception") || said.contains("Error:") {
            return Err(output.failure("am"));
        }
        // `am` waits for the end only from Android 10, so before that a file that has stopped growing is tried.
        let (waits, path) = (device.api_level().await? >= 29, remote.parse()?);
        let folder = local.parent().unwrap_or(Path::new("."));
        let unchecked =
            tempfile::NamedTempFile::new_in(folder).map_err(|error| Error::local(folder, error))?.into_temp_path();
        let fetch = async {
            let mut last_size = 0;
            loop {
                let size = device.files().stat(&path).await?.size;
                if waits || size > 0 && size == last_size {
                    device.pull(&remote, &*unchecked).await?;
                    match ends_of(&unchecked) {
                        Ok((HEADER, END, size)) => return Ok(size),
                        Ok((HEADER, ..)) if !waits => {}
                        _ => return Err(Error::new(Code::IntegrityFailed, "the app did not write a whole HPROF file")),
                    }
                }
                last_size = size;
                tokio::time::sleep(POLL).await;
            }
        };
        let size = device.within_timeout("the heap dump", fetch).await?;
        unchecked.persist(local).map_err(|error| Error::local(local, error.error))?;
        scratch.remove().await.and(Ok(size))
    }
}

/// A file's first bytes, last bytes and size.
fn ends_of(path: &Path) -> io::Result<([u8; HEADER.len()], [u8; END.len()], u64)> {
    let (mut file, mut first, mut last) = (File::open(path)?, [0; HEADER.len()], [0; END.len()]);
    file.read_exact(&mut first)?;
    file.seek(SeekFrom::End(-(END.len() as i64)))?;
    file.read_exact(&mut last)?;
    Ok((first, last, file.stream_position()?))
}
