//! Files for the sync service: reached directly, or by commands under `su` where an app may not go.

use std::{
    ffi::OsStr,
    fs::{Metadata, Permissions},
    io,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::{MetadataExt, PermissionsExt},
    },
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, UNIX_EPOCH},
};

use rustix::io::Errno;
use tokio::{
    fs,
    io::{AsyncReadExt, AsyncWriteExt},
    process::Child,
};

use super::rights::Rights;

const STAT: &str = "stat -c '%d %i 0x%f %u %s %Y %n/'";
const KIND: u32 = 0o170_000;
const LINK: u32 = 0o120_000;

#[derive(Default)]
pub(super) struct Facts {
    pub device: u64,
    pub inode: u64,
    pub mode: u32,
    pub uid: u32,
    pub size: u64,
    pub mtime: u64,
}

/// One path, and how it is reached.
pub(super) struct Files<'a> {
    path: &'a Path,
    through: Option<&'a Rights>,
}

pub(super) enum Source {
    File(fs::File),
    Cat(Child),
}

/// A file that is being stored. It gets its name only when it is whole.
pub(super) struct Sink<'a> {
    files: Files<'a>,
    mode: u32,
    draft: Draft,
}

enum Draft {
    Link(Vec<u8>),
    File(fs::File, tempfile::TempPath),
    Cat(Child, PathBuf),
}

impl<'a> Files<'a> {
    pub async fn for_path(rights: &'a Rights, path: &'a [u8]) -> Self {
        Self { path: Path::new(OsStr::from_bytes(path)), through: rights.elevate(path).await.then_some(rights) }
    }

