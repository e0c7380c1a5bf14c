//! The facts of one file.

use adb_proto::sync::{Errno, Kind, Metadata};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{DevicePath, Files, missing};
use crate::{Code, Error, Result, command, services::sync::Pipeline};

/// What a path names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum FileKind {
    File,
    Directory,
    Link,
    Device,
    Other,
}

/// A file's facts. Android 5 gives only the first few.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stat {
    /// What it is.
    #[serde(rename = "type")]
    pub kind: FileKind,
    /// In bytes.
    pub size: u64,
    /// Its permission bits.
    #[serde(serialize_with = "in_octal")]
    pub mode: u32,
    /// When its content last changed.
    pub modified: Option<Timestamp>,
    /// When it was last read.
    pub accessed: Option<Timestamp>,
    /// When its facts last changed.
    pub changed: Option<Timestamp>,
    /// Its owner's name.
    pub owner: Option<String>,
    /// Its group's name.
    pub group: Option<String>,
    /// Its owner's number.
    pub uid: Option<u32>,
    /// Its group's number.
    pub gid: Option<u32>,
    /// Where it leads, if it is a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Its SELinux label.
    pub label: Option<String>,
}

impl From<Metadata> for Stat {
    fn from(facts: Metadata) -> Self {
        let kind = match facts.kind() {
            Kind::File => FileKind::File,
            Kind::Directory => FileKind::Directory,
            Kind::Link => FileKind::Link,
            Kind::Device => FileKind::Device,
            Kind::Other => FileKind::Other,
        };
        let (mode, modified) = (facts.mode & 0o7777, Timestamp::from_second(facts.mtime).ok());
        let (accessed, changed, owner, group, gid, target, label) = Default::default();
        Self {
            kind,
            size: facts.size,
            mode,
            modified,
            accessed,
            changed,
            owner,
            group,
            uid: facts.uid,
            gid,
            target,
            label,
        }
    }
}

impl Stat {
    const FORMAT: &str = "%f|%s|%Y|%X|%Z|%u|%g|%U|%G";

    fn parse(line: &str) -> Option<Self> {
        let fields: Vec<&str> = line.split('|').map(str::trim).collect();
        let [mode, size, modified, accessed, changed, uid, gid, owner, group] = fields[..] else { return None };
        let (mode, size, mtime) = (u32::from_str_radix(mode, 16).ok()?, size.parse().ok()?, modified.parse().ok()?);
        let time = |seconds: &str| Timestamp::from_second(seconds.parse().ok()?).ok();
        Some(Self {
            accessed: time(accessed),
            changed: time(changed),
            owner: Some(owner.into()),
            group: Some(group.into()),
            gid: gid.parse().ok(),
            ..Metadata { mode, size, mtime, uid: uid.parse().ok(), identity: None }.into()
        })
    }
}

impl Files {
    /// Everything about a path itself: a link is not followed.
    pub async fn stat(&self, path: &DevicePath) -> Result<Stat> {
        let (stat, label) = tokio::try_join!(self.existing(path), self.label(path))?;
        let target = if stat.kind == FileKind::Link { Some(self.link_target(path).await?) } else { None };
        Ok(Stat { target, label, ..stat })
    }

    pub(super) async fn existing(&self, path: &str) -> Result<Stat> {
        self.facts(path).await?.ok_or_else(|| missing(path))
    }

    /// The facts of what a path leads to.
    pub(super) async fn target(&self, path: &str) -> Result<Stat> {
        match self.existing(path).await? {
            link if link.kind == FileKind::Link => {
                self.existing(&self.resolve(path, super::guard::LastLink::Follow).await?).await
            }
            stat => Ok(stat),
        }
    }

    /// `None` only if the device says that there is no such file: a folder that cannot be entered is an error.
    pub(super) async fn facts(&self, path: &str) -> Result<Option<Stat>> {
        self.check_fence(path, false)?;
        match self.actor.query(command!("stat", "-c", Stat::FORMAT, path)).await {
            Ok(line) => Stat::parse(&line).map(Some).ok_or_else(|| Error::from_device(format!("`stat` said {line:?}"))),
            // The reason is at the end; the path before it may hold any words.
            Err(error) if error.message().ends_with(&Errno::MISSING.to_string()) => Ok(None),
            // Android 5 has no `stat`.
            Err(error) if error.code() == Code::Unsupported && self.actor.is_daemon() => {
                let facts = Pipeline::new(self.actor.device()).await?.stat_links(&[path.as_bytes()]).await?.remove(0);
                match facts {
                    Ok(facts) => Ok(Some(facts.into())),
                    // Its sync service gives no reason, but `ls` does.
                    Err(_) => match self.actor.run(command!("ls", "-d", path)).await?.failure("ls") {
                        error if error.code() == Code::NotFound => Ok(None),
                        error => Err(error),
                    },
                }
            }
            Err(error) => Err(error),
        }
    }

    pub(super) async fn link_target(&self, path: &str) -> Result<String> {
        let target = self.actor.query(command!("readlink", path)).await?;
        Ok(target.strip_suffix('\n').unwrap_or(&target).into())
    }

    pub(super) async fn label(&self, path: &str) -> Result<Option<String>> {
        let listing = self.actor.run(command!("ls", "-Zd", path)).await?;
        let before_name = listing.text().split('/').next().unwrap_or_default().to_owned();
        Ok(before_name.split_whitespace().find(|word| word.starts_with("u:")).map(Into::into))
    }
}

pub(super) fn in_octal<S: serde::Serializer>(mode: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{mode:04o}"))
}
