//! A project's Gradle wrapper, and the APK that it built.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::Program;
use crate::{Code, Error, Result, files};

const WRAPPER: &str = if cfg!(windows) { "gradlew.bat" } else { "gradlew" };
/// Gradle has many ways to load another script, build or JVM, and gains more, so the harmless options are listed.
const FLAGS: &str = "-d -i -m -q -s -S -w --all --build-cache --configuration-cache --continue --debug --dry-run \
    --fail-fast --full-stacktrace --info --no-build-cache --no-configuration-cache --no-daemon --no-parallel --offline \
    --parallel --profile --quiet --refresh-dependencies --rerun --rerun-tasks --stacktrace --warn";
const OPTIONS_WITH_A_VALUE: &str =
    "-x --configuration --dependency --exclude-task --max-workers --task --tests --warning-mode";
/// Properties of Gradle and its plugins, some of which name programs to run.
const RESERVED_PROPERTIES: [&str; 5] = ["org.gradle.", "gradle.", "systemProp.", "kotlin.", "android."];
const HARMLESS_PROPERTIES: [&str; 2] = ["android.testInstrumentationRunnerArguments.", "android.injected.build."];
/// How deep in a project its modules are looked for.
const MODULE_DEPTH: usize = 4;

/// The wrapper's path, which need not exist.
pub(crate) fn wrapper(project: &Path) -> PathBuf {
    project.join(WRAPPER)
}

/// The command for a task. It starts no lasting daemon, so nothing is left when it ends or is killed.
pub(crate) fn command(project: &Path, task: &str, arguments: &[String]) -> Result<Program> {
    if !is_task(task) {
        return Err(Error::invalid(format!("{task:?} is not a task, such as assembleDebug or :app:test")));
    }
    check(arguments)?;
    let hint = "give the folder that holds the wrapper. `gradle wrapper` adds one, and `chmod +x gradlew` mends one";
    let program = Program::find_from(project, wrapper(project), hint)?;
    Ok(program.args(["--no-daemon", "--console=plain", task]).args(arguments))
}

fn is_task(word: &str) -> bool {
    !word.is_empty() && !word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || ":._-".contains(c))
}

fn check(arguments: &[String]) -> Result<()> {
    let among = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let name = word.split_once('=').map_or(&**word, |(name, _)| name);
        let is_allowed = match name.strip_prefix("-P") {
            Some(key) => {
                let under = |prefixes: &[&str]| prefixes.iter().any(|prefix| key.starts_with(prefix));
                is_task(key) && (!under(&RESERVED_PROPERTIES) || under(&HARMLESS_PROPERTIES))
            }
            None if among(OPTIONS_WITH_A_VALUE, word) => words.next().is_some_and(|value| !value.starts_with('-')),
            None => is_task(word) || among(FLAGS, word) || word.starts_with("--") && among(OPTIONS_WITH_A_VALUE, name),
        };
        if !is_allowed {
            let message = format!("{word:?} is not allowed, since options can load other scripts or programs");
            let hint = format!("use tasks, -Pname=value, {FLAGS}, or with a value {OPTIONS_WITH_A_VALUE}");
            return Err(Error::new(Code::PolicyBlocked, message).with_hint(hint));
        }
    }
    Ok(())
}

/// The Android plugin's `output-metadata.json`, which lists the APKs of the last build of one variant.
#[derive(Deserialize)]
struct Outputs {
    elements: Vec<Element>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Element {
    output_file: PathBuf,
    #[serde(default)]
    filters: Vec<Filter>,
}

#[derive(Deserialize)]
struct Filter {
    value: String,
}

/// The project's one debug APK. Of split ones it is that for the earliest of `abis`, or else the universal one.
pub(crate) fn debug_apk(project: &Path, abis: &[String]) -> Result<PathBuf> {
    let outputs = modules(project, MODULE_DEPTH).into_iter().map(|module| module.join("build/outputs/apk"));
    let flavours =
        outputs.flat_map(|apk| folders(&apk).into_iter().filter(|it| !it.ends_with("androidTest")).chain([apk]));
    let apks: Vec<_> = flavours.flat_map(|flavour| apks_in(&flavour.join("debug"), abis)).collect();
    match &apks[..] {
        [only] => Ok(only.clone()),
        [] => {
            Err(Error::new(Code::LocalFileNotFound, "no module has a debug APK for this device in build/outputs/apk")
                .with_hint(format!(
                    "modules are looked for {MODULE_DEPTH} folders deep. Find the APK, and give it to adb_install"
                )))
        }
        _ => {
            let paths: Vec<_> = apks.iter().map(|apk| apk.display().to_string()).collect();
            Err(Error::new(Code::AmbiguousTarget, format!("there are several APKs: {}", paths.join(", ")))
                .with_hint("give one to adb_install"))
        }
    }
}

fn apks_in(variant: &Path, abis: &[String]) -> Vec<PathBuf> {
    let text = files::read_text(&variant.join("output-metadata.json"), 1 << 20);
    let Some(Outputs { elements }) = text.ok().and_then(|text| serde_json::from_str(&text).ok()) else {
        return entries(variant).filter(|path| path.extension().is_some_and(|it| it == "apk")).collect();
    };
    let rank = |element: &Element| match &element.filters[..] {
        [] => Some(abis.len()),
        [only] => abis.iter().position(|abi| *abi == only.value),
        _ => None,
    };
    let best = elements.iter().filter(|element| rank(element).is_some()).min_by_key(|element| rank(element));
    best.map(|element| variant.join(&element.output_file)).into_iter().collect()
}

fn modules(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_searched = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A folder with settings of its own is another build, which ours has not made.
        let is_apart = ["settings.gradle", "settings.gradle.kts"].iter().any(|file| path.join(file).exists());
        depth > 0 && !is_apart && !name.starts_with('.') && !["build", "src", "node_modules"].contains(&&*name)
    };
    let below = folders(folder).into_iter().filter(is_searched).flat_map(|child| modules(&child, depth - 1));
    below.chain([folder.into()]).collect()
}

fn folders(parent: &Path) -> Vec<PathBuf> {
    entries(parent).filter(|path| path.is_dir() && !path.is_symlink()).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_that_loads_other_code_gets_through() {
        let check = |line: &str| super::check(&line.split(' ').map(String::from).collect::<Vec<_>>()).is_ok();
        for line in
            ["--info -x lint :app:test", "--tests *.A* --max-workers=2", "-Pci=a=b -Pandroid.injected.build.abi=x86"]
        {
            assert!(check(line), "{line}");
        }
        let refused = "-I a|-Ia|-iI a|--init-script=a|-b a|-c a|-p a|-g a|--include-build a|--daemon|--scan|@file|-x -Ia\
            |-Dorg.gradle.java.home=a|-Porg.gradle.jvmargs=a|-P org.gradle.jvmargs=a|-P=a|-Pandroid.aapt2FromMavenOverride=a";
        for line in refused.split('|') {
            assert!(!check(line), "{line}");
        }
    }
}
