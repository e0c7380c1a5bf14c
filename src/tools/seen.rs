//! What a client was last shown of a device's screen, so that an action answers with the difference alone.

use std::{collections::HashMap, fmt::Display, sync::Arc};

use parking_lot::Mutex;
use serde::Serialize;

use super::{Call, Reply};
use crate::{
    Result,
    android::{
        screen::Viewport,
        ui::{Change, Observation, Snapshot},
    },
};

#[derive(Default)]
pub(super) struct Seen {
    /// Held through an action, so that each of two calls at once tells what it changed itself.
    pub snapshot: tokio::sync::Mutex<Option<Arc<Snapshot>>>,
    /// Where the last screenshot lies on the screen.
    pub picture: Mutex<Option<Viewport>>,
}

#[derive(Default)]
struct BySerial(Mutex<HashMap<String, Arc<Seen>>>);

/// An action's own result, and what followed it.
#[derive(Serialize)]
pub(super) struct Acted<T> {
    #[serde(flatten)]
    pub outcome: T,
    #[serde(flatten)]
    pub observation: Option<Observation>,
}

impl<T: Serialize + Display + Send + Sync + 'static> From<Acted<T>> for Reply {
    fn from(acted: Acted<T>) -> Self {
        let followed = acted.observation.as_ref().map(|observation| format!("\n{observation}"));
        Self::new(format!("{}{}", acted.outcome, followed.unwrap_or_default()), acted)
    }
}

impl Call {
    pub(super) async fn seen(&self) -> Result<Arc<Seen>> {
        let serial = self.device().await?.serial().into();
        Ok(self.caller().state::<BySerial>().0.lock().entry(serial).or_default().clone())
    }

    /// Notes the snapshot that the answer shows, or with `None` that the next action must show a whole screen.
    pub(super) async fn shows(&self, snapshot: Option<&Arc<Snapshot>>) -> Result<()> {
        *self.seen().await?.snapshot.lock().await = snapshot.cloned();
        Ok(())
    }

    /// How `now` differs from what this client was last shown, which it then replaces.
    pub(super) async fn change_to(&self, now: &Arc<Snapshot>) -> Result<Change> {
        let known = self.seen().await?.snapshot.lock().await.replace(now.clone());
        Ok(Change::between(known.as_deref(), now))
    }

    /// Runs an action on the screen and, with `observe`, sees what it did.
    pub(super) async fn act<T>(&self, observe: bool, action: impl Future<Output = Result<T>>) -> Result<Acted<T>> {
        let (ui, seen) = (self.device().await?.ui(), self.seen().await?);
        let mut shown = seen.snapshot.lock().await;
        // A failure leaves nothing here, since its message may show another screen.
        let known = shown.take();
        if !observe {
            let outcome = ui.exclusively(action).await?;
            *shown = known;
            return Ok(Acted { outcome, observation: None });
        }
        let (outcome, observation) = ui.observe(known.as_deref(), action).await?;
        shown.clone_from(&observation.snapshot);
        Ok(Acted { outcome, observation: Some(observation) })
    }
}
