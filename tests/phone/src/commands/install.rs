//! The package manager's installs: from a file, streamed, and in sessions.

use super::{Options, number};
use crate::model::Session;
use crate::screens::plain_app;
use crate::{Apk, Exit, Package, Process, Stop};

pub(super) fn run(process: &Process, verb: &str, arguments: &[&str]) -> Exit {
    let groups = [(1, "-r -t -d -i= -S= --user="), (23, "-g"), (34, "--bypass-low-target-sdk-block")];
    let options = Options::parse_at(process.api(), arguments, &groups)?;
    let no_session =
        |id| process.fail(255, format!("java.lang.SecurityException: Caller has no access to session {id}"));
    match (verb, &options.operands[..]) {
        ("install", source @ ([] | [_])) if process.api() >= 24 || !options.has("-S") => {
            let bytes = receive(process, &options, source.first())?;
            if process.api() < 24 {
                process.err(format!("\tpkg: {}\n", source.concat()))?;
            }
            commit(process, vec![bytes], options.has("-r"), options.has("-d"))
        }
        ("install-create", []) => {
            let mut model = process.model();
            let id = model.new_id();
            let session = Session { replace: options.has("-r"), downgrade: options.has("-d"), ..Session::default() };
            model.install_sessions.insert(id, session);
            drop(model);
            process.line(format!("Success: created install session [{id}]"))
        }
        ("install-write", [id, name, source @ ..]) => {
            let bytes = receive(process, &options, source.first())?;
            let length = bytes.len();
            let stored =
                process.model().install_sessions.get_mut(&number(id)?).map(|it| it.files.insert((*name).into(), bytes));
            stored.map_or_else(|| no_session(id), |_| process.line(format!("Success: streamed {length} bytes")))
        }
        ("install-commit" | "install-abandon", [id]) => {
            let Some(session) = process.model().install_sessions.remove(&number(id)?) else { return no_session(id) };
            match verb {
                "install-commit" => {
                    commit(process, session.files.into_values().collect(), session.replace, session.downgrade)
                }
                _ => process.line("Success"),
            }
        }
        _ => Err(Stop::Unknown),
    }
}

/// An APK from a file, or the stated number of bytes from stdin.
fn receive(process: &Process, options: &Options, source: Option<&&str>) -> Result<Vec<u8>, Stop> {
    match source {
        Some(&path) if path != "-" => {
            process.read_file(path).map_err(|_| Stop::Failed(format!("Error: Can't open file: {path}")))
        }
        _ => process.read_stdin(options.number("-S")?.ok_or(Stop::Unknown)?),
    }
}

fn commit(process: &Process, files: Vec<Vec<u8>>, replace: bool, downgrade: bool) -> Exit {
    match install(process, files, replace, downgrade) {
        Ok(()) => process.line("Success"),
        Err(failure) => process.line(format!("Failure [{failure}]")).and(Ok(1)),
    }
}

fn install(process: &Process, files: Vec<Vec<u8>>, replace: bool, downgrade: bool) -> Result<(), String> {
    process.faults().installs.pop_front().map_or(Ok(()), Err)?;
    if process.files().free_space.is_some_and(|free| free < files.iter().map(Vec::len).sum()) {
        return Err("INSTALL_FAILED_INSUFFICIENT_STORAGE".into());
    }
    let apks: Option<Vec<Apk>> = files.iter().map(|bytes| Apk::read(bytes)).collect();
    let apks = apks.ok_or("INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk")?;
    let [base] = apks.iter().filter(|apk| apk.split.is_none()).collect::<Vec<_>>()[..] else {
        return Err("INSTALL_FAILED_INVALID_APK: Full install must include one base package".into());
    };
    if apks.iter().any(|apk| apk.package != base.package || apk.version_code != base.version_code) {
        return Err("INSTALL_FAILED_INVALID_APK: Splits are inconsistent with the base package".into());
    }
    let name = &base.package;
    let mut model = process.model();
    let old = match model.packages.get(name) {
        // Replacing is the default from Android 9.
        Some(_) if !replace && model.api < 28 => {
            return Err(format!(
                "INSTALL_FAILED_ALREADY_EXISTS: Attempt to re-install {name} without first uninstalling."
            ));
        }
        Some(old) if old.version_code > base.version_code && !downgrade => {
            return Err("INSTALL_FAILED_VERSION_DOWNGRADE".into());
        }
        Some(old) => old.clone(),
        None if base.instrumentation.is_some() => Package::new(),
        None => plain_app(name),
    };
    let package = Package {
        version_code: base.version_code,
        version_name: base.version_name.clone(),
        splits: apks.iter().filter_map(|apk| apk.split.clone()).collect(),
        instrumentation: base.instrumentation.clone(),
        pid: None,
        ..old
    };
    let folder = package.folder(name, model.api);
    model.install(name, package);
    drop(model);
    for (apk, bytes) in apks.iter().zip(files) {
        let file = apk.split.as_ref().map_or("base".into(), |split| format!("split_{split}"));
        process.files().put(&format!("{folder}/{file}.apk"), bytes);
    }
    Ok(())
}
