//! Changing files.

use super::{files, noted};
use crate::{
    android::files::{Copying, DevicePath, Mode, Moved, Owner, Replacement, WallTime},
    counted, printable,
    store::Operation,
    tools::{
        ledger::{begin, recorded},
        prelude::*,
    },
};

/// Write or append text to a file on the device, exactly as given.
#[derive(Deserialize, JsonSchema)]
pub struct FileWrite {
    path: DevicePath,
    content: String,
    #[serde(default)]
    append: bool,
    #[serde(default)]
    root: bool,
}

impl Tool for FileWrite {
    const SPEC: Spec = Spec::new("adb_file_write", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (files, bytes) = (files(call, self.root).await?, self.content.len());
        let written = match self.append {
            true => files.append(&self.path, self.content).await?,
            false => files.write(&self.path, self.content).await?,
        };
        let text = format!(
            "Wrote {bytes} bytes; {} now has {}{}",
            printable(&written.path),
            written.size,
            noted(written.caveat)
        );
        Ok(Reply::new(text, written))
    }
}

/// Make a folder on the device.
#[derive(Deserialize, JsonSchema)]
pub struct Mkdir {
    path: DevicePath,
    #[schemars(extend("default" = true))]
    parents: bool,
    #[serde(default)]
    root: bool,
}

impl Tool for Mkdir {
    const SPEC: Spec = Spec::new("adb_mkdir", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (place, created) = files(call, self.root).await?.make_folder(&self.path, self.parents).await?;
        let (verb, caveat) = (if created { "Made" } else { "Already there:" }, place.mount.caveat());
        let text = format!("{verb} {}{}", printable(&place.path), noted(caveat));
        Ok(Reply::new(text, json!({"path": place.path, "created": created, "caveat": caveat})))
    }
}

/// Delete a file, link or folder on the device. Storage roots are refused.
#[derive(Deserialize, JsonSchema)]
pub struct Rm {
    path: DevicePath,
    #[serde(default)]
    recursive: bool,
    #[serde(default)]
    root: bool,
}

impl Tool for Rm {
    const SPEC: Spec = Spec::new("adb_rm", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let operation = begin(call, "remove").await?;
        let removed = files(call, self.root).await?.remove(&self.path, self.recursive).await.map(|removed| {
            let (path, items) = (printable(&removed.path), removed.items.map(|items| counted(items as usize, "item")));
            let text = match removed.existed {
                true => format!("Removed {path}{}", items.map(|items| format!(" ({items})")).unwrap_or_default()),
                false => format!("{path} did not exist"),
            };
            Reply::new(text, removed)
        });
        recorded(call, Operation { target: Some(self.path.to_string()), ..operation }, removed).await
    }
}

/// Move or rename a file or folder on the device.
#[derive(Deserialize, JsonSchema)]
pub struct FileMove {
    source: DevicePath,
    destination: DevicePath,
    #[serde(default)]
    root: bool,
}

impl Tool for FileMove {
    const SPEC: Spec = Spec::new("adb_file_move", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let moved = files(call, self.root).await?.rename(&self.source, &self.destination).await?;
        Ok(Reply::new(arrival("Moved", &moved), moved))
    }
}

/// Copy a file or folder within the device.
#[derive(Deserialize, JsonSchema)]
pub struct FileCopy {
    #[serde(flatten)]
    ends: FileMove,
    #[serde(default)]
    recursive: bool,
}

impl Tool for FileCopy {
    const SPEC: Spec = Spec::new("adb_file_copy", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let FileMove { source, destination, root } = &self.ends;
        let replaces = files(call, *root).await?.would_replace(source, destination).await?;
        // As root, a copy can expose any app's data or plant a start-up script.
        Ok(Intent::either(replaces || *root, Effect::Destructive, Effect::Write))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let FileMove { source, destination, root } = &self.ends;
        let copied = files(call, *root)
            .await?
            .copy(
                source,
                destination,
                Copying { recursive: self.recursive, replace: call.effect() == Effect::Destructive },
            )
            .await?;
        Ok(Reply::new(arrival(&format!("Copied {} bytes", copied.bytes), &copied.arrival), copied))
    }
}

/// Change a device file's permission bits.
#[derive(Deserialize, JsonSchema)]
pub struct FileChmod {
    path: DevicePath,
    /// Octal, such as 644
    mode: Mode,
    #[serde(default)]
    recursive: bool,
    #[serde(default)]
    root: bool,
}

impl Tool for FileChmod {
    const SPEC: Spec = Spec::new("adb_file_chmod", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent::either(self.recursive || self.root, Effect::Destructive, Effect::Write))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let stat = files(call, self.root).await?.set_mode(&self.path, &self.mode, self.recursive).await?;
        Ok(Reply::new(format!("The mode is now {:04o}", stat.mode), stat))
    }
}

/// Change a device file's owner. Needs root.
#[derive(Deserialize, JsonSchema)]
pub struct FileChown {
    path: DevicePath,
    /// user:group
    owner: Owner,
    #[serde(default)]
    recursive: bool,
}

impl Tool for FileChown {
    const SPEC: Spec = Spec::new("adb_file_chown", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let stat = files(call, true).await?.set_owner(&self.path, &self.owner, self.recursive).await?;
        Ok(Reply::new(format!("The owner is now {}", self.owner), stat))
    }
}

/// Make an empty file on the device, or set a file's times.
#[derive(Deserialize, JsonSchema)]
pub struct FileTouch {
    path: DevicePath,
    /// "YYYY-MM-DD HH:MM:SS" in the device's zone. By default now
    timestamp: Option<WallTime>,
    #[serde(default)]
    root: bool,
}

impl Tool for FileTouch {
    const SPEC: Spec = Spec::new("adb_file_touch", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (stat, created) = files(call, self.root).await?.touch(&self.path, self.timestamp.as_ref()).await?;
        Ok(Reply::facts("", json!({"created": created, "modified": stat.modified, "accessed": stat.accessed})))
    }
}

/// Edit a file on the device by replacing literal text, which may span lines.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileReplace {
    path: DevicePath,
    #[schemars(length(min = 1))]
    find: String,
    replace: String,
    /// false changes only the first occurrence
    #[schemars(extend("default" = true))]
    global: bool,
    #[schemars(range(min = 1))]
    line_number: Option<usize>,
    /// First copy it to PATH.bak
    #[serde(default)]
    backup: bool,
    #[serde(default)]
    root: bool,
}

impl Tool for FileReplace {
    const SPEC: Spec = Spec::new("adb_file_replace", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let Self { path, find, replace, global, line_number: line, backup, root } = &self;
        let replacement = Replacement { find, replace, global: *global, line: *line, backup: *backup };
        let count = files(call, *root).await?.replace(path, &replacement).await?;
        let text = if count == 0 {
            "The text was not found, so nothing was changed".into()
        } else {
            counted(count, "replacement")
        };
        Ok(Reply::new(text, json!({"replacements": count})))
    }
}

fn arrival(verb: &str, moved: &Moved) -> String {
    let replaced = if moved.replaced { ", replacing what was there" } else { "" };
    format!("{verb} to {}{replaced}{}", printable(&moved.path), noted(moved.caveat))
}
