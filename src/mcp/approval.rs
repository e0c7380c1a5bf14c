//! Talking back to the client during a call: asking its user for approval, and reporting progress.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::{
    RoleServer,
    model::*,
    service::{RequestContext, RequestHandle},
};
use serde_json::json;

use crate::tools::{Answer, Caller, Front, Question};

const TIME_TO_ANSWER: Duration = Duration::from_secs(300);
const MOST_OPEN_QUESTIONS: usize = 64;
const PROGRESS_EVERY: Duration = Duration::from_millis(500);
const KEY: &str = "approval";
const CHOICES: [(&str, Answer); 3] = [("once", Answer::Once), ("always", Answer::Always), ("no", Answer::No)];

/// One `tools/call` request.
pub(super) struct Request {
    context: RequestContext<RoleServer>,
    open: Arc<OpenQuestions>,
    /// The ticket and answer that came with a repeated call.
    answered: Option<(String, serde_json::Value)>,
    /// The question to send in place of a result.
    asking: Mutex<Option<InputRequiredResult>>,
    /// When progress was last reported and how far it was, until the request is answered.
    reported: Mutex<Option<(Instant, u64)>>,
    runtime: tokio::runtime::Handle,
}

/// From revision 2026-07-28 the client repeats the call with the answer. A ticket ties that answer to one
/// exact call and is good once, so it cannot approve another.
#[derive(Default)]
struct OpenQuestions(Mutex<VecDeque<(String, [u8; 32], Instant)>>);

impl Request {
    pub fn new(caller: &Caller, params: &CallToolRequestParams, context: RequestContext<RoleServer>) -> Self {
        let answer = params.input_responses.as_ref().and_then(|responses| responses.get(KEY).cloned());
        let (answered, reported) = (params.request_state.clone().zip(answer), Some((Instant::now(), 0)).into());
        let runtime = tokio::runtime::Handle::current();
        Self { context, open: caller.state(), answered, asking: Mutex::default(), reported, runtime }
    }

    /// Ends progress reports, and returns the question that must be answered first, if there is one.
    pub fn finish(&self) -> Option<InputRequiredResult> {
        self.reported.lock().take();
        self.asking.lock().take()
    }

    fn ask_by_repeating(&self, question: &Question) -> Answer {
        let mut open = self.open.0.lock();
        open.retain(|(.., asked)| asked.elapsed() < TIME_TO_ANSWER);
        if let Some((ticket, answer)) = &self.answered
            && let Some(at) = open.iter().position(|open| open.0 == *ticket && open.1 == question.fingerprint)
        {
            open.remove(at);
            return serde_json::from_value(answer.clone()).map_or(Answer::No, read_answer);
        }
        let ticket = format!("{:016x}{:016x}", crate::random(), crate::random());
        open.push_front((ticket.clone(), question.fingerprint, Instant::now()));
        open.truncate(MOST_OPEN_QUESTIONS);
        let requests = [(KEY.into(), InputRequest::Elicitation(ElicitRequest::new(form(question))))];
        *self.asking.lock() = Some(InputRequiredResult::new(Some(requests.into()), Some(ticket)));
        Answer::Pending
    }
}

impl Front for Request {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Answer> {
        Box::pin(async move {
            let elicitation = self.context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
            if elicitation.is_none_or(|modes| modes.form.is_none() && modes.url.is_some()) {
                return Answer::Unavailable;
            }
            if self.context.protocol_version().is_some_and(|it| it.as_str() >= ProtocolVersion::V_2026_07_28.as_str()) {
                return self.ask_by_repeating(question);
            }
            let request = ServerRequest::ElicitRequest(ElicitRequest::new(form(question)));
            let Ok(sent) = self.context.peer.send_cancellable_request(request, Default::default()).await else {
                return Answer::No;
            };
            Dialog(Some(sent), self.runtime.clone()).answer().await
        })
    }

    fn progress(&self, done: u64, total: Option<u64>) {
        let mut reported = self.reported.lock();
        let is_due = reported.is_some_and(|(time, before)| time.elapsed() >= PROGRESS_EVERY && done > before);
        let Some(token) = is_due.then(|| self.context.meta.get_progress_token()).flatten() else { return };
        *reported = Some((Instant::now(), done));
        let (mut notice, peer) = (ProgressNotificationParam::new(token, done as f64), self.context.peer.clone());
        notice.total = total.map(|total| total as f64);
        self.runtime.spawn(async move { peer.notify_progress(notice).await });
    }
}

/// A question that the user has before them. It is withdrawn if its call is cancelled or time runs out.
struct Dialog(Option<RequestHandle<RoleServer>>, tokio::runtime::Handle);

impl Dialog {
    async fn answer(mut self) -> Answer {
        let sent = self.0.as_mut().expect("still open");
        let Ok(answered) = tokio::time::timeout(TIME_TO_ANSWER, &mut sent.rx).await else {
            return Answer::Late(TIME_TO_ANSWER);
        };
        self.0 = None;
        match answered {
            Ok(Ok(ClientResult::ElicitResult(result))) => read_answer(result),
            _ => Answer::No,
        }
    }
}

impl Drop for Dialog {
    fn drop(&mut self) {
        self.0.take().map(|sent| self.1.spawn(sent.cancel(None)));
    }
}

fn form(question: &Question) -> ElicitRequestParams {
    let help = "once; always (this tool on this device, until the server exits); or no";
    let choice =
        json!({"type": "string", "title": "Allow", "description": help, "enum": CHOICES.map(|(word, _)| word)});
    let schema = json!({"type": "object", "properties": {"allow": choice}, "required": ["allow"]});
    let requested_schema = serde_json::from_value(schema).expect("a flat form");
    ElicitRequestParams::FormElicitationParams { meta: None, message: question.text.clone(), requested_schema }
}

fn read_answer(result: ElicitResult) -> Answer {
    let content = result.content.filter(|_| result.action == ElicitationAction::Accept).unwrap_or_default();
    CHOICES.into_iter().find(|(word, _)| content["allow"] == *word).map_or(Answer::No, |(_, answer)| answer)
}
