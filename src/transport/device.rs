//! A device and its kept link, which is opened on first use and again after it dies.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use adb_proto::banner::Features;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};
use tokio_util::task::AbortOnDropHandle;

use super::{Channel, Route, Stream, link::handshake};
use crate::{Code, Error, Result, TypeMap};

/// Emulators approve a new key by themselves, in well under this.
const APPROVAL_GRACE: Duration = Duration::from_secs(1);

/// How long a listing waits for a device that failed last time too.
const RETRY_GRACE: Duration = Duration::from_millis(300);

/// One Android device. Clones are cheap and share one link, which carries any number of calls at once.
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
    timeout: Duration,
}

struct Shared {
    serial: String,
    route: Arc<dyn Route>,
    status: watch::Sender<Status>,
    /// Connects, then watches the channel. It outlives a caller, so that an approval prompt stays up.
    keeper: Mutex<Option<AbortOnDropHandle<()>>>,
    state: TypeMap,
}

#[derive(Clone)]
pub(crate) enum Status {
    /// Not tried yet, or the link has ended.
    Idle,
    Connecting {
        since: Instant,
        last_failure: Option<Error>,
    },
    AwaitingApproval {
        since: Instant,
    },
    Online(Arc<Session>),
    Failed(Error),
}

impl Status {
    pub(crate) fn is_online(&self) -> bool {
        matches!(self, Self::Online(_))
    }
}

/// One channel to the device, and what is known for as long as it lasts. A reboot always ends it.
pub(crate) struct Session {
    pub(crate) channel: Arc<dyn Channel>,
    /// adb's transport id, which no other link of this process has had.
    pub(crate) id: u64,
    state: TypeMap,
}

impl Session {
    fn new(channel: Arc<dyn Channel>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self { channel, id: NEXT_ID.fetch_add(1, Ordering::Relaxed), state: TypeMap::default() }
    }

    /// The one `T` of this link.
    pub(crate) fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.state.get()
    }

    pub(crate) fn features(&self) -> &Features {
        &self.channel.banner().features
    }

    /// Opens a stream to a service that the device must have.
    pub(crate) async fn open(&self, service: &[u8], read_ahead: usize) -> Result<Stream> {
        self.channel.open(service, read_ahead).await?.ok_or_else(|| {
            // The rest may be a command holding a secret.
            let name = service.split(|&byte| byte == b':').next().unwrap_or_default().escape_ascii();
            Error::lacking(&name.to_string(), format!("the device refused the service `{name}`"))
                .with_hint("check that it has booted into Android, and that what was asked for exists on it")
        })
    }

    fn is_alive(&self) -> bool {
        self.channel.ended().now_or_never().is_none()
    }
}

impl Device {
    pub(crate) fn new(serial: String, route: Arc<dyn Route>, timeout: Duration) -> Self {
        let status = watch::Sender::new(Status::Idle);
        let shared = Shared { serial, route, status, keeper: Mutex::default(), state: TypeMap::default() };
        Self { shared: Arc::new(shared), timeout }
    }

    /// The name that selects this device: a USB serial, `emulator-5554` or `host:port`.
    pub fn serial(&self) -> &str {
        &self.shared.serial
    }

