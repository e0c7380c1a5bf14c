//! `pm`, and `cmd package`.

use super::am::Intent;
use super::{Options, install};
use crate::{Exit, Model, Process, Stop};

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let api = process.api();
    let missing = {
        let left = &mut process.faults().package_manager_missing;
        std::mem::replace(left, left.saturating_sub(1)) > 0
    };
    match arguments {
        _ if missing && api >= 24 => process.fail(20, "cmd: Can't find service: package"),
        _ if missing => process.fail(1, "Error: Could not access the Package Manager.  Is the system running?"),
        [verb, rest @ ..] if verb.starts_with("install") => install::run(process, verb, rest),
        ["list", kind, rest @ ..] => {
            let lines = list(&process.model(), kind, rest)?;
            process.out(lines.into_iter().map(|line| line + "\n").collect::<String>())
        }
        [verb @ ("resolve-activity" | "query-activities"), rest @ ..] if api >= 24 => resolve(process, verb, rest),
        [verb, rest @ ..] => match Options::parse(rest, "-k --user=")?.operands[..] {
            [name] => manage(process, verb, name),
            _ => Err(Stop::Unknown),
        },
        [] => Err(Stop::Unknown),
    }
}

fn list(model: &Model, kind: &str, arguments: &[&str]) -> Result<Vec<String>, Stop> {
    let groups = [(1, "-3 -s -d -e -u -f -i --user="), (26, "-U --show-versioncode")];
    let options = Options::parse_at(model.api, arguments, &groups)?;
    let packages = model.packages.iter();
    Ok(match kind {
        "packages" => {
            let wanted = packages.filter(|(name, it)| {
                let excluded_by = [if it.system { "-3" } else { "-s" }, if it.disabled { "-e" } else { "-d" }];
                !excluded_by.iter().any(|flag| options.has(flag))
                    && options.operands.iter().all(|part| name.contains(part))
            });
            let lines = wanted.map(|(name, package)| {
                let part = |flag, text: String| if options.has(flag) { text } else { String::new() };
                format!(
                    "package:{}{name}{}{}{}",
                    part("-f", format!("{}/base.apk=", package.folder(name, model.api))),
                    part("--show-versioncode", format!(" versionCode:{}", package.version_code)),
                    part("-i", "  installer=null".into()),
                    part("-U", format!(" uid:{}", package.uid)),
                )
            });
            lines.collect()
        }
        "instrumentation" => {
            let runners = packages.filter_map(|(name, package)| Some((name, package.instrumentation.as_ref()?)));
            let wanted = runners.filter(|(_, (_, target))| options.operands.iter().all(|it| it == target));
            wanted
                .map(|(name, (runner, target))| format!("instrumentation:{name}/{runner} (target={target})"))
                .collect()
        }
        "features" => {
            let own = if model.tv {
                ["hardware.type.television", "software.leanback"]
            } else {
                ["hardware.telephony", "hardware.touchscreen"]
            };
            own.iter().chain(&["hardware.wifi"]).map(|feature| format!("feature:android.{feature}")).collect()
        }
        "users" => vec!["Users:".into(), "\tUserInfo{0:Owner:13} running".into()],
        _ => return Err(Stop::Unknown),
    })
}

fn resolve(process: &Process, verb: &str, arguments: &[&str]) -> Exit {
    const PRIORITY: &str = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false";
    let intent = Intent::parse(arguments)?;
    let mut names: Vec<_> = intent.resolve(&process.model()).iter().map(|window| window.component()).collect();
    let querying = verb == "query-activities";
    if names.len() > 1 && !querying {
        names = vec!["android/com.android.internal.app.ResolverActivity".into()];
    }
    process.line(match &names[..] {
        [] => format!("No {} found", if querying { "activities" } else { "activity" }),
        _ if intent.options.has("--components") => names.join("\n"),
        _ if !intent.options.has("--brief") => return Err(Stop::Unknown),
        [name] if !querying => format!("{PRIORITY}\n{name}"),
        _ => {
            let entries =
                names.iter().enumerate().map(|(at, name)| format!("\n  Activity #{at}:\n    {PRIORITY}\n    {name}"));
            format!("{} activities found:{}", names.len(), entries.collect::<String>())
        }
    })
}

fn manage(process: &Process, verb: &str, name: &str) -> Exit {
    let package = process.model().packages.get(name).cloned();
    match (verb, package) {
        ("path", Some(package)) => {
            let folder = package.folder(name, process.api());
            let files = ["base".into()].into_iter().chain(package.splits.iter().map(|split| format!("split_{split}")));
            process.out(files.map(|file: String| format!("package:{folder}/{file}.apk\n")).collect::<String>())
        }
        ("path", None) => Ok(1),
        ("clear", Some(_)) => {
            process.model().force_stop(name);
            process.line("Success")
        }
        ("clear", None) => process.fail(1, "Failed"),
        ("uninstall", Some(package)) if !package.system => {
            let mut model = process.model();
            model.force_stop(name);
            model.packages.remove(name);
            drop(model);
            process.line("Success")
        }
        ("uninstall", _) => process.line("Failure [DELETE_FAILED_INTERNAL_ERROR]").and(Ok(1)),
        _ => Err(Stop::Unknown),
    }
}
