//! Utilities that describe files.

use std::time::Duration;

use super::Options;
use super::files::each_path;
use crate::fs::{Entry, Kind};
use crate::model::format_time;
use crate::{Errno, Exit, Process, Stop};

/// The letter that `ls -l` gives a type, and the words that `stat` does.
fn type_names(entry: &Entry) -> (char, &'static str) {
    match entry.kind {
        Kind::Folder => ('d', "directory"),
        Kind::File(_) => ('-', "regular file"),
        Kind::Link(_) => ('l', "symbolic link"),
    }
}

fn long_line(name: &str, entry: &Entry, api: u32) -> String {
    let letter = |(at, letter): (usize, char)| if entry.permissions & (0o400 >> at) == 0 { '-' } else { letter };
    let mode: String = [type_names(entry).0].into_iter().chain("rwxrwxrwx".char_indices().map(letter)).collect();
    let owner = if entry.owner == 0 { "root" } else { "shell" };
    let time = format_time(Duration::from_secs(entry.mtime as u64), "%F %H:%M");
    let target = entry.link_target().map(|target| format!(" -> {target}")).unwrap_or_default();
    // The old toolbox prints no link count, and a size for files only.
    let size = if api >= 24 || mode.starts_with('-') { entry.size().to_string() } else { String::new() };
    format!("{mode}{} {owner:5} {owner:5} {size:>8} {time} {name}{target}\n", if api >= 24 { " 1" } else { "" })
}

pub(super) fn ls(process: &mut Process, arguments: &[&str]) -> Exit {
    let api = process.api();
    let options = Options::parse_at(api, arguments, &[(1, "-a -d -l"), (24, "-1 -A -L")])?;
    let paths = if options.operands.is_empty() { &["."] } else { &options.operands[..] };
    let show =
        |name: &str, entry: &Entry| if options.has("-l") { long_line(name, entry, api) } else { format!("{name}\n") };
    each_path(process, "ls", paths, |files, path, given| {
        let entry = files.stat(path, options.has("-L") || !options.has("-l") && !options.has("-d"))?;
        if !entry.is_folder() || options.has("-d") {
            return Ok(show(given, &entry));
        }
        let mut entries = files.list(path)?;
        entries.retain(|(name, _)| !name.starts_with('.') || options.has("-a") || options.has("-A"));
        if options.has("-a") && api >= 24 {
            entries.splice(..0, [".", ".."].map(|name| (name.into(), entry.clone())));
        }
        let mut text = if paths.len() > 1 { format!("{given}:\n") } else { String::new() };
        if options.has("-l") && api >= 24 {
            text += &format!("total {}\n", entries.iter().map(|(_, it)| it.size().div_ceil(4096) * 4).sum::<usize>());
        }
        text.extend(entries.iter().map(|(name, entry)| show(name, entry)));
        Ok(text)
    })
}

pub(super) fn stat(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-L -c=")?;
    let mut pieces = options.value("-c").ok_or(Stop::Unknown)?.split('%');
    let (start, fields) = (pieces.next().unwrap_or_default(), pieces.collect::<Vec<_>>());
    if !fields.iter().all(|field| field.starts_with(['a', 'f', 'F', 'g', 'G', 'n', 's', 'u', 'U', 'X', 'Y', 'Z'])) {
        return Err(Stop::Unknown);
    }
    each_path(process, "stat", &options.operands, |files, path, given| {
        let entry = files.stat(path, options.has("-L"))?;
        let value = |letter: &str| match letter {
            "a" => format!("{:o}", entry.permissions),
            "f" => format!("{:x}", entry.mode()),
            "F" => type_names(&entry).1.into(),
            "n" => given.into(),
            "s" => entry.size().to_string(),
            "u" | "g" => entry.owner.to_string(),
            "U" | "G" => if entry.owner == 0 { "root" } else { "shell" }.into(),
            _ => entry.mtime.to_string(),
        };
        Ok(format!("{start}{}\n", fields.iter().map(|field| value(&field[..1]) + &field[1..]).collect::<String>()))
    })
}

pub(super) fn realpath(process: &mut Process, arguments: &[&str]) -> Exit {
    let paths = Options::parse(arguments, "")?.operands;
    each_path(process, "realpath", &paths, |files, path, _| files.resolve(path, true).map(|real| real + "\n"))
}

pub(super) fn readlink(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-f")?;
    let [path] = options.operands[..] else { return Err(Stop::Unknown) };
    let target = match options.has("-f") {
        true => process.files().resolve(&process.path(path), true),
        false => process
            .files()
            .stat(&process.path(path), false)
            .and_then(|it| it.link_target().map(Into::into).ok_or(Errno::Invalid)),
    };
    target.map_or(Ok(1), |target| process.line(target))
}

pub(super) fn df(process: &mut Process, arguments: &[&str]) -> Exit {
    const TOTAL: usize = 8 << 20;
    let api = process.api();
    let options = Options::parse_at(api, arguments, &[(24, "-k -P")])?;
    process.line(match api {
        24.. => "Filesystem      1K-blocks    Used Available Use% Mounted on",
        _ => "Filesystem               Size     Used     Free   Blksize",
    })?;
    let paths = if options.operands.is_empty() { &["/data", "/sdcard"] } else { &options.operands[..] };
    each_path(process, "df", paths, |files, path, given| {
        files.stat(path, true)?;
        let free = files.free_space.map_or(TOTAL / 2, |bytes| TOTAL.min(bytes >> 10));
        let (used, shared) = (TOTAL - free, files.resolve(path, true)?.starts_with("/storage"));
        let (device, mount) = if shared { ("/dev/fuse", "/storage/emulated") } else { ("/dev/block/dm-5", "/data") };
        Ok(match api {
            24.. => format!("{device:15} {TOTAL:9} {used:7} {free:9} {:3}% {mount}\n", used * 100 / TOTAL),
            _ => format!("{given:20} {:5}.0M {:5}.0M {:5}.0M   4096\n", TOTAL >> 10, used >> 10, free >> 10),
        })
    })
}