    /// How long a command may run, and how long a transfer may stall.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The same device and link, with another [`timeout`](Self::timeout).
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { shared: self.shared.clone(), timeout }
    }

    /// For work that is known to be slow: `least`, unless the timeout is longer already.
    pub(crate) fn with_timeout_of_at_least(&self, least: Duration) -> Self {
        self.with_timeout(least.max(self.timeout))
    }

    /// Opens a stream to one of adbd's services, such as `tcp:8080` or `localabstract:name`. Cancel safe.
    pub async fn open(&self, service: &str) -> Result<Stream> {
        self.within_timeout("opening a stream", async { self.session().await?.open(service.as_bytes(), 0).await }).await
    }

    /// Closes the link and every stream on it. The next call opens a new one.
    pub async fn disconnect(&self) {
        self.shared.keeper.lock().take();
        if let Status::Online(session) = self.shared.status.send_replace(Status::Idle) {
            session.channel.close().await;
        }
    }

    /// The one `T` of this device, kept across links. It must not hold a [`Device`], which would never be freed.
    pub(crate) fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.state.get()
    }

    pub(crate) fn status(&self) -> watch::Receiver<Status> {
        self.shared.status.subscribe()
    }

    /// The live session, connecting if there is none.
    pub(crate) async fn session(&self) -> Result<Arc<Session>> {
        self.session_once_approved(APPROVAL_GRACE).await
    }

    /// The live session, if there is one already.
    pub(crate) fn current_session(&self) -> Option<Arc<Session>> {
        match &*self.shared.status.borrow() {
            Status::Online(session) if session.is_alive() => Some(session.clone()),
            _ => None,
        }
    }

    /// Whether we have a link of our own to it, or are making one.
    pub(crate) fn is_held(&self) -> bool {
        match &*self.shared.status.borrow() {
            Status::Online(session) => session.channel.server().is_none(),
            Status::Connecting { .. } | Status::AwaitingApproval { .. } => true,
            Status::Idle | Status::Failed(_) => false,
        }
    }

    /// As [`session`](Self::session), but stops waiting once the attempt is `patience` old. The attempt goes on.
    pub(crate) async fn session_soon(&self, patience: Duration) -> Result<Arc<Session>> {
        self.ensure_connecting();
        let status = self.shared.status.borrow().clone();
        let (deadline, failure) = match status {
            // A busy USB interface takes longer than the grace to fail, and hardly any time to open once it is free.
            Status::Connecting { since, last_failure: Some(error) } if error.code() != Code::UsbBusy => {
                (since + RETRY_GRACE, error)
            }
            Status::Connecting { since, .. } => {
                let error = Error::new(
                    Code::DeviceOffline,
                    format!("the device has not answered within {} s", patience.as_secs_f32()),
                );
                (since + patience, error.with_hint("check that it is awake and within reach"))
            }
            Status::Failed(error) => return Err(error),
            _ => return self.session().await,
        };
        tokio::time::timeout_at(deadline, self.session()).await.unwrap_or_else(|_| {
            let is_asking = matches!(*self.shared.status.borrow(), Status::AwaitingApproval { .. });
            Err(if is_asking { handshake::unauthorized() } else { failure })
        })
    }

    /// As [`session`](Self::session), leaving the device's user `patience` to accept its prompt.
    pub(crate) async fn session_once_approved(&self, patience: Duration) -> Result<Arc<Session>> {
        let mut changes = self.status();
        self.ensure_connecting();
        loop {
            let status = changes.borrow_and_update().clone();
            match status {
                Status::Online(session) => return Ok(session),
                Status::Failed(error) => return Err(error),
                Status::Idle => return Err(Error::lost("it ended as soon as it was made")),
                Status::Connecting { .. } => drop(changes.changed().await),
                Status::AwaitingApproval { since } => {
                    let changed = tokio::time::timeout_at(since + patience, changes.changed()).await;
                    drop(changed.map_err(|_| handshake::unauthorized())?);
                }
            }
        }
    }

    pub(crate) async fn within_timeout<T>(&self, doing: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        crate::within(self.timeout, doing, work).await
    }

    /// Runs a read, and once more on a new link if the old one turns out to be dead.
    pub(crate) async fn repeat_if_lost<T, F: Future<Output = Result<T>>>(&self, read: impl Fn() -> F) -> Result<T> {
        match read().await {
            Err(error) if error.code() == Code::ConnectionLost => read().await,
            result => result,
        }
    }

    fn ensure_connecting(&self) {
        let mut keeper = self.shared.keeper.lock();
        let last_failure = match &*self.shared.status.borrow() {
            Status::Idle => None,
            Status::Online(session) if !session.is_alive() => None,
            Status::Failed(error) => Some(error.clone()),
            _ => return,
        };
        let (route, status) = (self.shared.route.clone(), self.shared.status.clone());
        status.send_replace(Status::Connecting { since: Instant::now(), last_failure });
        *keeper = Some(AbortOnDropHandle::new(tokio::spawn(keep_link(route, status))));
    }
}

async fn keep_link(route: Arc<dyn Route>, status: watch::Sender<Status>) {
    let prompted = || drop(status.send_replace(Status::AwaitingApproval { since: Instant::now() }));
    let channel = match route.connect(&prompted).await {
        Ok(channel) => channel,
        Err(error) => return drop(status.send_replace(Status::Failed(error))),
    };
    status.send_replace(Status::Online(Arc::new(Session::new(channel.clone()))));
    channel.ended().await;
    status.send_if_modified(|status| {
        // A caller may have noticed first, and be connecting again already.
        let ours = matches!(status, Status::Online(session) if Arc::ptr_eq(&session.channel, &channel));
        ours.then(|| *status = Status::Idle).is_some()
    });
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.serial()).finish()
    }
}
