//! Utilities that change files.

use super::{Options, octal};
use crate::fs::{file_name, join, now};
use crate::{Errno, Exit, FileSystem, Process, Stop};

/// Does something to each path, given as absolute, and prints the text that it gives. Goes on after a failure.
pub(super) fn each_path(
    process: &Process,
    name: &str,
    paths: &[&str],
    mut action: impl FnMut(&mut FileSystem, &str, &str) -> Result<String, Errno>,
) -> Exit {
    paths.iter().try_fold(0, |status, given| {
        let result = action(&mut process.files(), &process.path(given), given);
        match result {
            Ok(text) => process.out(text).and(Ok(status)),
            Err(errno) => process.fail(1, format!("{name}: {given}: {errno}")),
        }
    })
}

fn change_each(
    process: &Process,
    name: &str,
    paths: &[&str],
    mut change: impl FnMut(&mut FileSystem, &str) -> Result<(), Errno>,
) -> Exit {
    each_path(process, name, paths, |files, path, _| change(files, path).map(|()| String::new()))
}

pub(super) fn rm(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-f -r -R")?;
    change_each(process, "rm", &options.operands, |files, path| match files.stat(path, false) {
        Err(Errno::NotFound) if options.has("-f") => Ok(()),
        Ok(entry) if entry.is_folder() && !options.has("-r") && !options.has("-R") => Err(Errno::IsFolder),
        _ => files.remove_tree(path),
    })
}

pub(super) fn rmdir(process: &mut Process, arguments: &[&str]) -> Exit {
    change_each(process, "rmdir", &Options::parse(arguments, "")?.operands, |files, path| {
        if files.stat(path, false)?.is_folder() { files.remove(path) } else { Err(Errno::NotFolder) }
    })
}

pub(super) fn mkdir(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse_at(process.api(), arguments, &[(1, "-p"), (23, "-m=")])?;
    let permissions = options.value("-m").map_or(Ok(0o777 & !process.umask), octal)?;
    change_each(process, "mkdir", &options.operands, |files, path| {
        if options.has("-p") { files.make_folders(path, permissions) } else { files.make_folder(path, permissions) }
    })
}

pub(super) fn mktemp(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-d -p=")?;
    let template = options.operands.first().unwrap_or(&"tmp.XXXXXXXXXX");
    let name = format!("{}{:08x}", template.trim_end_matches('X'), u32::from_le_bytes(crate::device::random()));
    let path = if name.contains('/') { name } else { join(options.value("-p").unwrap_or("/data/local/tmp"), &name) };
    each_path(process, "mktemp", &[&path], |files, path, given| {
        let made =
            if options.has("-d") { files.make_folder(path, 0o700) } else { files.create(path, 0o600, false).map(drop) };
        made.map(|()| format!("{given}\n"))
    })
}

/// Runs `mv` or `cp`, whose last operand may be the folder to put the others in.
fn transfer(
    process: &Process,
    name: &str,
    options: &Options,
    action: impl Fn(&mut FileSystem, &str, &str) -> Result<(), Errno>,
) -> Exit {
    let [sources @ .., target] = &options.operands[..] else { return Err(Stop::Unknown) };
    let target = process.path(target);
    let into_folder = !options.has("-T") && process.files().stat(&target, true).is_ok_and(|entry| entry.is_folder());
    if sources.len() != 1 && !into_folder {
        return Err(Stop::Failed(format!("'{target}' not directory")));
    }
    change_each(process, name, sources, |files, path| {
        action(files, path, &if into_folder { join(&target, file_name(path)) } else { target.clone() })
    })
}

pub(super) fn mv(process: &mut Process, arguments: &[&str]) -> Exit {
    transfer(process, "mv", &Options::parse_at(process.api(), arguments, &[(1, "-f"), (30, "-T")])?, FileSystem::rename)
}

pub(super) fn cp(process: &mut Process, arguments: &[&str]) -> Exit {
    transfer(process, "cp", &Options::parse(arguments, "-f")?, |files, from, to| {
        let bytes = files.open(from)?.lock().clone();
        let copy = files.create(to, files.stat(from, true)?.permissions, false)?;
        files.append(&copy, &bytes)
    })
}

pub(super) fn ln(process: &mut Process, arguments: &[&str]) -> Exit {
    let ["-s", target, path] = arguments else { return Err(Stop::Unknown) };
    change_each(process, "ln", &[path], |files, path| files.symlink(target, path))
}

pub(super) fn touch(process: &mut Process, arguments: &[&str]) -> Exit {
    change_each(process, "touch", &Options::parse(arguments, "")?.operands, |files, path| match files.entry_mut(path) {
        Ok(entry) if entry.is_folder() => {
            entry.mtime = now();
            Ok(())
        }
        _ => files.create(path, 0o666 & !process.umask, true).map(drop),
    })
}

pub(super) fn chmod(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "")?;
    let [mode, paths @ ..] = &options.operands[..] else { return Err(Stop::Unknown) };
    let permissions = octal(mode)?;
    change_each(process, "chmod", paths, |files, path| {
        let as_root = files.as_root;
        let entry = Some(files.entry_mut(path)?).filter(|entry| as_root || entry.owner != 0);
        entry.map(|entry| entry.permissions = permissions).ok_or(Errno::NotPermitted)
    })
}
