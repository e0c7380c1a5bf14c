//! Taking snapshots. A dump takes seconds and a frame a tenth of one, so frames are spent to save dumps.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    Snapshot, Ui,
    dump::{Slot, read_tree},
    fingerprint::{Fingerprint, Restless},
    refs::Refs,
};
use crate::{Code, Error, Result, android::WindowState};

const ATTEMPTS: u32 = 3;
/// No attempt starts after this. One on a restless screen takes 10 s.
const RETRY_FOR: Duration = Duration::from_secs(12);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// How long pixels may vouch for a snapshot.
const TRUSTED_FOR: Duration = Duration::from_secs(30);
/// A dump waits this long for quiet before it reads anything.
const QUIET_PERIOD: Duration = Duration::from_secs(1);
const FRAME_PAUSE: Duration = Duration::from_millis(200);
/// How long an action waits to see its effect.
const GLANCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct State {
    /// Held from an action's first look to its last, so that no other action comes between.
    pub turn: tokio::sync::Mutex<()>,
    slot: Arc<tokio::sync::Mutex<()>>,
    pub refs: Mutex<Refs>,
    latest: Mutex<Option<Arc<Look>>>,
    /// The window in which a glance last failed, and why.
    unreadable: Mutex<Option<(String, Error)>>,
}

struct Look {
    snapshot: Arc<Snapshot>,
    taken: Instant,
    action_count: u64,
    /// The pixels that the tree describes, if that is certain.
    pixels: Option<Fingerprint>,
}

