//! One client of the server, and the way of a call from its name to its answer.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    Answer, Call, Json, Question, Reply, Toolbox, arguments,
    catalog::Invocation,
    jobs::Jobs,
    policy::{self, Admission},
    results::{self, Handle},
    secrets,
};
use crate::{Device, Error, Result, TypeMap};

/// Clients drop a call after about a minute.
const BECOMES_A_JOB: Duration = Duration::from_secs(45);

/// The front end that one call came through.
pub(crate) trait Front: Send + Sync {
    /// Puts a question to the user.
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Answer>;

    fn progress(&self, _done: u64, _total: Option<u64>) {}
}

/// A front end with no user to ask.
struct Unattended;

impl Front for Unattended {
    fn ask<'a>(&'a self, _: &'a Question) -> BoxFuture<'a, Answer> {
        Box::pin(async { Answer::Unavailable })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Confined, and asked for approval. Long answers are cut, and long calls become jobs.
    Agent,
    /// The user of the command line, whose own paths and addresses are not confined.
    Operator,
    /// The panel or GraphQL, which can only read.
    Viewer,
}

/// One client, with its own selection, snapshots and jobs.
pub(crate) struct Caller {
    pub toolbox: Arc<Toolbox>,
    pub(super) role: Role,
    /// Keeps its stored results apart from those of other credentials.
    pub(super) namespace: String,
    pub(super) selection: Mutex<Option<String>>,
    pub(super) project_root: Mutex<Option<std::path::PathBuf>>,
    pub(super) jobs: Jobs,
    state: TypeMap,
}

/// A call whose arguments are sound.
pub(super) struct Prepared {
    pub call: Call,
    pub invocation: Box<dyn Invocation>,
    pub arguments: Map<String, Value>,
    handle: Option<Handle>,
    in_background: bool,
}

/// How a call ended, and on which device.
pub(crate) struct Outcome {
    pub result: Result<Reply>,
    pub serial: Option<String>,
}

impl Caller {
    /// A client that may be a model. `credential` is its token, if it has one.
    pub fn agent(toolbox: Arc<Toolbox>, credential: Option<&str>) -> Arc<Self> {
        let caller = Self::new(toolbox, Role::Agent, results::namespace(credential));
        // Listing removes the results that have expired since the last run.
        let results = caller.results();
        tokio::spawn(async move { results.list().await });
        caller
    }

    pub fn operator(toolbox: Arc<Toolbox>) -> Arc<Self> {
        Self::new(toolbox, Role::Operator, results::namespace(None))
    }

    /// Another client with the same credential.
    pub fn sibling(&self) -> Arc<Self> {
        Self::new(self.toolbox.clone(), self.role, self.namespace.clone())
    }

    /// A client with the same credential that can only read.
    pub fn viewer(&self) -> Arc<Self> {
        Self::new(self.toolbox.clone(), Role::Viewer, self.namespace.clone())
    }

    fn new(toolbox: Arc<Toolbox>, role: Role, namespace: String) -> Arc<Self> {
        let (jobs, (selection, project_root, state)) = (Jobs::new(&toolbox), Default::default());
        Arc::new(Self { toolbox, role, namespace, selection, project_root, jobs, state })
    }

    /// Ends its jobs, as when the client has gone.
    pub fn end_jobs(&self) {
        self.jobs.stop_all();
    }

    /// Makes a call that nobody could be asked about.
    pub async fn call_unattended(self: &Arc<Self>, name: &str, arguments: Value) -> Outcome {
        self.call(name, serde_json::from_value(arguments).unwrap_or_default(), Arc::new(Unattended)).await
    }

    /// Passes the checkpoint as the call would, and gives its device: for a stream that takes the place of a tool.
    pub async fn device_for(self: &Arc<Self>, name: &str, serial: Option<&str>) -> Result<Device> {
        let prepared = self.prepare(name, Map::from_iter([("device".into(), serial.into())]), Arc::new(Unattended))?;
        let mut audit = policy::admit(&prepared, None).await?.begin(&prepared.call);
        let device = prepared.call.device().await.cloned();
        audit.on(prepared.call.serial()).conclude(device.as_ref().and(Ok(&Reply::new("", ()))));
        device
    }

