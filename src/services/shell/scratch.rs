//! Temporary folders on the device that go away with the link, however it ends.

use std::time::Duration;

use super::{Command, KeptShell, Output};
use crate::{Device, Result, command, within};

const PREFIX: &str = ".adbwire-";
/// The shell's own parameters hold the folders to remove, since they keep any name whole.
/// Each trap removes them itself: an idle mksh that is hung up on never gets through its `EXIT` trap.
const SET_UP: &str = r#"umask 077; trap 'rm -rf "$@"' EXIT; trap 'rm -rf "$@"; exit 1' HUP PIPE TERM; echo $$"#;

/// A shell that owns private folders and removes them when it is dropped or the link is lost.
pub(crate) struct Scratch {
    pub shell: KeptShell,
    name: String,
    patience: Duration,
}

impl Scratch {
    pub const TEMPORARY: &str = "/data/local/tmp";

    /// One with the rights that our commands have in `folder`.
    pub async fn open_for(device: &Device, folder: &[u8]) -> Result<Self> {
        let (session, patience) = (device.session().await?, device.timeout());
        let open = KeptShell::open_with(&session, session.channel.own_shell(folder));
        let mut scratch =
            Self { shell: within(patience, "starting a shell", open).await?, name: String::new(), patience };
        let pid = scratch.run(&Command::script(SET_UP)).await?.checked("trap")?;
        let pid: u32 = pid.text().trim().parse().map_err(|_| pid.failure("sh"))?;
        Ok(Self { name: format!("{PREFIX}{pid}-{:08x}", crate::random() as u32), ..scratch })
    }

    /// Runs a command in the shell itself, within the device's timeout.
    pub async fn run(&mut self, command: &Command) -> Result<Output> {
        within(self.patience, &format!("`{}`", command.program()), self.shell.run_in_place(command)).await
    }

    /// A shell with one folder in the device's place for temporary files, and that folder.
    pub async fn temporary(device: &Device) -> Result<(Self, String)> {
        Self::inside(device, Self::TEMPORARY).await
    }

    /// A shell with one folder in `parent`, and that folder.
    pub async fn inside(device: &Device, parent: &str) -> Result<(Self, String)> {
        let mut scratch = Self::open_for(device, parent.as_bytes()).await?;
        scratch.create_in(&[parent.as_bytes()]).await?;
        let folder = format!("{parent}/{}", scratch.name);
        Ok((scratch, folder))
    }

    /// Where our folder in `parent` is.
    pub fn folder_in(&self, parent: &[u8]) -> Vec<u8> {
        [parent, b"/", self.name.as_bytes()].concat()
    }

    /// Makes our folder in each of `parents`, and sweeps those whose shell was killed or lost power.
    pub async fn create_in(&mut self, parents: &[&[u8]]) -> Result<()> {
        for parents in parents.chunks(super::WORDS_PER_COMMAND) {
            let folders = || parents.iter().map(|parent| self.folder_in(parent));
            let own = folders().fold(Command::script(r#"set -- "$@""#), Command::arg_bytes);
            let create = folders().fold(command!("mkdir"), Command::arg_bytes);
            let list = parents.iter().fold(Command::script("for d in"), |line, parent| line.arg_bytes(parent));
            let list = list.syntax(r#"; do for f in "$d"/.adbwire-*-*; do echo "${f##*/}"; done; done"#);
            let found = self.run(&own.then(create).and(list)).await?.checked("mkdir")?;
            let ours = self.name.clone();
            for name in found.text().lines().filter(|name| *name != ours) {
                self.sweep(parents, name).await?;
            }
        }
        Ok(())
    }

    /// Has one more path removed with the folders.
    pub async fn adopt(&mut self, path: &[u8]) -> Result<()> {
        self.run(&Command::script(r#"set -- "$@""#).arg_bytes(path)).await.map(drop)
    }

    /// Removes the folders now, and not some time after the shell is dropped.
    pub async fn remove(mut self) -> Result<()> {
        self.run(&Command::script(r#"rm -rf "$@"; trap - EXIT"#)).await.map(drop)
    }

    async fn sweep(&mut self, parents: &[&[u8]], name: &str) -> Result<()> {
        let owner = name.strip_prefix(PREFIX).and_then(|name| name.split_once('-'));
        let owner = owner.filter(|(_, id)| id.len() == 8 && u32::from_str_radix(id, 16).is_ok());
        let Some(pid) = owner.and_then(|(pid, _)| pid.parse::<u32>().ok()) else { return Ok(()) };
        let folders = parents.iter().map(|parent| [parent, &b"/"[..], name.as_bytes()].concat());
        let remove = folders.fold(command!("rm", "-rf"), Command::arg_bytes);
        self.run(&command!("test", "-d", format!("/proc/{pid}")).with("||", remove)).await.map(drop)
    }
}

/// A new name in the device's place for temporary files. Unlike a [`Scratch`], its user must remove it.
pub(crate) fn temporary_file(extension: &str) -> String {
    format!("{}/adbwire-{:016x}.{extension}", Scratch::TEMPORARY, crate::random())
}