    pub async fn stat(&self, follow: bool) -> io::Result<Facts> {
        match self.through {
            Some(rights) => {
                let line = output(
                    run(rights, &format!(r#"{STAT} {} "$1""#, if follow { "-L" } else { "" }), &[self.path]).await?,
                );
                Facts::parse(&line.await?).ok_or(Errno::IO.into())
            }
            None if follow => fs::metadata(self.path).await.map(Facts::of),
            None => fs::symlink_metadata(self.path).await.map(Facts::of),
        }
    }

    /// As from adbd, a folder that cannot be read has no entries, and one that can has at least `.`.
    pub async fn list(&self) -> Vec<(Vec<u8>, io::Result<Facts>)> {
        let Some(rights) = self.through else {
            let path = self.path.to_owned();
            return crate::offload(move || {
                let Ok(entries) = path.read_dir() else { return Vec::new() };
                let entries = entries.flatten().map(|it| (it.file_name().into_vec(), it.metadata().map(Facts::of)));
                entries.chain([(".".into(), path.metadata().map(Facts::of))]).collect()
            })
            .await;
        };
        let script =
            format!(r#"cd "$1" && {STAT} ./. && {{ find . -mindepth 1 -maxdepth 1 -exec {STAT} {{}} +; true; }}"#);
        let listing = async { output(run(rights, &script, &[self.path]).await?).await }.await.unwrap_or_default();
        // Each line ends in `./NAME/`, and no name holds a slash.
        let parts: Vec<_> = listing.split(|byte| *byte == b'/').collect();
        parts.chunks_exact(2).map(|pair| (pair[1].into(), Facts::parse(pair[0]).ok_or(Errno::IO.into()))).collect()
    }

    pub async fn open(&self) -> io::Result<Source> {
        match self.through {
            Some(rights) => run(rights, r#"cat "$1""#, &[self.path]).await.map(Source::Cat),
            None => fs::File::open(self.path).await.map(Source::File),
        }
    }

    pub async fn create(self, mode: u32) -> io::Result<Sink<'a>> {
        let folder = self.path.parent().unwrap_or(self.path);
        let draft = match self.through {
            _ if mode & KIND == LINK => Draft::Link(Vec::new()),
            Some(rights) => {
                // Named as a scratch folder is, so that the next push here sweeps it if this process is killed.
                let draft = folder.join(format!(".adbwire-{}-{:08x}", std::process::id(), crate::random() as u32));
                Draft::Cat(run(rights, r#"mkdir -p "$1" && cat >"$2""#, &[folder, &draft]).await?, draft)
            }
            None => {
                fs::create_dir_all(folder).await?;
                let (file, name) = tempfile::Builder::new().prefix(".adbwire-").tempfile_in(folder)?.into_parts();
                Draft::File(file.into(), name)
            }
        };
        Ok(Sink { files: self, mode, draft })
    }
}

impl Source {
    pub async fn read(&mut self, chunk: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(chunk).await,
            Self::Cat(cat) => match cat.stdout.as_mut().expect("piped").read(chunk).await? {
                0 => ended(cat).await.map(|()| 0),
                count => Ok(count),
            },
        }
    }
}

impl Sink<'_> {
    pub async fn write(&mut self, data: &[u8]) -> io::Result<()> {
        match &mut self.draft {
            Draft::Link(target) => target.write_all(data.strip_suffix(b"\0").unwrap_or(data)).await,
            Draft::File(file, _) => file.write_all(data).await,
            Draft::Cat(cat, _) => match cat.stdin.as_mut().expect("piped").write_all(data).await {
                Err(error) => ended(cat).await.and(Err(error)),
                written => written,
            },
        }
    }

    pub async fn finish(self, mtime: u32) -> io::Result<()> {
        let Self { files: Files { path, through }, mode, draft } = self;
        let folder = path.parent().unwrap_or(path);
        // Shared storage ignores modes and may refuse times, which is no reason to fail.
        match (draft, through) {
            (Draft::File(mut file, name), _) => {
                file.flush().await?;
                let file = file.into_std().await;
                drop(file.set_permissions(Permissions::from_mode(mode & 0o777)));
                drop(file.set_modified(UNIX_EPOCH + Duration::from_secs(mtime.into())));
                Ok(name.persist(path)?)
            }
            (Draft::Cat(mut cat, draft), rights) => {
                let stored = ended(&mut cat).await;
                let place = format!(
                    r#"chmod {:o} "$1"; touch -d @{mtime} "$1"; [ ! -d "$2" ] && mv -f "$1" "$2" && exit"#,
                    mode & 0o777
                );
                let script = format!(r#"{}; rm -f "$1"; exit 1"#, if stored.is_ok() { &place } else { ":" });
                stored.and(ended(&mut run(rights.expect("it runs cat"), &script, &[&draft, path]).await?).await)
            }
            (Draft::Link(target), Some(rights)) => {
                let paths = [folder, Path::new(OsStr::from_bytes(&target)), path];
                ended(&mut run(rights, r#"mkdir -p "$1" && ln -sfn -- "$2" "$3""#, &paths).await?).await
            }
            (Draft::Link(target), None) => {
                fs::create_dir_all(folder).await?;
                fs::symlink(OsStr::from_bytes(&target), path).await
            }
        }
    }
}

impl Facts {
    fn of(it: Metadata) -> Self {
        Self {
            device: it.dev(),
            inode: it.ino(),
            mode: it.mode(),
            uid: it.uid(),
            size: it.size(),
            mtime: it.mtime() as u64,
        }
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line);
        let mut numbers = line.split_whitespace().map_while(|word| match word.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok(),
            None => word.parse::<i128>().ok().map(|number| number as u64),
        });
        let [device, inode, mode, uid, size, mtime] = std::array::from_fn(|_| numbers.next());
        Some(Self { device: device?, inode: inode?, mode: mode? as u32, uid: uid? as u32, size: size?, mtime: mtime? })
    }
}

/// Starts a script that has `paths` as its parameters.
async fn run(rights: &Rights, script: &str, paths: &[&Path]) -> io::Result<Child> {
    let words =
        shlex::bytes::try_join(paths.iter().map(|path| path.as_os_str().as_bytes())).map_err(io::Error::other)?;
    let mut command = rights.as_shell_user(&[b"set -- ", &words[..], b"; ", script.as_bytes()].concat()).await;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn()
}

async fn output(child: Child) -> io::Result<Vec<u8>> {
    let output = child.wait_with_output().await?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(&output.stderr)) }
}

async fn ended(child: &mut Child) -> io::Result<()> {
    let mut words = Vec::new();
    child.stdin = None;
    child.stderr.as_mut().expect("piped").read_to_end(&mut words).await?;
    if child.wait().await?.success() { Ok(()) } else { Err(failure(&words)) }
}

/// The error number that a command's last words stand for.
fn failure(words: &[u8]) -> io::Error {
    let words = String::from_utf8_lossy(words);
    let is_meant =
        |error: &io::Error| error.to_string().split(" (os").next().is_some_and(|it| words.trim().ends_with(it));
    let known = [Errno::NOENT, Errno::ACCESS, Errno::PERM, Errno::NOTDIR, Errno::LOOP];
    known.into_iter().map(io::Error::from).find(is_meant).unwrap_or_else(|| io::Error::other(words.trim().to_owned()))
}
