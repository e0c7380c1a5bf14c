//! Looking at files.

use super::files;
use crate::{
    android::files::{Algorithm, DevicePath, FileKind, Find, Grep, Name},
    counted, printable,
    tools::prelude::*,
};

/// List a folder on the device.
#[derive(Deserialize, JsonSchema)]
pub struct Ls {
    #[schemars(extend("default" = "/sdcard"))]
    path: DevicePath,
    /// Add mode, owner's uid, size, time and link target
    #[serde(default)]
    details: bool,
    #[serde(default)]
    recursive: bool,
}

impl Tool for Ls {
    const SPEC: Spec = Spec::new("adb_ls", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let files = files(call, false).await?;
        let mut listing = files.list(&self.path, self.recursive).await?;
        if self.details {
            files.read_links(&self.path, &mut listing).await;
        }
        let line = |entry: &Name| {
            let mark =
                [(FileKind::Directory, "/"), (FileKind::Link, "@")].into_iter().find(|(kind, _)| entry.is(*kind));
            let name = printable(&entry.name) + mark.map_or("", |(_, mark)| mark);
            let Some(stat) = entry.stat.as_ref().filter(|_| self.details) else { return format!("\n{name}") };
            let [uid, time] = [stat.uid.map(|uid| uid.to_string()), stat.modified.map(|time| time.to_string())]
                .map(|it| it.unwrap_or("?".into()));
            let target = stat.target.as_ref().map(|target| format!(" -> {}", printable(target))).unwrap_or_default();
            format!("\n{:04o} {uid} {} {time} {name}{target}", stat.mode, stat.size)
        };
        let mut text = verdict(listing.entries.len(), "name", false, listing.unreadable.len());
        text.extend(listing.truncated.then_some("; deeper folders were not listed, since that is over 100,000"));
        Ok(Reply::new(text + &listing.entries.iter().map(line).collect::<String>(), listing))
    }
}

/// Read a text file on the device.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cat {
    path: DevicePath,
    #[schemars(range(min = 1, max = 10_000))]
    max_lines: Option<usize>,
}

impl Tool for Cat {
    const SPEC: Spec = Spec::new("adb_cat", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let excerpt = files(call, false).await?.read(&self.path, KEPT_OUTPUT).await?;
        let (text, ..) = encoding_rs::UTF_8.decode(&excerpt.bytes);
        if text.contains('\0') {
            return Ok(Reply::new(
                "The file is binary. Fetch it with adb_pull.",
                json!({"binary": true, "text": null}),
            ));
        }
        let text = text.replace("\r\n", "\n");
        let kept: String = text.split_inclusive('\n').take(self.max_lines.unwrap_or(usize::MAX)).collect();
        let truncated = excerpt.truncated || kept.len() < text.len();
        let shown = format!(
            "{}{}\n{}",
            verdict(kept.lines().count(), "line", truncated, 0),
            if excerpt.truncated && kept.len() == text.len() {
                " past the first 5 MiB. adb_pull fetches all"
            } else {
                ""
            },
            kept.strip_suffix('\n').unwrap_or(&kept)
        );
        Ok(Reply::new(shown, json!({"binary": false, "text": kept, "truncated": truncated})))
    }
}

/// Find files on the device by name.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindFiles {
    /// A glob, such as *.jpg
    name: String,
    #[schemars(extend("default" = "/sdcard"))]
    search_path: DevicePath,
    #[serde(rename = "type")]
    #[schemars(extend("default" = "any"))]
    kind: Wanted,
    #[schemars(range(min = 1, max = 50), extend("default" = 10))]
    max_depth: u32,
    #[schemars(range(min = 1, max = 10_000), extend("default" = 500))]
    max_results: usize,
    #[serde(default)]
    root: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    File,
    Directory,
    Any,
}