impl Ui<'_> {
    /// What is on the screen now. The last snapshot is returned if the pixels prove that nothing has changed.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        match self.still_current().await {
            Some(snapshot) => Ok(snapshot),
            None => self.dump().await,
        }
    }

    /// Reads the tree anew, trying up to three times. It never answers with an earlier tree.
    pub async fn dump(&self) -> Result<Arc<Snapshot>> {
        self.dump_within(ATTEMPTS).await
    }

    /// Makes one attempt to read the tree, with none of the frames that would vouch for it later.
    pub(crate) async fn count_nodes(&self) -> Result<usize> {
        let slot = Arc::new(self.device.state::<State>().slot.clone().lock_owned().await);
        Ok(read_tree(self.device, slot).await?.nodes.len())
    }

    /// As [`snapshot`](Self::snapshot), but brief, and not tried again in a window where it failed.
    pub(super) async fn glance(&self) -> Result<Arc<Snapshot>> {
        let state = self.device.state::<State>();
        let scope = || async { self.device.window_state().await.unwrap_or_default().scope() };
        let unreadable = state.unreadable.lock().clone();
        if let Some((window, error)) = unreadable
            && window == scope().await
        {
            return Err(error.context("skipped, since on this window"));
        }
        let looking = async {
            match self.still_current().await {
                Some(snapshot) => Ok(snapshot),
                None => self.dump_within(1).await,
            }
        };
        let too_slow = || Error::new(Code::UiDumpFailed, "the screen did not come to rest within 4 s");
        let seen = timeout(GLANCE, looking).await.unwrap_or_else(|_| Err(too_slow()));
        if let Err(error) = &seen
            && error.code() == Code::UiDumpFailed
        {
            let window = scope().await;
            *state.unreadable.lock() = Some((window, error.clone()));
        }
        seen
    }

    /// The snapshot that was taken after `start` and after the last action, if it is under a second old.
    pub(super) fn just_taken(&self, start: Instant) -> Option<Arc<Snapshot>> {
        let look = self.since_last_action().filter(|look| look.taken > start && look.taken.elapsed() < QUIET_PERIOD)?;
        Some(look.snapshot.clone())
    }

    fn since_last_action(&self) -> Option<Arc<Look>> {
        self.device
            .state::<State>()
            .latest
            .lock()
            .clone()
            .filter(|look| look.action_count == self.device.action_count())
    }

    async fn still_current(&self) -> Option<Arc<Snapshot>> {
        let look = self.since_last_action().filter(|look| look.taken.elapsed() < TRUSTED_FOR)?;
        let earlier = look.pixels.as_ref()?;
        let (pixels, window) = tokio::join!(self.fingerprint(), self.device.window_state());
        let unchanged = window.ok()? == *look.snapshot.window() && earlier.matches(&pixels?, &restless(&look.snapshot));
        (unchanged && look.action_count == self.device.action_count()).then(|| look.snapshot.clone())
    }

    pub(super) async fn dump_within(&self, attempts: u32) -> Result<Arc<Snapshot>> {
        let state = self.device.state::<State>();
        let slot = Arc::new(state.slot.clone().lock_owned().await);
        let start = Instant::now();
        let mut attempt = 1;
        loop {
            let look = self.look(&state, slot.clone()).await.map(Arc::new);
            *state.latest.lock() = look.as_ref().ok().cloned();
            let doubtful = match &look {
                Ok(look) => look.snapshot.other_app_in_front().is_some(),
                Err(error) => error.code() == Code::UiDumpFailed,
            };
            if !doubtful || attempt == attempts || start.elapsed() > RETRY_FOR {
                return look.map(|look| look.snapshot.clone()).inspect(|_| *state.unreadable.lock() = None);
            }
            sleep(RETRY_PAUSE * attempt).await;
            attempt += 1;
        }
    }

    async fn look(&self, state: &State, slot: Slot) -> Result<Look> {
        let action_count = self.device.action_count();
        let finished = CancellationToken::new();
        let reading = async {
            let _finished = finished.clone().drop_guard();
            read_tree(self.device, slot).await
        };
        let (tree, before) = tokio::join!(reading, self.last_frame_before_reading(&finished));
        let tree = tree?;
        let frame = async { if before.is_some() { self.fingerprint().await } else { None } };
        let (after, window) = tokio::join!(frame, self.device.window_state());
        // Without the window manager the tree is still worth having. Nothing then vouches for it later.
        let window: WindowState = window.unwrap_or_default();
        let snapshot = Arc::new(Snapshot::new(tree, window, &mut state.refs.lock()));

        let trustworthy = snapshot.window().focus.is_some()
            && snapshot.other_app_in_front().is_none()
            && !snapshot.window().protected
            && !snapshot.may_be_incomplete();
        let settled = |after: &Fingerprint| before.is_some_and(|before| before.matches(after, &restless(&snapshot)));
        let pixels = after.filter(|_| trustworthy).filter(settled);
        Ok(Look { snapshot, taken: Instant::now(), action_count, pixels })
    }

    /// Takes frames through a dump's quiet period. If the last equals one from after the dump, the screen held still.
    async fn last_frame_before_reading(&self, finished: &CancellationToken) -> Option<Fingerprint> {
        let deadline = Instant::now() + QUIET_PERIOD;
        let mut last = None;
        loop {
            let start = Instant::now();
            let frame = self.fingerprint().await;
            if Instant::now() > deadline {
                return last;
            }
            last = frame;
            let no_time_for_another = Instant::now() + FRAME_PAUSE + start.elapsed() > deadline;
            if no_time_for_another || timeout(FRAME_PAUSE, finished.cancelled()).await.is_ok() {
                return last;
            }
        }
    }

    /// `None` if there is no frame, or a blank one, which proves nothing.
    async fn fingerprint(&self) -> Option<Fingerprint> {
        let frame = self.device.screen().capture().await.ok()?;
        let hash = move || (!frame.is_blank()).then(|| Fingerprint::of(frame.width(), frame.height(), frame.pixels()));
        crate::offload(hash).await
    }
}

fn restless(snapshot: &Snapshot) -> Restless {
    let field = snapshot.focused().filter(|node| node.is_editable()).map(|node| node.bounds);
    Restless { screen: snapshot.window().size, bars: snapshot.window().bars.clone(), field }
}
