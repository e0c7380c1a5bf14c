//! What a workflow would do, for its reader and for the policy.

use super::{
    Action, Step, Variables, Workflow,
    template::{Filling, Reference},
};
use crate::{
    Result, counted, printable,
    tools::{Effect, Intent, Reply},
};

impl Workflow {
    /// The worst that its steps can do.
    pub fn effect(&self) -> Effect {
        let changes = |step: &Step| matches!(step.action, Action::Shell { .. } | Action::Install(_));
        if self.steps.iter().any(changes) { Effect::Destructive } else { Effect::Read }
    }

    /// One line a step, with every value that is known before the run.
    pub fn plan(&self, given: &Variables) -> Result<Vec<String>> {
        self.foresee(given, |number, step, known| {
            let look_up = |it: &Reference| Ok(filling(known, it, it.to_string()));
            let work = match &step.action {
                Action::Shell { command, as_root } => {
                    format!("{}shell {}", if *as_root { "root_" } else { "" }, command.command(look_up)?)
                }
                Action::Install(path) => format!("install {}", path.text(look_up)?),
                Action::Screenshot => "screenshot".into(),
                Action::Logcat { lines, tag, package } => {
                    let tag = tag.as_ref().map(|tag| tag.text(look_up)).transpose()?;
                    let filters = tag.as_deref().into_iter().chain(package.as_deref());
                    format!("logcat {lines}{}", filters.map(|it| format!(" {it}")).collect::<String>())
                }
                Action::Getprop(key) => format!("getprop {}", key.text(look_up)?),
                Action::Sleep(ms) => format!("sleep {ms} ms"),
                Action::CrashCheck(package) => format!("crash_check {package}"),
            };
            let terms = [
                step.only_if.as_ref().map(|condition| format!("if {condition}")),
                (step.repeat > 1).then(|| format!("{} times", step.repeat)),
                step.capture.as_ref().map(|name| format!("capture {name}")),
                step.expect.as_ref().map(|condition| format!("expect {condition}")),
                step.continues_on_error.then(|| "continue on error".into()),
            ];
            let terms: String = terms.into_iter().flatten().map(|term| format!(" [{term}]")).collect();
            Ok(printable(&format!("{number}. {}{terms}: {work}", crate::first_chars(&step.name, 60))))
        })
    }

    /// The plan as an answer.
    pub fn plan_reply(&self, verdict: &str, given: &Variables, mut value: serde_json::Value) -> Result<Reply> {
        let plan = self.plan(given)?;
        let text =
            format!("{verdict}: {}, {}\n{}", printable(&self.name), counted(plan.len(), "step"), plan.join("\n"));
        value["plan"] = plan.into();
        Ok(Reply::new(text, value))
    }

    /// One approval for all its steps. Each is judged again, with its real values, when its turn comes.
    pub fn intent(&self, effect: Effect, given: &Variables) -> Result<Intent> {
        let commands = self.foresee(given, |_, step, known| match &step.action {
            Action::Shell { command, .. } => command.command(|it| Ok(filling(known, it, it.name.clone()))).map(Some),
            _ => Ok(None),
        })?;
        Ok(Intent {
            commands: commands.into_iter().flatten().collect(),
            uses: self.steps.iter().filter_map(|step| step.action.tool()).collect(),
            ..Intent::new(effect).noting(format!(
                "Plan of {}:\n{}",
                printable(&self.name),
                self.plan(given)?.join("\n")
            ))
        })
    }

    pub(super) fn starting_with(&self, given: &Variables) -> Variables {
        self.variables.clone().into_iter().chain(given.clone()).collect()
    }

    /// Visits each step with the variables that no capture can have changed by then.
    fn foresee<T>(&self, given: &Variables, visit: impl Fn(usize, &Step, &Variables) -> Result<T>) -> Result<Vec<T>> {
        let mut known = self.starting_with(given);
        let visit = |(number, step): (usize, &Step)| {
            let forget = |known: &mut Variables| step.capture.as_ref().and_then(|name| known.remove(name));
            if step.repeat > 1 {
                forget(&mut known);
            }
            let seen = visit(number, step, &known).map_err(|error| error.context(format_args!("step {number}")));
            forget(&mut known);
            seen
        };
        (1..).zip(&self.steps).map(visit).collect()
    }
}

fn filling<'a>(known: &'a Variables, reference: &Reference, stand: String) -> Filling<'a> {
    known.get(&reference.name).map_or(Filling::Stand(stand), |value| Filling::Value(value))
}
