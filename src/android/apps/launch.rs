//! Starting and stopping apps, judged by what the device shows afterwards: `am` exits 0 when it fails.

use std::{fmt, time::Duration};

use serde::Serialize;
use tokio::time::{Instant, sleep};

use super::Apps;
use crate::{
    Code, Command, Error, Result,
    android::{
        PackageName, WindowState,
        logs::{Crash, CrashKind},
        names::checked_name,
    },
    command,
    quoted::Quoted,
};

/// TV apps declare only the second.
const LAUNCHERS: [&str; 2] = ["android.intent.category.LAUNCHER", "android.intent.category.LEANBACK_LAUNCHER"];
const MAIN: &str = "android.intent.action.MAIN";
/// How long the device's state may lag behind `am`.
const SETTLING: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);

checked_name!(
    /// An activity's class, such as `.MainActivity`, with or without `package/` in front.
    ActivityName,
    "an activity, such as .MainActivity",
    |text| {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
        text.len() <= 1024 && text.splitn(2, '/').all(is_name)
    }
);

/// What `am start` reported.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    /// The activity that came up, as `package/class`.
    pub component: Option<String>,
    /// The time to its first frame. An activity that was already running has none.
    pub launch_ms: Option<u64>,
    /// Another app's activity that came to the front instead, as when this one passed the intent on or closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<String>,
}

/// An app that was started and did not die.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Launched {
    /// The activity and its launch time.
    #[serde(flatten)]
    pub started: Started,
    /// Whether it has the focus. `None` if the window manager did not say.
    pub in_front: Option<bool>,
    /// The window that it opened over itself, such as a request for a permission.
    pub covered_by: Option<String>,
}

/// An app that is no longer running.
#[derive(Debug, Clone, Serialize)]
pub struct Stopped {
    /// The processes that ended.
    pub pids: Vec<u32>,
    /// Whether the system has started it again already.
    pub restarted: bool,
}