impl Tool for FindFiles {
    const SPEC: Spec = Spec::new("adb_find", Effect::Read).with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        let kind = [Some(FileKind::File), Some(FileKind::Directory), None][self.kind as usize];
        let find = Find { name: &self.name, kind, depth: self.max_depth, limit: self.max_results };
        let found = files(call, self.root).await?.find(&self.search_path, &find).await?;
        let mut text = verdict(found.paths.len(), "path", found.truncated, found.unreadable);
        text.extend(found.paths.iter().map(|path| format!("\n{}", printable(path))));
        Ok(Reply::new(text, found))
    }
}

/// Search the content of files on the device for text.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrepFiles {
    pattern: String,
    path: DevicePath,
    #[serde(default)]
    recursive: bool,
    /// false makes the pattern an extended regular expression
    #[schemars(extend("default" = true))]
    fixed_string: bool,
    #[schemars(extend("default" = true))]
    ignore_case: bool,
    #[schemars(range(min = 1, max = 10_000), extend("default" = 500))]
    max_results: usize,
    #[schemars(range(min = 1, max = 50), extend("default" = 10))]
    max_depth: u32,
    /// Give only the files' names
    #[serde(default)]
    files_with_matches: bool,
    #[serde(default)]
    root: bool,
}

impl Tool for GrepFiles {
    const SPEC: Spec = Spec::new("adb_grep", Effect::Read).with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        let grep = Grep {
            pattern: &self.pattern,
            fixed: self.fixed_string,
            ignore_case: self.ignore_case,
            depth: self.recursive.then_some(self.max_depth),
            first_only: self.files_with_matches,
            limit: self.max_results,
        };
        let found = files(call, self.root).await?.grep(&self.path, &grep).await?;
        let noun = if self.files_with_matches { "file" } else { "line" };
        let mut text = verdict(found.matches.len(), noun, found.truncated, found.unreadable);
        text.extend(
            found
                .unsearched
                .then_some("; not every file was searched (at most 50,000 are, or 16 MiB of paths). Narrow `path`"),
        );
        for matches in found.matches.chunk_by(|a, b| a.file == b.file) {
            text += &format!("\n{}", printable(&matches[0].file));
            text.extend(matches.iter().filter(|_| !self.files_with_matches).map(|found| {
                match (found.line, &found.text) {
                    (Some(number), Some(line)) => format!("\n {number}: {}", printable(line)),
                    _ => "\n (binary)".into(),
                }
            }));
        }
        Ok(Reply::new(text, found))
    }
}

/// A device file's type, size, mode, owner, times, link target and SELinux label.
#[derive(Deserialize, JsonSchema)]
pub struct FileStat {
    path: DevicePath,
    #[serde(default)]
    root: bool,
}

impl Tool for FileStat {
    const SPEC: Spec = Spec::new("adb_file_stat", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", files(call, self.root).await?.stat(&self.path).await?))
    }
}

/// Hash a file on the device.
#[derive(Deserialize, JsonSchema)]
pub struct FileChecksum {
    path: DevicePath,
    #[serde(default)]
    algorithm: Algorithm,
    #[serde(default)]
    root: bool,
}

impl Tool for FileChecksum {
    const SPEC: Spec = Spec::new("adb_file_checksum", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", files(call, self.root).await?.checksum(&self.path, self.algorithm).await?))
    }
}

/// The file system that holds a path: type, mount, free space, and what it supports.
#[derive(Deserialize, JsonSchema)]
pub struct FileFsinfo {
    #[serde(flatten)]
    of: FileStat,
}

impl Tool for FileFsinfo {
    const SPEC: Spec = Spec::new("adb_file_fsinfo", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", files(call, self.of.root).await?.file_system(&self.of.path).await?))
    }
}

fn verdict(count: usize, noun: &str, truncated: bool, unreadable: usize) -> String {
    let more = if truncated { ", and there are more" } else { "" };
    let closed = (unreadable > 0).then(|| format!("; {} could not be read", counted(unreadable, "path")));
    format!("{}{more}{}", counted(count, noun), closed.unwrap_or_default())
}
