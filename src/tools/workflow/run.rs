//! Running the steps, each through the checkpoint.

use std::{
    collections::HashSet,
    fmt,
    time::{Duration, Instant},
};

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Action, Step, Variables, Workflow,
    template::{Filling, Reference},
};
use crate::{
    Code, Error, Result,
    android::logs::Mark,
    printable,
    tools::{Call, Reply},
};

/// Of one step's output in the report. A captured value is whole.
const REPORTED_CHARS: usize = 20_000;

#[derive(Serialize)]
struct Report {
    step: usize,
    name: String,
    status: &'static str,
    ms: u128,
    output: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

struct Run<'a> {
    call: &'a Call,
    variables: Variables,
    /// The start of the run, if it checks for crashes, and those that it has reported.
    crashes: Option<(Mark, HashSet<String>)>,
}

impl Workflow {
    /// `call` must have been admitted with this workflow's [`intent`](Self::intent).
    pub async fn run(&self, call: &Call, given: &Variables) -> Result<Reply> {
        let device = call.device().await?;
        let mut run = Run { call, variables: self.starting_with(given), crashes: None };
        if self.steps.iter().any(|step| matches!(step.action, Action::CrashCheck(_))) {
            run.crashes = Some((device.logs().mark().await?, HashSet::new()));
        }
        let mut reports = Vec::new();
        for (number, step) in (1..).zip(&self.steps) {
            let (began, mut output) = (Instant::now(), String::new());
            let (status, error) = match run.step(step, &mut output).await {
                Ok(status) => (status, None),
                Err(error) => ("failed", Some(error)),
            };
            let stops = error.is_some() && !step.continues_on_error;
            let (name, ms) = (step.name.clone(), began.elapsed().as_millis());
            reports.push(Report { step: number, name, status, ms, output: shortened(&output), error });
            call.feed().push(format!("{number}. {status} {}", printable(&step.name)));
            call.progress(number as u64, Some(self.steps.len() as u64));
            if stops {
                break;
            }
        }
        run.variables.retain(|name, _| self.steps.iter().any(|step| step.capture.as_ref() == Some(name)));
        Ok(self.reply(reports, run.variables))
    }

    fn reply(&self, reports: Vec<Report>, captured: Variables) -> Reply {
        let count = |status| reports.iter().filter(|report| report.status == status).count();
        let not_run = self.steps.len() - reports.len();
        let counts =
            [("ok", count("ok")), ("failed", count("failed")), ("skipped", count("skipped")), ("not run", not_run)];
        let counts: Vec<_> =
            counts.iter().filter(|it| it.1 > 0).map(|(status, count)| format!("{count} {status}")).collect();
        let failure = reports.iter().find_map(|report| Some((report.step, report.error.clone()?)));
        let verdict = failure.as_ref().map_or("passed".into(), |(step, error)| {
            format!("failed at step {step}, {}", printable(error.message().lines().next().unwrap_or_default()))
        });
        let mut text = format!("{} {verdict} ({})", printable(&self.name), counts.join(", "));
        text.extend(reports.iter().map(Report::to_string));
        text.extend(captured.iter().map(|(name, value)| format!("\n{name} = {:?}", crate::shortened(value, 100))));
        let reply = Reply::new(text, json!({"steps": reports, "notRun": not_run, "captured": captured}));
        failure.into_iter().fold(reply, |reply, (_, error)| reply.failed_if(true, error.code()))
    }
}

impl Run<'_> {
    async fn step(&mut self, step: &Step, output: &mut String) -> Result<&'static str> {
        if let Some(condition) = &step.only_if
            && !condition.holds(&self.variables)?
        {
            return Ok("skipped");
        }
        for round in 1..=step.repeat {
            output.clear();
            let done = self.act(&step.action, output).await;
            self.variables.extend(step.capture.iter().map(|name| (name.clone(), output.clone())));
            let checked = done.and_then(|()| match &step.expect {
                Some(condition) if !condition.holds(&self.variables)? => {
                    Err(Error::new(Code::AssertionFailed, format!("expected {condition}")))
                }
                _ => Ok(()),
            });
            checked
                .map_err(|error| if step.repeat > 1 { error.context(format_args!("round {round}")) } else { error })?;
        }
        Ok("ok")
    }

    /// A step that fails may have output too.
    async fn act(&mut self, action: &Action, output: &mut String) -> Result<()> {
        // An empty value could turn `rm -r /sdcard/{{folder}}` into something else.
        let look_up = |it: &Reference| match self.variables.get(&it.name) {
            Some(value) => Ok(Filling::Value(value)),
            None => Err(Error::invalid(format!("{it} has no value: it was not passed, or its step was skipped"))),
        };
        let (call, tool) = (self.call, action.tool().unwrap_or_default());
        let invoke = |arguments| call.invoke(tool, serde_json::from_value(arguments).expect("an object"));
        let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
        match action {
            Action::Shell { command, .. } => {
                let ran = invoke(json!({"command": command.command(look_up)?})).await?.value();
                *output = text(&ran["stdout"]);
                if ran["exitCode"] != 0 {
                    let message = format!("exit {} {}", ran["exitCode"], shortened(&text(&ran["stderr"])));
                    return Err(Error::new(Code::CommandFailed, message.trim()));
                }
            }
            Action::Install(path) => *output = invoke(json!({"apkPath": path.text(look_up)?})).await?.text,
            Action::Screenshot => *output = text(&invoke(json!({"inline": false})).await?.value()["path"]),
            Action::Logcat { lines, tag, package } => {
                let tag = tag.as_ref().map(|tag| tag.text(look_up)).transpose()?;
                let log = invoke(json!({"lines": lines, "tag": tag, "packageName": package})).await?.text;
                *output = log.split_once('\n').map_or("", |(_verdict, lines)| lines).into();
            }
            Action::Getprop(key) => *output = text(&invoke(json!({"key": key.text(look_up)?})).await?.value()["value"]),
            Action::Sleep(ms) => {
                tokio::time::sleep(Duration::from_millis(*ms)).await;
                *output = format!("waited {ms} ms");
            }
            Action::CrashCheck(package) => {
                let (device, (mark, reported)) =
                    (call.device().await?, self.crashes.as_mut().expect("marked at the start"));
                let mut crashes = device.logs().crashes_since(mark).await?;
                crashes.retain(|crash| crash.is_of(package) && reported.insert(crash.signature()));
                if let Some(crash) = crashes.first() {
                    return Err(Error::new(Code::AppCrashed, format!("{package} crashed or hung")).with_detail(crash));
                }
                // "No crash" for a misspelt name would mislead.
                device.apps().ensure_installed(package).await?;
            }
        }
        Ok(())
    }
}

fn shortened(text: &str) -> String {
    crate::shortened(text, REPORTED_CHARS)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}. {} {} ({} ms)", self.step, self.status, printable(&self.name), self.ms)?;
        let error = self.error.as_ref().map(Error::to_string).unwrap_or_default();
        error
            .lines()
            .chain(self.output.lines())
            .try_for_each(|line| write!(f, "\n  {}", printable(&line.replace('\t', " "))))
    }
}