impl Apps<'_> {
    /// Starts an app as its launcher icon would. If it dies, the error is `APP_CRASHED` with the cause.
    pub async fn launch(&self, package: &PackageName) -> Result<Launched> {
        self.launch_component(package, &self.entry_point(package).await?).await
    }

    /// As [`launch`](Self::launch), at one of the app's activities.
    pub async fn launch_activity(&self, package: &PackageName, activity: &ActivityName) -> Result<Launched> {
        let class = match activity.split_once('/') {
            Some((owner, class)) if owner == &**package => class,
            Some(_) => return Err(Error::invalid(format!("{activity} is not an activity of {package}"))),
            None => activity,
        };
        let dot = if class.contains('.') { "" } else { "." };
        self.launch_component(package, &format!("{package}/{dot}{class}")).await
    }

    /// Ends all of an app's processes and its background work. Its data is kept.
    pub async fn stop(&self, package: &PackageName) -> Result<Stopped> {
        let ((), pids) = tokio::try_join!(self.ensure_installed(package), self.device.pids_of(package))?;
        self.device.count_action();
        self.device.run(command!("am", "force-stop", package)).await?.checked("am force-stop")?;
        let deadline = Instant::now() + SETTLING;
        loop {
            let now = self.device.pids_of(package).await?;
            if !now.iter().any(|pid| pids.contains(pid)) {
                return Ok(Stopped { pids, restarted: !now.is_empty() });
            }
            if Instant::now() > deadline {
                return Err(Error::new(Code::VerifyFailed, format!("{package} is still running after force-stop"))
                    .with_hint("Android does not let the shell stop persistent system apps or device administrators"));
            }
            sleep(POLL).await;
        }
    }

    async fn launch_component(&self, package: &PackageName, component: &str) -> Result<Launched> {
        let logs = self.device.logs();
        let window = || async { self.device.window_state().await.unwrap_or_default() };
        let (mark, before) = tokio::join!(logs.mark(), window());
        let intent = command!("am", "start", "-W", "-a", MAIN, "-c", LAUNCHERS[0], "-n", component);
        let mut started = match self.start(intent).await {
            Err(error) if error.code() == Code::NotFound => {
                return self.ensure_installed(package).await.and(Err(error));
            }
            started => started?,
        };
        started.component.get_or_insert_with(|| component.into());

        let deadline = Instant::now() + SETTLING;
        loop {
            let crashes = async { logs.crashes_since(mark.as_ref().ok()?).await.ok() };
            let (crashes, pids, now) = tokio::join!(crashes, self.device.pids_of(package), window());
            ensure_survived(package, &crashes.unwrap_or_default())?;
            let alive = pids.ok().map(|pids| !pids.is_empty());
            let in_front = is_in_front(&now, package);
            let moved_on = now.focus.is_some() && now.focus != before.focus && now.activity != before.activity;
            let covered_by = now.focus.as_ref().filter(|_| in_front == Some(false)).map(|focus| focus.short_title());
            // An app whose main process has another name is known to live by its window.
            let hands_over = alive != Some(false) && (moved_on || now == WindowState::default());
            if in_front == Some(true) || hands_over {
                return Ok(Launched { started, in_front, covered_by });
            }
            if Instant::now() > deadline {
                return Err(not_in_front(package, alive, &now));
            }
            sleep(POLL).await;
        }
    }

    /// Runs an `am start -W` command for any app, and fails if that app dies.
    ///
    /// `am` names whatever is in front afterwards, so the log says what was started, unless `component` does.
    pub(super) async fn start_checked(&self, am_start: Command, component: Option<&str>) -> Result<Started> {
        let logs = self.device.logs();
        let mark = logs.mark().await.ok();
        let mut started = self.start(am_start).await?;
        let logged = async { logs.started_by_shell_since(mark.as_ref()?).await.ok()? };
        let target = if component.is_some() { component.map(Into::into) } else { logged.await };
        let Some(target) = target.or(started.component.clone()) else { return Ok(started) };
        started.replaced_by = started.component.take_if(|front| owner(front) != owner(&target));
        let package = owner(started.component.get_or_insert(target)).to_owned();

        let deadline = Instant::now() + SETTLING;
        loop {
            let crashes = async { logs.crashes_since(mark.as_ref()?).await.ok() }.await.unwrap_or_default();
            ensure_survived(&package, &crashes)?;
            let Some(front) = &started.replaced_by else { return Ok(started) };
            ensure_survived(owner(front), &crashes)?;
            // The report of a process that has gone may still be on its way.
            if Instant::now() > deadline || !self.device.pids_of(&package).await.is_ok_and(|pids| pids.is_empty()) {
                return Ok(started);
            }
            sleep(POLL).await;
        }
    }

    /// Runs an `am start -W` command.
    async fn start(&self, am_start: Command) -> Result<Started> {
        self.device.count_action();
        let output = self.device.run(am_start).await?;
        Started::parse(&(output.text() + "\n" + output.error_text())).unwrap_or_else(|| Err(output.failure("am start")))
    }

    async fn entry_point(&self, package: &PackageName) -> Result<String> {
        let found = if self.device.api_level().await? >= 24 {
            let ask = |category| self.resolve(package, category);
            let (phone, tv, is_tv) = tokio::try_join!(ask(LAUNCHERS[0]), ask(LAUNCHERS[1]), self.device.is_tv())?;
            if is_tv { tv.or(phone) } else { phone.or(tv) }
        } else {
            launcher_in_resolver_table(&self.device.query(command!("dumpsys", "package", package)).await?, package)
        };
        if found.is_none() {
            self.ensure_installed(package).await?;
        }
        found.ok_or_else(|| {
            Error::new(Code::NotFound, format!("{package} has no launcher activity, or is disabled"))
                .with_hint("name an activity, or open one of its links")
        })
    }

    async fn resolve(&self, package: &PackageName, category: &str) -> Result<Option<String>> {
        for verb in ["resolve-activity", "query-activities"] {
            let ask = command!("cmd", "package", verb, "--brief", "-a", MAIN, "-c", category, package);
            let answer = self.device.query(ask).await?;
            let component = answer.split_whitespace().find(|word| is_component_of(package, word));
            // With several entry points the first answer is the system's chooser.
            if component.is_some() || !answer.contains("ResolverActivity") {
                return Ok(component.map(Into::into));
            }
        }
        Ok(None)
    }
}

/// Fails with the cause if the app's main process is among `crashes`.
pub(crate) fn ensure_survived(package: &str, crashes: &[Crash]) -> Result<()> {
    let fatal = |crash: &&Crash| crash.kind != CrashKind::Anr && crash.process.as_deref() == Some(package);
    crashes.iter().find(fatal).map_or(Ok(()), |crash| {
        Err(Error::new(Code::AppCrashed, format!("{package} started and died.\n{crash}"))
            .with_hint("the frames show where; adb_crash_report has the whole stack"))
    })
}

fn owner(component: &str) -> &str {
    component.split('/').next().unwrap_or_default()
}

fn is_component_of(package: &str, word: &str) -> bool {
    word.split_once('/').is_some_and(|(owner, _)| owner == package)
}

fn is_in_front(window: &WindowState, package: &str) -> Option<bool> {
    let focus = window.focus.as_ref()?;
    Some(focus.app().or(focus.package.as_deref()) == Some(package))
}

