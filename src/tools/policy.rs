//! The checkpoint: profile, rate limit, command policy, approval and audit.

use std::{
    collections::{HashSet, VecDeque},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::{
    Call, Caller, Effect, Intent,
    audit::Audit,
    caller::{Prepared, Role},
    command_policy,
};
use crate::{Code, Error, Result};

/// A longer request would not be read, and what is not shown must not be approved.
const LONGEST_QUESTION: usize = 20_000;

/// A request for approval.
pub(crate) struct Question {
    pub text: String,
    /// Differs between any two calls that differ, also in arguments that the text hides.
    pub fingerprint: [u8; 32],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Once,
    /// This tool on this device, until the server exits.
    Always,
    No,
    /// The user did not answer within this time.
    Late(std::time::Duration),
    /// The client has no way to ask.
    Unavailable,
    /// The client will ask, and then repeat the call.
    Pending,
}

/// Proof that a call may run.
pub(super) struct Admission {
    decision: &'static str,
    intent: Intent,
}

/// The tools and devices that one client's user has approved for good.
#[derive(Default)]
struct Remembered(Mutex<HashSet<(&'static str, String)>>);

/// When the calls of the last minute began.
#[derive(Default)]
struct Recent(Mutex<VecDeque<Instant>>);

/// Decides whether a call runs. `within` is the intent of the call that makes this one, if any does.
pub(super) async fn admit(prepared: &Prepared, within: Option<&Intent>) -> Result<Admission> {
    let call = &prepared.call;
    let judge = async {
        count_against_rate(call.toolbox())?;
        let intent = prepared.invocation.intent(call).await?;
        if call.settings().read_only && intent.effect != Effect::Read {
            let message =
                format!("with these arguments {} is {}, which --read-only forbids", call.tool(), intent.effect);
            return Err(Error::new(Code::PolicyBlocked, message));
        }
        if call.caller().role == Role::Viewer && intent.effect != Effect::Read {
            return Err(Error::new(
                Code::PolicyBlocked,
                format!("this route only reads, and the call is {}", intent.effect),
            ));
        }
        intent.uses.iter().try_for_each(|tool| call.toolbox().find(tool).map(drop))?;
        intent.commands.iter().try_for_each(|command| command_policy::check(call.settings(), command))?;
        Ok(Admission { decision: approve(prepared, &intent, within).await?, intent })
    };
    judge.await.map_err(|error| refused(call.caller(), call.tool(), call.serial(), error))
}

/// Logs a refusal, and tells the caller that nothing ran.
pub(super) fn refused(caller: &Caller, tool: &str, serial: Option<String>, error: Error) -> Error {
    Audit::begin(caller, tool, "refused", &[]).on(serial).conclude(Err(&error));
    error.context("not run")
}

impl Caller {
    /// Counts and logs a request for a plugin's prompt or resource, and awaits it.
    pub async fn forward<T>(&self, method: &str, request: impl Future<Output = Result<T>>) -> Result<T> {
        count_against_rate(&self.toolbox).map_err(|error| refused(self, method, None, error))?;
        let mut audit = Audit::begin(self, method, "allowed", &[]);
        let answer = request.await;
        audit.conclude(answer.as_ref().map(|_| super::Reply::new("", ())).as_ref().map_err(|error| *error));
        answer
    }
}

fn count_against_rate(toolbox: &super::Toolbox) -> Result<()> {
    let Some(limit) = toolbox.settings.rate_limit else { return Ok(()) };
    let (recent, minute) = (toolbox.state::<Recent>(), Duration::from_secs(60));
    let mut recent = recent.0.lock();
    while recent.pop_front_if(|began| began.elapsed() >= minute).is_some() {}
    if let Some(oldest) = recent.front().filter(|_| recent.len() >= limit) {
        let wait = minute.saturating_sub(oldest.elapsed()).as_secs() + 1;
        let error = Error::new(Code::RateLimited, format!("the limit of {limit} calls a minute is reached"));
        return Err(error.with_hint(format!("try again in {wait} s")));
    }
    recent.push_back(Instant::now());
    Ok(())
}

async fn approve(prepared: &Prepared, intent: &Intent, within: Option<&Intent>) -> Result<&'static str> {
    let call = &prepared.call;
    let tool = call.tool();
    let is_covered = within.is_some_and(|outer| outer.effect >= intent.effect && outer.uses.contains(&tool));
    if !intent.effect.needs_approval() || call.is_from_operator() || is_covered {
        return Ok("allowed");
    }
    // Allowing a tool does not allow the tools that it would run.
    let is_guarded = |used: &&str| call.toolbox().find(used).is_ok_and(|entry| entry.spec.effect.needs_approval());
    let mut tools: Vec<_> = [tool].into_iter().chain(intent.uses.iter().copied().filter(is_guarded)).collect();
    tools[1..].sort_unstable();
    tools.dedup();
    let allowed = |tool: &str| call.settings().allows(tool);
    if !intent.always_asks && tools.iter().all(|tool| allowed(tool)) {
        return Ok("allowed by --allow");
    }

    if intent.serials.is_empty() {
        call.ensure_target().await?;
    }
    let target = if intent.serials.is_empty() { call.serial().unwrap_or_default() } else { intent.serials.join(", ") };
    let remembered = call.caller().state::<Remembered>();
    let is_settled = |tool: &&'static str| allowed(tool) || remembered.0.lock().contains(&(*tool, target.clone()));
    if !intent.always_asks && tools.iter().all(is_settled) {
        return Ok("approved earlier");
    }
    let standing = match intent.always_asks {
        true => format!("the user can run `adbwire tool {tool}`"),
        false => format!("the operator can start the server with `--allow {}`", tools.join(",")),
    };
    let answer = match question(prepared, intent, &target) {
        Some(question) if within.is_none() => call.front().ask(&question).await,
        None if within.is_none() => {
            let message = format!("{tool} needs approval, but is too long to show: over {LONGEST_QUESTION} characters");
            return Err(Error::new(Code::ApprovalUnavailable, message).with_hint(format!("shorten it, or {standing}")));
        }
        _ => Answer::Unavailable,
    };
    match answer {
        Answer::Once => Ok("approved"),
        Answer::Always => {
            remembered.0.lock().extend(tools.iter().map(|tool| (*tool, target.clone())));
            Ok("approved")
        }
        Answer::No => Err(Error::new(Code::ApprovalDenied, format!("{tool} was not approved"))
            .with_hint(format!("some clients decline without showing the question; then {standing}"))),
        Answer::Late(limit) => {
            let message = format!("{tool} was not approved: no answer came within {} s", limit.as_secs());
            Err(Error::new(Code::ApprovalDenied, message).with_hint(format!("ask again, or {standing}")))
        }
        Answer::Unavailable | Answer::Pending => {
            let message = format!("{tool} is {} and needs approval, but the user cannot be asked", intent.effect);
            Err(Error::new(Code::ApprovalUnavailable, message).with_hint(standing))
        }
    }
}

fn question(prepared: &Prepared, intent: &Intent, target: &str) -> Option<Question> {
    let spec = prepared.call.spec();
    let on = if target.is_empty() { String::new() } else { format!(" on {}", crate::printable(target)) };
    let mut text = format!("Allow {} ({}){on}?", spec.name, intent.effect);
    for (name, value) in &prepared.arguments {
        let value = if spec.secrets.contains(&&**name) { "(hidden)".into() } else { value.to_string() };
        text += &format!("\n{name}: {value}");
    }
    text.extend(intent.note.iter().flat_map(|note| ["\n", note]));
    let arguments = serde_json::to_string(&prepared.arguments).expect("JSON");
    let fingerprint = Sha256::new().chain_update(&text).chain_update(arguments).finalize().into();
    (text.chars().count() <= LONGEST_QUESTION).then_some(Question { text, fingerprint })
}

impl Admission {
    pub(super) fn begin(self, call: &Call) -> Audit {
        let mut audit = Audit::begin(call.caller(), call.tool(), self.decision, &self.intent.commands);
        audit.on(call.serial());
        call.admit_as(self.intent);
        audit
    }
}
