//! A shell that is started before it is needed, so that a caller's text does not wait for adbd to fork.

use std::sync::Arc;

use adb_proto::banner::feature;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Process, process::Framing};
use crate::{Result, transport::Session};

/// It becomes the very `sh -c` that adbd would have started. The empty line tells that it got that far.
const SERVICE: &[u8] = br#"shell,v2,raw:IFS= read -r line || exit; echo; exec "$0" -c "$line""#;
/// `read` takes a byte at a time, so longer text would lose what was gained.
const LONGEST: usize = 500;

/// The spare shell of one link.
#[derive(Default)]
pub(super) struct Spare(Mutex<State>);

#[derive(Default)]
enum State {
    /// One command is no sign that more will follow.
    #[default]
    Unwanted,
    Missing,
    Opening,
    Ready(Box<Process>),
}

impl Spare {
    /// On a channel with several kinds of rights, they depend on the text.
    pub fn suits(session: &Session, text: &[u8]) -> bool {
        (1..=LONGEST).contains(&text.len())
            && text.iter().all(|byte| (b' '..=b'~').contains(byte))
            && session.features().has(feature::SHELL_V2)
            && session.channel.own_shell(b"").is_empty()
    }

    /// Starts `text` with no input. `None` means that it has certainly not been started.
    pub async fn start(&self, text: &[u8]) -> Result<Option<Process>> {
        let Some(mut process) = self.take() else { return Ok(None) };
        if !process.reader.is_quiet() {
            return Ok(None);
        }
        process.take_stdin().expect("not yet taken").write_last(&[text, b"\n"].concat()).await?;
        Ok(process.skip_greeting().await?.then_some(process))
    }

    /// Opens the next one when `running` is dropped, so that the two do not compete for the device.
    pub fn follow(self: Arc<Self>, running: &mut Process, session: Arc<Session>) {
        if self.advance(|state| matches!(state, State::Unwanted), State::Missing) {
            return;
        }
        let (alive, dropped) = oneshot::channel();
        running.alive = Some(alive);
        tokio::spawn(async move {
            drop(dropped.await);
            if self.advance(|state| matches!(state, State::Missing), State::Opening) {
                let opened = session.open(SERVICE, 0).await.map(|it| Process::new(it, Framing::V2(Default::default())));
                *self.0.lock() = opened.map_or(State::Missing, |process| State::Ready(process.into()));
            }
        });
    }

    fn take(&self) -> Option<Process> {
        let mut state = self.0.lock();
        match std::mem::replace(&mut *state, State::Missing) {
            State::Ready(process) => return Some(*process),
            other => *state = other,
        }
        None
    }

    fn advance(&self, is_due: fn(&State) -> bool, next: State) -> bool {
        let mut state = self.0.lock();
        is_due(&state).then(|| *state = next).is_some()
    }
}
