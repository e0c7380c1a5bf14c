//! Finding the modem's AT port, and talking on it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::Serialize;

use super::{AtCommand, AtReply, Cellular, Family, at, mask_numbers};
use crate::{Code, Command, Device, Error, Result, Unread, android::Actor};

const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(3);
const PROBE_PATIENCE: Duration = Duration::from_secs(5);
const PROBES: [(&str, &str); 12] = [
    ("identity", "ATI"),
    ("model", "AT+CGMM"),
    ("revision", "AT+CGMR"),
    ("signal", "AT+CSQ"),
    ("registration", "AT+CREG?"),
    ("lteRegistration", "AT+CEREG?"),
    ("nrRegistration", "AT+C5GREG?"),
    ("operator", "AT+COPS?"),
    ("sim", "AT+CPIN?"),
    ("functionality", "AT+CFUN?"),
    ("smsIndications", "AT+CNMI?"),
    ("imei", "AT+CGSN"),
];

/// The way to a device's modem. Talking to it needs root. See [`Cellular::modem`].
#[derive(Debug, Clone)]
pub struct Modem<'a> {
    pub(super) device: &'a Device,
    added: Vec<String>,
    preferred: Vec<String>,
}

/// An AT port, which nothing else in this process uses until this is dropped.
#[derive(Debug)]
pub struct Port {
    path: String,
    root: Actor,
    _turn: tokio::sync::OwnedMutexGuard<()>,
}

/// What a search for the AT port found.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detection {
    /// The first that answered `OK`.
    pub port: Option<String>,
    /// The modem's family.
    pub family: Family,
    /// The family's nodes, and the added ones, that are character devices.
    pub present: Vec<String>,
    /// Nodes of other families, which were not written to.
    pub other_nodes: Vec<String>,
    /// Why each port that was tried did not do.
    pub errors: Unread,
}

/// Whether a Shannon modem can be talked to.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Preflight {
    /// The first prerequisite that is missing: `chipset`, `root`, `port` or `handshake`.
    pub missing: Option<&'static str>,
    pub family: Family,
    /// `None` if an earlier prerequisite is missing, as are the rest.
    pub root: Option<bool>,
    pub ports: Option<Vec<String>>,
    pub port: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<AtReply>,
    pub errors: Unread,
}

/// What is kept for as long as a link lasts.
#[derive(Default)]
struct Ports {
    answering: Mutex<Option<String>>,
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl<'a> Cellular<'a> {
    /// The modem, on the ports of [`Family::nodes`].
    pub fn modem(&self) -> Modem<'a> {
        Modem { device: self.device, added: Vec::new(), preferred: Vec::new() }
    }
}

impl Modem<'_> {
    /// Permits more ports.
    pub fn adding(self, added: Vec<String>) -> Self {
        Self { added, ..self }
    }

    /// Tries these first. It permits nothing.
    pub fn preferring(self, preferred: Vec<String>) -> Self {
        Self { preferred, ..self }
    }

    /// The permitted nodes, of any family, that are character devices.
    pub async fn nodes(&self) -> Result<Vec<String>> {
        let table = Family::all_nodes();
        let each =
            Command::script("for p in").args(&table).args(self.added.iter().filter(|it| !table.contains(it.as_str())));
        let list = each.syntax(r#"; do [ -c "$p" ] && echo "$p"; done; true"#);
        Ok(self.device.as_root().await?.query(list).await?.lines().map(Into::into).collect())
    }

    /// The port that has answered on this link.
    pub async fn remembered(&self) -> Result<Option<String>> {
        Ok(self.device.session().await?.state::<Ports>().answering.lock().clone())
    }

    /// Sends `AT` to each node of the modem's family until one answers, and remembers that one.
    pub async fn detect(&self) -> Result<Detection> {
        self.search(None, HANDSHAKE_PATIENCE).await
    }

    /// Waits for its turn on the named port, or on the one that is remembered or detected.
    pub async fn open(&self, named: Option<&str>) -> Result<Port> {
        if let Some(path) = named.map(Into::into).or(self.remembered().await?) {
            return self.take(&path).await;
        }
        let detection = self.detect().await?;
        self.take(detection.answering()?).await
    }

    /// Checks chipset, root, ports and a handshake, in that order. It sends only `AT`, and `ATI` if asked to.
    pub async fn shannon_preflight(&self, named: Option<&str>, limit: Duration, identify: bool) -> Result<Preflight> {
        named.map_or(Ok(()), |path| self.permit(path))?;
        let (family, errors) = (Family::of(&*self.device.boot_properties().await?), Unread::default());
        let mut found =
            Preflight { missing: None, family, root: None, ports: None, port: None, identity: None, errors };
        if family != Family::Shannon {
            return Ok(Preflight { missing: Some("chipset"), ..found });
        }
        let detection = match self.search(named, limit).await {
            Err(error) if error.code() == Code::RootRequired => {
                return Ok(Preflight { missing: Some("root"), root: Some(false), ..found });
            }
            detection => detection?,
        };
        found.errors = detection.errors;
        match &detection.port {
            None => found.missing = Some(if found.errors.is_empty() { "port" } else { "handshake" }),
            Some(path) if identify => {
                let reply = self.take(path).await?.send(&AtCommand::known("ATI"), limit).await;
                let masked =
                    |it: AtReply| AtReply { lines: it.lines.iter().map(|line| mask_numbers(line)).collect(), ..it };
                found.identity = found.errors.note("identity", reply.map(masked));
            }
            Some(_) => {}
        }
        Ok(Preflight { root: Some(true), ports: Some(detection.present), port: detection.port, ..found })
    }

    /// `PATH_NOT_ALLOWED` unless the path is a known or added AT port.
    pub fn permit(&self, path: &str) -> Result<()> {
        Family::permit(path, &self.added)
    }

    async fn search(&self, only: Option<&str>, limit: Duration) -> Result<Detection> {
        let (nodes, properties) = tokio::try_join!(self.nodes(), self.device.boot_properties())?;
        let family = Family::of(&properties);
        let order: Vec<_> = self.added.iter().map(String::as_str).chain(family.nodes().iter().copied()).collect();
        let (mut present, other_nodes): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|node| order.contains(&node.as_str()) || only == Some(node.as_str()));
        present.sort_by_key(|node| {
            (
                self.preferred.iter().position(|it| it == node).unwrap_or(usize::MAX),
                order.iter().position(|it| it == node),
            )
        });
        let (mut port, mut errors) = (None, Unread::default());
        for path in present.iter().filter(|path| only.is_none_or(|only| only == *path)) {
            let greeting = self.take(path).await?.ask("AT", limit).await;
            if errors.note(path, greeting).is_some() {
                port = Some(path.clone());
                break;
            }
        }
        if only.is_none() {
            self.device.session().await?.state::<Ports>().answering.lock().clone_from(&port);
        }
        Ok(Detection { port, family, present, other_nodes, errors })
    }

    async fn take(&self, path: &str) -> Result<Port> {
        self.permit(path)?;
        let (root, ports) = (self.device.as_root().await?, self.device.session().await?.state::<Ports>());
        let turn = ports.turns.lock().entry(path.into()).or_default().clone();
        Ok(Port { path: path.into(), root, _turn: turn.lock_owned().await })
    }
}

