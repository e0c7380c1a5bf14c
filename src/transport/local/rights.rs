//! Whose rights a command gets. An app has fewer than adbd's shell user, and `su` can make up the difference.

use std::{
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    process::Stdio,
    time::Duration,
};

use tokio::{process::Command, sync::OnceCell};

use crate::Output;

/// The programs that are of no use without the shell user's rights.
const PRIVILEGED: &str = "settings dumpsys am input screencap screenrecord uiautomator app_process getenforce setenforce cmd pm wm svc ip ifconfig";
/// Those that do nothing at all for an app, whatever they say about it.
const NEVER_FOR_APPS: [&str; 4] = ["input", "screencap", "screenrecord", "uiautomator"];
const REFUSALS: [&str; 3] = ["Permission Denial", "SecurityException", "Security exception"];
/// The shell user before root, each in Magisk's form and then in that of debug builds.
const WAYS: [&[&str]; 4] = [&["2000", "-c"], &["2000", "sh", "-c"], &["-c"], &["0", "sh", "-c"]];
const SYSTEM_PATH: &str = "/system/bin:/system/xbin";
/// A root manager may be waiting for its user to answer a prompt.
const PROBE_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// This process is the shell user, or root.
    Unneeded,
    Su(&'static [&'static str]),
    None,
}

pub(super) struct Rights {
    way: OnceCell<Way>,
    /// This app's own folders, which the shell user cannot enter.
    private: Vec<Vec<u8>>,
}

impl Default for Rights {
    fn default() -> Self {
        let folders = env::home_dir().into_iter().flat_map(|home| crate::files::own_folders(&home));
        Self { way: OnceCell::new(), private: folders.map(|folder| folder.as_os_str().as_bytes().into()).collect() }
    }
}

impl Rights {
    /// Whether one of our commands, or a path, needs this app's own rights: `su` has been granted to the app too.
    pub fn stays_with_the_app(&self, text: &[u8]) -> bool {
        let mentions = |folder: &Vec<u8>| {
            let next = |at| text.get(at + folder.len()).copied().unwrap_or(b'/');
            memchr::memmem::find_iter(text, folder).any(|at| b"/ '\"".contains(&next(at)))
        };
        // Whoever looks for root asks these, and then runs a caller's text by the answer.
        let asks_who_we_are = text == b"id" || text == b"command -v su";
        asks_who_we_are
            || text.strip_prefix(b"exec ").unwrap_or(text).starts_with(b"su ")
            || self.private.iter().any(mentions)
    }

    /// Whether more rights have been looked for, and none found.
    pub fn are_only_an_apps(&self) -> bool {
        self.way.get() == Some(&Way::None)
    }

    /// Whether this path must be reached through `su`.
    pub async fn elevate(&self, path: &[u8]) -> bool {
        !self.stays_with_the_app(path) && matches!(self.way().await, Way::Su(_))
    }

    /// Runs text with the rights that adbd would give it, as far as they can be had.
    pub async fn as_shell_user(&self, text: &[u8]) -> Command {
        match self.way().await {
            Way::Su(words) => su(words, text),
            Way::Unneeded | Way::None => system_shell(text),
        }
    }

    /// Only one simple command from the list is elevated. No path, pipe or second command ever is.
    pub async fn for_callers_text(&self, text: &[u8]) -> Command {
        let commands = str::from_utf8(text).ok().and_then(crate::shell_words::simple_commands);
        if let Some([words]) = commands.as_deref()
            && is_privileged(&words[0])
        {
            // Quoted afresh, so that what runs is what was judged.
            let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
            return self.as_shell_user(line.as_bytes()).await;
        }
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(OsStr::from_bytes(text)).env("PATH", joined(&inherited_path(), SYSTEM_PATH.as_ref()));
        shell
    }

    /// What a command prints, or nothing if it fails or takes too long.
    pub async fn answer(mut command: Command) -> String {
        let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(PROBE_PATIENCE, output).await.ok().and_then(Result::ok);
        output.map(|output| String::from_utf8_lossy(&output.stdout).into()).unwrap_or_default()
    }

    async fn way(&self) -> Way {
        let is_enough = |id: String| id.lines().any(|line| line.starts_with("uid=2000") || line.starts_with("uid=0("));
        let probe = async || {
            if is_enough(Self::answer(system_shell(b"id")).await) {
                return Way::Unneeded;
            }
            // All at once, so that a prompt that nobody answers costs its time only once.
            let answers = futures_util::future::join_all(WAYS.map(|words| Self::answer(su(words, b"id")))).await;
            answers.into_iter().position(is_enough).map_or(Way::None, |way| Way::Su(WAYS[way]))
        };
        *self.way.get_or_init(probe).await
    }
}

/// Whether a command failed because an app ran it.
pub(super) fn is_refusal(program: &str, output: &Output) -> bool {
    let start = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(300)]).into_owned();
    let words = start(&output.stdout) + &start(&output.stderr);
    let has_failed = output.exit != 0 && (NEVER_FOR_APPS.contains(&program) || words.contains("Permission denied"));
    is_privileged(program) && (has_failed || REFUSALS.iter().any(|refusal| words.contains(refusal)))
}

fn is_privileged(program: &str) -> bool {
    PRIVILEGED.split(' ').any(|listed| listed == program)
}

/// Our commands are written for Android's utilities, and not for those that Termux puts before them.
pub(super) fn system_shell(text: &[u8]) -> Command {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(OsStr::from_bytes(text)).env("PATH", joined(SYSTEM_PATH.as_ref(), &inherited_path()));
    shell.env_remove("LD_PRELOAD").env_remove("LD_LIBRARY_PATH");
    shell
}

/// With more rights, only the system's programs are found: the app can write to the rest of its `PATH`.
fn su(words: &[&str], text: &[u8]) -> Command {
    let mut su = Command::new("su");
    su.args(words).arg(OsStr::from_bytes(&[format!("export PATH={SYSTEM_PATH}; ").as_bytes(), text].concat()));
    su.env("PATH", joined(&inherited_path(), SYSTEM_PATH.as_ref()))
        .env_remove("LD_PRELOAD")
        .env_remove("LD_LIBRARY_PATH");
    su
}

fn inherited_path() -> OsString {
    env::var_os("PATH").filter(|path| !path.is_empty()).unwrap_or("/usr/bin:/bin".into())
}

fn joined(first: &OsStr, second: &OsStr) -> OsString {
    [first, second].join(OsStr::new(":"))
}
