//! Waiting for the screen, and asserting what it shows. These always read the tree anew.

use std::{sync::Arc, time::Duration};

use serde::Serialize;
use tokio::time::{Instant, sleep, timeout_at};

use super::{Node, Selector, Snapshot, Ui, target::candidates};
use crate::{Code, Error, Result};

/// How long to wait, and how long to pause between looks.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// The first look is always finished, even after this.
    pub timeout: Duration,
    /// The pause between looks.
    pub poll: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Duration::from_secs(10).into()
    }
}

impl From<Duration> for Patience {
    fn from(timeout: Duration) -> Self {
        Self { timeout, poll: Duration::from_millis(500) }
    }
}

/// The end of a wait. Running out of time is not an error.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Waited {
    /// Whether what was waited for happened.
    pub matched: bool,
    /// How long it took.
    pub elapsed_ms: u64,
    /// The number of looks.
    pub polls: u32,
    /// Of a wait for a stable screen: whether the last look differed from the one before, or failed.
    #[serde(skip)]
    pub changing: bool,
    /// The best match in the last snapshot.
    pub node: Option<Node>,
    /// The last snapshot.
    #[serde(skip)]
    pub snapshot: Arc<Snapshot>,
}

impl Ui<'_> {
    /// Waits until something matches.
    pub async fn wait_for(&self, selector: &Selector, patience: impl Into<Patience>) -> Result<Waited> {
        self.wait_until_present(selector, true, patience.into()).await
    }

    /// Waits until nothing matches. A tree that cannot be read never counts as that.
    pub async fn wait_until_gone(&self, selector: &Selector, patience: impl Into<Patience>) -> Result<Waited> {
        self.wait_until_present(selector, false, patience.into()).await
    }

    /// Waits until `count` snapshots in a row look alike.
    pub async fn wait_until_stable(&self, count: u32, patience: impl Into<Patience>) -> Result<Waited> {
        let (mut last, mut run): (Option<Arc<Snapshot>>, u32) = (None, 0);
        let mut changing = false;
        let is_stable = |now: Option<&Arc<Snapshot>>| {
            let alike = now.zip(last.as_ref()).map(|(now, last)| now.looks_like(last));
            run = if alike == Some(true) { run + 1 } else { 1 };
            // A tree that cannot be read is usually one that does not come to rest.
            changing = now.is_none() || alike == Some(false);
            last = now.cloned();
            run >= count
        };
        let waited = self.poll(patience.into(), is_stable).await?;
        Ok(Waited { changing, ..waited })
    }

    /// Checks that something matches, or that nothing does, and returns the match.
    pub async fn assert(&self, selector: &Selector, should_exist: bool) -> Result<Option<Node>> {
        selector.check()?;
        let snapshot = self.dump().await?;
        ensure_in_front(&snapshot)?;
        let found = snapshot.find_best(selector);
        let cause = match (found.first(), should_exist) {
            (Some(node), true) => return Ok(Some((*node).clone())),
            (None, false) => return Ok(None),
            (Some(_), false) => format!("{selector} is on the screen:{}", candidates(&snapshot, &found)),
            (None, true) => match &snapshot.closest(selector)[..] {
                [] => format!("nothing matches {selector}"),
                closest => format!("nothing matches {selector}. Closest:{}", candidates(&snapshot, closest)),
            },
        };
        Err(Error::new(Code::AssertionFailed, cause).with_hint("if the screen may still change, use adb_wait_element"))
    }

    async fn wait_until_present(&self, selector: &Selector, present: bool, patience: Patience) -> Result<Waited> {
        selector.check()?;
        let holds = |now: Option<&Arc<Snapshot>>| now.is_some_and(|now| now.find_all(selector).is_empty() != present);
        // A pause that outlasts the wait would leave the first look as the only one.
        let patience = Patience { poll: patience.poll.min(patience.timeout / 2), ..patience };
        let waited = self.poll(patience, holds).await?;
        Ok(Waited { node: waited.snapshot.find_best(selector).first().copied().cloned(), ..waited })
    }

    /// Shows `done` each snapshot, or `None` for a look that failed.
    async fn poll(&self, patience: Patience, mut done: impl FnMut(Option<&Arc<Snapshot>>) -> bool) -> Result<Waited> {
        let start = Instant::now();
        let deadline = start + patience.timeout;
        let look = || async { self.dump_within(1).await.and_then(|now| ensure_in_front(&now).map(|()| now)) };
        let (mut newest, mut last_good, mut polls) = (look().await, None, 1);
        let matched = loop {
            match &newest {
                Ok(snapshot) => last_good = Some(snapshot.clone()),
                Err(error) if error.code() != Code::UiDumpFailed => return Err(error.clone()),
                Err(_) => {}
            }
            if done(newest.as_ref().ok()) && newest.is_ok() {
                break true;
            }
            let next = async {
                sleep(patience.poll).await;
                look().await
            };
            let Ok(next) = timeout_at(deadline, next).await else { break false };
            (newest, polls) = (next, polls + 1);
        };
        let snapshot = last_good.map_or(newest, Ok)?;
        Ok(Waited {
            matched,
            elapsed_ms: start.elapsed().as_millis() as u64,
            polls,
            changing: false,
            node: None,
            snapshot,
        })
    }
}

/// Refuses the tree of an app that has left the front.
pub(super) fn ensure_in_front(snapshot: &Snapshot) -> Result<()> {
    let Some(app) = snapshot.other_app_in_front() else { return Ok(()) };
    let cause = format!("the tree is of {} while {app} is in front, so it was not used", snapshot.package());
    Err(Error::new(Code::UiDumpFailed, cause).with_hint("try again, or take a screenshot"))
}
