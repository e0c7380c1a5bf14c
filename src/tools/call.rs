//! What a running tool can reach.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};
use tokio::sync::OnceCell;

use super::{
    Caller, Effect, Front, Intent, Reply, Settings, Spec, Toolbox, caller::Role, feed::Feed, host_paths::HostPaths,
    jobs::Jobs, policy,
};
use crate::{Client, Device, Progress, Result, store::Store};

const VERDICT_CHARS: usize = 200;

/// One call of one tool. Clones are cheap.
#[derive(Clone)]
pub(crate) struct Call(Arc<Shared>);

struct Shared {
    caller: Arc<Caller>,
    spec: Spec,
    named_device: Option<String>,
    device: OnceCell<Device>,
    front: Arc<dyn Front>,
    feed: Arc<Feed>,
    admitted_as: OnceLock<Intent>,
}

impl Call {
    pub(super) fn new(caller: Arc<Caller>, spec: Spec, named_device: Option<String>, front: Arc<dyn Front>) -> Self {
        let (device, feed, admitted_as) = Default::default();
        Self(Arc::new(Shared { caller, spec, named_device, device, front, feed, admitted_as }))
    }

    /// The target: the `device` argument, else this client's selection, else the default or only device.
    ///
    /// It is chosen once, so the device that was approved is the one that is acted on.
    pub async fn device(&self) -> Result<&Device> {
        let choose = async || match self.named_device().map(String::from).or_else(|| self.selection()) {
            Some(serial) => self.device_called(&serial).await,
            None => self.client().only_device().await,
        };
        self.0.device.get_or_try_init(choose).await
    }

    /// Any device, by serial. Only the operator can have a new address dialled this way.
    pub async fn device_called(&self, serial: &str) -> Result<Device> {
        match self.is_from_operator() {
            true => self.client().device(serial).await,
            false => self.client().known_device(serial).await,
        }
    }

    /// The serial that the target's records are under. One that is away is known by the address that it last had.
    pub async fn target_serial(&self) -> Result<String> {
        let store = self.store();
        let name = match self.device().await {
            Ok(device) => match device.serial_for_records(&store).await {
                Ok(serial) => return Ok(serial),
                Err(_) => device.serial(),
            },
            Err(error) => self.named_device().ok_or(error)?,
        };
        Ok(store.last_seen_at(name).await.unwrap_or_else(|| name.into()))
    }

    /// The `device` argument.
    pub fn named_device(&self) -> Option<&str> {
        self.0.named_device.as_deref()
    }

    pub fn selection(&self) -> Option<String> {
        self.0.caller.selection.lock().clone()
    }

    /// Changes this client's default target, and returns the one before.
    pub fn select(&self, serial: Option<String>) -> Option<String> {
        std::mem::replace(&mut self.0.caller.selection.lock(), serial)
    }

    /// The files on this computer that this caller may use.
    pub fn paths(&self) -> HostPaths {
        let caller = &self.0.caller;
        self.toolbox().paths.for_caller(caller.project_root.lock().clone(), self.is_from_operator())
    }

    pub fn set_project_root(&self, root: PathBuf) {
        *self.0.caller.project_root.lock() = Some(root);
    }

    pub fn client(&self) -> &Client {
        &self.toolbox().client
    }

    pub fn store(&self) -> Store {
        self.client().store()
    }

    pub fn settings(&self) -> &Settings {
        &self.toolbox().settings
    }

    pub fn toolbox(&self) -> &Arc<Toolbox> {
        &self.0.caller.toolbox
    }

    pub fn caller(&self) -> &Arc<Caller> {
        &self.0.caller
    }

    pub fn jobs(&self) -> &Jobs {
        &self.0.caller.jobs
    }

    /// Whether it came from the command line, where the process ends with the call.
    pub fn is_from_operator(&self) -> bool {
        self.0.caller.role == Role::Operator
    }

    /// How many characters fit in the answer below a verdict line without being cut.
    pub fn room(&self) -> usize {
        if self.0.caller.role != Role::Agent { usize::MAX } else { self.settings().max_output - VERDICT_CHARS }
    }

    /// The effect that the policy admitted.
    pub fn effect(&self) -> Effect {
        self.0.admitted_as.get().map_or(Effect::Read, |intent| intent.effect)
    }

    /// The devices that the policy admitted, for a tool that acts on several.
    pub fn admitted_serials(&self) -> Vec<String> {
        self.0.admitted_as.get().map(|intent| intent.serials.clone()).unwrap_or_default()
    }

    /// Where a long call puts its news. `adb_job_output` reads them if it becomes a job.
    pub fn feed(&self) -> &Arc<Feed> {
        &self.0.feed
    }

    pub fn progress(&self, done: u64, total: Option<u64>) {
        self.0.front.progress(done, total);
    }

    /// Passes a program's lines to the feed, and counts them as progress.
    pub fn narrator(&self) -> impl FnMut(&str) + Send + 'static {
        let (feed, front, mut last) = (self.0.feed.clone(), self.0.front.clone(), std::time::Instant::now());
        move |line| {
            feed.push(crate::printable(&line.replace('\t', " ")));
            if last.elapsed().as_secs() > 0 {
                last = std::time::Instant::now();
                front.progress(feed.fill().total, None);
            }
        }
    }

    /// Passes a transfer's progress on.
    pub fn observer(&self) -> impl Fn(Progress) + Send + Sync + 'static {
        let front = self.0.front.clone();
        move |progress| front.progress(progress.done, Some(progress.total))
    }

    /// Runs another tool on the same device, through the checkpoint. The user is not asked again:
    /// a tool that needs approval must be among those that this call's [`Intent`] uses.
    pub fn invoke<'a>(&'a self, tool: &'a str, mut arguments: Map<String, Value>) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            if self.0.spec.takes_device && self.toolbox().find(tool)?.spec.takes_device {
                arguments.insert("device".into(), self.device().await?.serial().into());
            }
            let prepared = self.0.caller.prepare(tool, arguments, self.0.front.clone())?;
            let admission = policy::admit(&prepared, self.0.admitted_as.get()).await?;
            prepared.run(admission).await
        })
    }

    pub fn tool(&self) -> &'static str {
        self.0.spec.name
    }

    /// The target's serial, as far as it is known.
    pub fn serial(&self) -> Option<String> {
        self.0.device.get().map(Device::serial).or(self.named_device()).map(Into::into)
    }

    /// The target, if the call has chosen one.
    pub(super) fn chosen_device(&self) -> Option<&Device> {
        self.0.device.get()
    }

    pub(super) fn spec(&self) -> &Spec {
        &self.0.spec
    }

    pub(super) fn front(&self) -> &dyn Front {
        &*self.0.front
    }

    pub(super) fn admit_as(&self, intent: Intent) {
        self.0.admitted_as.set(intent).ok();
    }

    /// Chooses the device, if the tool has one.
    pub(super) async fn ensure_target(&self) -> Result<()> {
        if self.0.spec.needs_device { self.device().await.map(drop) } else { Ok(()) }
    }
}