    /// The one `T` of this client.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.state.get()
    }

    /// Validates a call, passes it through the checkpoint, and runs it.
    pub async fn call(self: &Arc<Self>, name: &str, arguments: Map<String, Value>, front: Arc<dyn Front>) -> Outcome {
        let prepared = match self.prepare(name, arguments, front) {
            Ok(prepared) => prepared,
            Err(error) => return Outcome { result: Err(policy::refused(self, name, None, error)), serial: None },
        };
        let call = prepared.call.clone();
        let result = async { self.run(policy::admit(&prepared, None).await?, prepared).await }.await;
        let result = match result {
            _ if self.role != Role::Agent => result,
            Ok(reply) => Ok(results::within_limit(self, call.tool(), reply)),
            Err(error) => Err(self.toolbox.without_dead_end(error).shortened(self.toolbox.settings.max_output)),
        };
        Outcome { result, serial: call.serial() }
    }

    pub(super) fn prepare(
        self: &Arc<Self>,
        name: &str,
        arguments: Map<String, Value>,
        front: Arc<dyn Front>,
    ) -> Result<Prepared> {
        let entry = self.toolbox.find(name)?;
        let usage = |error: Error| error.with_hint(format!("{name} takes {}", entry.signature()));
        let mut arguments = arguments::conform(entry.schema(), arguments).map_err(usage)?;
        let mut take =
            |key| if entry.spec.is_foreign { Value::Null } else { arguments.shift_remove(key).unwrap_or_default() };
        let device = take("device").as_str().filter(|serial| !serial.is_empty()).map(String::from);
        // Unwrapped before the checkpoint, so that the policy sees only the tool that runs.
        if name == "adb_call" {
            let Json(mut inner) = Option::deserialize(take("arguments"))
                .map_err(|error| usage(Error::invalid(format!("arguments: {error}"))))?
                .unwrap_or_default();
            let tool = take("tool");
            let tool = self.toolbox.find(tool.as_str().unwrap_or_default())?.spec;
            if let Some(device) = device.filter(|_| tool.takes_device) {
                inner.entry("device").or_insert(device.into());
            }
            return match tool.name {
                "adb_call" => Err(Error::invalid("adb_call cannot call itself")),
                name => self.prepare(name, inner, front),
            };
        }
        let in_background = entry.spec.runs_in_background && take("run_in_background") == true;
        if in_background && self.role == Role::Agent {
            self.toolbox.ensure_jobs_are_readable()?;
        }
        let handle = Handle::parse(&take("result_handle"), &take("result_handle_ttl"))?;
        let invocation = entry.parse(arguments.clone()).map_err(usage)?;
        let call = Call::new(self.clone(), entry.spec, device, front);
        Ok(Prepared { call, invocation, arguments, handle, in_background })
    }

    async fn run(&self, admission: Admission, prepared: Prepared) -> Result<Reply> {
        let (call, in_background) = (prepared.call.clone(), prepared.in_background);
        let mut work = prepared.run(admission);
        if self.role != Role::Agent {
            return work.await;
        }
        if in_background {
            // A job that could never run is refused now.
            call.ensure_target().await?;
        } else if let Ok(result) = tokio::time::timeout(BECOMES_A_JOB, &mut work).await {
            return result;
        } else if self.toolbox.ensure_jobs_are_readable().is_err() {
            return work.await;
        }
        let id = self.jobs.adopt(&call, work, in_background)?;
        let text = format!("Running as {id}, with no result yet. Read it with adb_job_output {{\"jobId\":\"{id}\"}}.");
        Ok(Reply::new(text, json!({"kind": "background", "jobId": id})))
    }
}

impl Prepared {
    pub(super) fn run(self, admission: Admission) -> BoxFuture<'static, Result<Reply>> {
        let Self { call, invocation, handle, .. } = self;
        Box::pin(async move {
            let mut audit = admission.begin(&call);
            let result = super::unsupported::explain(&call, secrets::blank_out(invocation.run(&call).await)).await;
            audit.on(call.serial()).conclude(result.as_ref());
            match (result, handle) {
                (Ok(reply), Some(handle)) => Ok(results::store(&call, handle, reply).await),
                (result, _) => result,
            }
        })
    }
}
