//! The audit log on stderr, and the agents' latest calls for the panel. Neither holds arguments.

use std::{collections::VecDeque, time::Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::{Caller, Reply, Status, Toolbox, caller::Role, command_policy, secrets::blanked};
use crate::{Code, Error, Result};

const RECENT_CALLS: usize = 100;

/// One call. It is logged when dropped, so that a cancelled call has its line too.
pub(super) struct Audit {
    line: Line,
    decision: &'static str,
    commands: String,
    began: Instant,
    role: Role,
    recent: std::sync::Arc<Recent>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Line {
    time: Timestamp,
    tool: String,
    device: Option<String>,
    /// `None` is success.
    outcome: Option<Code>,
    ms: u64,
}

#[derive(Default)]
struct Recent(Mutex<VecDeque<Line>>);

impl Audit {
    pub fn begin(caller: &Caller, tool: &str, decision: &'static str, commands: &[String]) -> Self {
        let (time, tool) = (Timestamp::now(), crate::first_chars(tool, 80).into());
        let commands =
            commands.iter().map(|command| command_policy::for_log(&blanked(command))).collect::<Vec<_>>().join("; ");
        let line = Line { time, tool, device: None, outcome: Some(Code::Cancelled), ms: 0 };
        Self { line, decision, commands, began: Instant::now(), role: caller.role, recent: caller.toolbox.state() }
    }

    pub fn on(&mut self, serial: Option<String>) -> &mut Self {
        self.line.device = serial;
        self
    }

    pub fn conclude(&mut self, result: Result<&Reply, &Error>) {
        self.line.outcome = match result {
            Ok(Reply { status: Status::Failed(code), .. }) => Some(*code),
            result => result.err().map(Error::code),
        };
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        self.line.ms = self.began.elapsed().as_millis() as u64;
        let Line { tool, device, outcome, ms, .. } = &self.line;
        tracing::info!(
            target: "adbwire::audit",
            tool,
            device,
            decision = self.decision,
            outcome = %outcome.map_or("ok".into(), |code| code.to_string()),
            ms,
            command = Some(crate::first_chars(&self.commands, 200)).filter(|commands| !commands.is_empty()),
        );
        if self.role == Role::Agent {
            let mut recent = self.recent.0.lock();
            recent.push_front(self.line.clone());
            recent.truncate(RECENT_CALLS);
        }
    }
}

impl Toolbox {
    /// The agents' calls that ended last, newest first.
    pub fn recent_calls(&self) -> VecDeque<Line> {
        self.state::<Recent>().0.lock().clone()
    }
}
