//! Running an action and seeing what it did.

use std::{fmt, sync::Arc};

use serde::{Serialize, Serializer};
use tokio::time::Instant;

use super::{Change, Snapshot, Ui, dump::is_own_crash, look::State};
use crate::{Error, Result, android::logs::Crash};

const CRASHES_SHOWN: usize = 3;

/// What followed an action. A part that could not be read is an error in its place.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    /// What became of the screen.
    #[serde(serialize_with = "or_error")]
    pub change: Result<Change>,
    /// The crashes and ANRs of any app since the action began.
    #[serde(serialize_with = "or_error")]
    pub crashes: Result<Vec<Crash>>,
    /// The screen afterwards, to compare with next time.
    #[serde(skip)]
    pub snapshot: Option<Arc<Snapshot>>,
}

/// A value as itself, or `{"error": ..}` in its place.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum OrError<'a, T> {
    Value(&'a T),
    Failed { error: &'a Error },
}

impl<'a, T> From<&'a Result<T>> for OrError<'a, T> {
    fn from(result: &'a Result<T>) -> Self {
        result.as_ref().map_or_else(|error| Self::Failed { error }, Self::Value)
    }
}

fn or_error<S: Serializer>(result: &Result<impl Serialize>, serializer: S) -> Result<S::Ok, S::Error> {
    OrError::from(result).serialize(serializer)
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.crashes {
            Ok(crashes) => crashes.iter().take(CRASHES_SHOWN).try_for_each(|crash| writeln!(f, "{crash}"))?,
            Err(error) => writeln!(f, "Crashes were not checked: {}", error.message())?,
        }
        match &self.change {
            Ok(change) => change.fmt(f),
            Err(error) => write!(f, "The screen was not checked: {}. A screenshot will show it.", error.message()),
        }
    }
}

impl Ui<'_> {
    /// Runs `action` while no other that was given to this method or to [`observe`](Self::observe) runs.
    pub async fn exclusively<T>(&self, action: impl Future<Output = T>) -> T {
        let state = self.device.state::<State>();
        let _turn = state.turn.lock().await;
        action.await
    }

    /// Runs `action`, then tells how the screen differs from `known` and what has crashed.
    ///
    /// Failing to look does not fail the action. An action that fails half-way has the observation in its error.
    pub async fn observe<T>(
        &self,
        known: Option<&Snapshot>,
        action: impl Future<Output = Result<T>>,
    ) -> Result<(T, Observation)> {
        self.exclusively(async {
            let mark = self.device.logs().mark().await;
            let (start, actions_before) = (Instant::now(), self.device.action_count());
            let outcome = match action.await {
                Err(error) if self.device.action_count() == actions_before || !error.is_about_the_screen() => {
                    return Err(error);
                }
                outcome => outcome,
            };
            let seen = match self.just_taken(start) {
                Some(snapshot) => Ok(snapshot),
                None => self.glance().await,
            };
            let crashes = async { self.device.logs().crashes_since(&mark?).await }.await;
            let mut observation = Observation {
                snapshot: seen.as_ref().ok().cloned(),
                change: seen.map(|now| Change::between(known, &now)),
                crashes: crashes.map(|crashes| crashes.into_iter().filter(|crash| !is_own_crash(crash)).collect()),
            };
            match outcome {
                Ok(value) => Ok((value, observation)),
                Err(error) => {
                    if observation.snapshot.as_ref().is_some_and(|now| error.message().contains(&now.to_string())) {
                        let crashes = observation.crashes.iter_mut().flatten().take(CRASHES_SHOWN);
                        return Err(crashes.fold(error, |error, crash| error.with_detail(crash)));
                    }
                    Err(error.with_detail(observation))
                }
            }
        })
        .await
    }
}

impl Error {
    /// Whether a look at the screen may explain this error.
    fn is_about_the_screen(&self) -> bool {
        use crate::Code::*;
        matches!(self.code(), VerifyFailed | StaleTarget | AmbiguousTarget | ElementNotFound | ArgsInvalid)
    }
}