impl Family {
    /// `PATH_NOT_ALLOWED` unless the path is a node of some family, or among the `added`.
    pub(crate) fn permit(path: &str, added: &[String]) -> Result<()> {
        if Self::all_nodes().contains(path) || added.iter().any(|it| it == path) {
            return Ok(());
        }
        Err(Error::new(Code::PathNotAllowed, format!("{path:?} is not a known AT port"))
            .with_hint("adb_at_detect lists them, and the operator can add one with --modem-ports"))
    }
}

impl Detection {
    /// The port that answered, or why there is none.
    pub fn answering(&self) -> Result<&str> {
        self.port.as_deref().ok_or_else(|| match self.present.is_empty() {
            true => Error::new(Code::Unsupported, "the device has no AT port of its modem's family"),
            false => {
                let reasons: Vec<_> = self.errors.0.values().map(String::as_str).collect();
                let is_silence = reasons.iter().all(|reason| reason.starts_with("TIMEOUT"));
                let code = if is_silence { Code::Timeout } else { Code::CommandFailed };
                Error::new(code, format!("no port answered AT with OK ({})", reasons.join("; ")))
            }
        })
    }
}

impl Port {
    /// Its path on the device.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Sends any command, so check [`AtCommand::is_query`] first. An error code is a reply, and silence is `TIMEOUT`.
    pub async fn send(&mut self, command: &AtCommand, limit: Duration) -> Result<AtReply> {
        at::exchange(&self.root, &self.path, command, limit).await
    }

    /// The labelled answers to the standard queries. After silence the rest are not sent.
    pub async fn probe(&mut self, with_imei: bool) -> Result<(Vec<(&'static str, String)>, Unread)> {
        self.ask("AT", HANDSHAKE_PATIENCE).await?;
        let (answers, errors) = self.ask_each(&PROBES[..PROBES.len() - usize::from(!with_imei)], PROBE_PATIENCE).await;
        // Some modems put the IMEI in their answer to ATI.
        let masked = |(label, text): (_, String)| (label, if with_imei { text } else { mask_numbers(&text) });
        Ok((answers.into_iter().map(masked).collect(), errors))
    }

    /// A late reply would be taken for the next command's, so silence ends the series.
    pub(super) async fn ask_each(
        &mut self,
        queries: &[(&'static str, &'static str)],
        limit: Duration,
    ) -> (Vec<(&'static str, String)>, Unread) {
        let (mut answers, mut errors, mut is_silent) = (Vec::new(), Unread::default(), false);
        for (label, query) in queries {
            let answer = match is_silent {
                true => Err(Error::new(Code::Timeout, "not sent, since the modem had fallen silent")),
                false => self.ask(query, limit).await,
            };
            is_silent = answer.as_ref().is_err_and(Error::is_outage);
            answers.extend(errors.note(label, answer).map(|answer| (*label, answer)));
        }
        (answers, errors)
    }

    /// The lines of a query that ends in `OK`.
    pub(super) async fn ask(&mut self, query: &'static str, limit: Duration) -> Result<String> {
        match self.send(&AtCommand::known(query), limit).await? {
            reply if reply.is_ok() => Ok(reply.lines.join(" | ")),
            reply => Err(Error::new(Code::CommandFailed, format!("{} answered {}", self.path, reply.result))),
        }
    }
}