fn not_in_front(package: &str, alive: Option<bool>, window: &WindowState) -> Error {
    if alive == Some(false) {
        return Error::new(Code::AppNotRunning, format!("{package} started and ended, with no crash in the log"))
            .with_hint("read its log: adb_logcat with packageName");
    }
    let obstacle = match &window.focus {
        _ if window.locked == Some(true) => "the device is locked".into(),
        Some(focus) => format!("{} has the focus", Quoted(&focus.short_title())),
        None => "no window has the focus, so the screen may be off".into(),
    };
    Error::new(Code::VerifyFailed, format!("{package} started but is not in front: {obstacle}"))
        .with_hint("wake and unlock the device, or deal with what is on the screen")
}

/// Old releases cannot be asked, but list each intent filter under its activity.
fn launcher_in_resolver_table(dump: &str, package: &str) -> Option<String> {
    let table = dump.split_once("Activity Resolver Table:")?.1.split(" Resolver Table:").next()?;
    let actions = table.split_once(&format!("{MAIN}:"))?.1;
    let first = actions.split_whitespace().find(|word| is_component_of(package, word));
    let mut activity = None;
    let declared = actions.split_whitespace().find_map(|word| {
        activity = Some(word).filter(|word| is_component_of(package, word)).or(activity);
        activity.filter(|_| LAUNCHERS.contains(&word.trim_matches('"')))
    });
    // Android 5 leaves the filters' details out.
    declared.or(first.filter(|_| !table.contains("Action:"))).map(Into::into)
}

impl Started {
    /// Judges by whole status lines, since the intent that `am` echoes may hold any word. `None` if there are none.
    fn parse(output: &str) -> Option<Result<Self>> {
        let value = |key: &str| output.lines().find_map(|line| Some(line.strip_prefix(key)?.trim()));
        let refusal = output.lines().find(|line| !line.starts_with("Starting:") && line.contains("Permission Denial"));
        if let Some(refusal) = refusal {
            let error = Error::new(Code::PermissionDenied, format!("nothing was started: {}", Quoted(refusal.trim())));
            return Some(Err(error.with_hint("only an exported activity can be started from outside its app")));
        }
        if let Some(reason) = value("Error:") {
            let missing = reason.contains("does not exist") || reason.contains("unable to resolve");
            let code = if missing { Code::NotFound } else { Code::CommandFailed };
            let error = Error::new(code, format!("nothing was started: {}", Quoted(reason)));
            return Some(Err(error.with_hint("check the activity or link, and that an installed app handles it")));
        }
        value("Status:").or(value("Warning: Activity not started"))?;
        let launch_ms = value("TotalTime:").and_then(|time| time.parse().ok()).filter(|time| *time > 0);
        Some(Ok(Self { component: value("Activity:").map(Into::into), launch_ms, replaced_by: None }))
    }
}

impl fmt::Display for Started {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Started {}", self.component.as_deref().unwrap_or("an activity").escape_debug())?;
        self.launch_ms.iter().try_for_each(|time| write!(f, " in {time} ms"))?;
        self.replaced_by.iter().try_for_each(|front| write!(f, ", but {} is in front", front.escape_debug()))?;
        f.write_str(".")
    }
}

impl fmt::Display for Launched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.started.fmt(f)?;
        match (&self.covered_by, self.in_front) {
            (Some(window), _) => write!(f, " {} is now in front of it.", Quoted(window)),
            (None, None) => f.write_str(" Whether it is in front could not be read."),
            (None, Some(_)) => Ok(()),
        }
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.restarted, self.pids.is_empty()) {
            (true, _) => "Stopped, but the system has started it again.",
            (false, true) => "Stopped; it had no process.",
            (false, false) => "Stopped; no process is left.",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_in_a_link_are_not_taken_for_a_failure() {
        let output =
            "Starting: Intent { dat=x://Error: Permission Denial }\nStatus: ok\r\nActivity: a.b/.M\r\nTotalTime: 9";
        assert_eq!(
            Started::parse(output),
            Some(Ok(Started { component: Some("a.b/.M".into()), launch_ms: Some(9), replaced_by: None }))
        );
    }

    #[test]
    fn failures_are_known_by_their_lines() {
        let code = |output| Started::parse(output).map(|started| started.unwrap_err().code());
        assert_eq!(code("Error type 3\nError: Activity class {a.b/a.b.M} does not exist."), Some(Code::NotFound));
        assert_eq!(code("java.lang.SecurityException: Permission Denial: starting"), Some(Code::PermissionDenied));
        assert_eq!(code("Starting: Intent { }"), None);
    }

    #[test]
    fn the_resolver_table_gives_the_activity_with_a_launcher_category() {
        let dump = format!(
            "Activity Resolver Table:\n {MAIN}:\n  1 a.b/.Other filter 2\n   Action: \"{MAIN}\"\n  3 a.b/.Tv filter 4\n   Category: \"{}\"",
            LAUNCHERS[1]
        );
        assert_eq!(launcher_in_resolver_table(&dump, "a.b").as_deref(), Some("a.b/.Tv"));
    }
}
