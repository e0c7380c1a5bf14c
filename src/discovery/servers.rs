//! A client's dealings with the ADB server: asking it, starting ours, and being it.

use std::{
    process::Stdio,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use adb_proto::smart_socket::{Listed, Request, Target};

use super::{
    Client, Transport,
    router::{Place, Ways},
};
use crate::{Code, Error, HostSocket, Result, files, transport::server::Server};

const START_PATIENCE: Duration = Duration::from_secs(20);

impl Ways {
    pub(super) fn asks_server(&self) -> bool {
        let wanted = match self.settings.transport {
            Transport::Auto => self.settings.discovery,
            transport => transport == Transport::Server,
        };
        wanted && !self.serving.load(Ordering::Relaxed)
    }

    /// The server's devices, or `None` if there is no server and none is required.
    pub(super) async fn server_devices(&self) -> Result<Option<Vec<Listed>>> {
        if !self.asks_server() {
            return Ok(None);
        }
        match self.server.devices().await {
            Err(error) if self.settings.transport == Transport::Auto => {
                if error.code() != Code::ConnectFailed || !self.server.is_local() {
                    tracing::warn!("going on without the ADB server at {}: {}", self.server.0, error.message());
                }
                Ok(None)
            }
            listed => listed.map(Some),
        }
    }

    /// Starts a server to hold USB devices if the settings ask for one, and says whether there is one to ask.
    pub(super) async fn start_server_for_usb(&self) -> bool {
        self.settings.server_program.is_some()
            && self.asks_server()
            && self.server.is_local()
            && self.start_server().await.inspect_err(|error| tracing::warn!("{}", error.message())).is_ok()
    }

    async fn start_server(&self) -> Result<bool> {
        let version = async || self.server.query(&Target::Any, &Request::Version).await;
        let program = match (version().await, &self.settings.server_program) {
            (Err(error), Some(program)) if error.code() == Code::ConnectFailed && self.server.is_local() => program,
            (answer, _) => return answer.map(|_| false),
        };
        let folder = &self.remembered.folder;
        let log_path = folder.join("server.log");
        let log = files::create_private_folder(folder).and_then(|()| std::fs::File::create(&log_path));
        let log = log.map_err(|error| Error::local(&log_path, error))?;
        let mut command = tokio::process::Command::new(program);
        command.arg("server").arg("--data-dir").arg(folder);
        command.args((!self.settings.discovery).then_some("--no-discovery"));
        command.env("ADB_SERVER_SOCKET", self.server.0.to_string());
        // The server is for every device and every later command.
        for name in ["ANDROID_SERIAL", "ADBWIRE_DEVICE", "ADBWIRE_TRANSPORT"] {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        // Out of reach of the Ctrl-C that ends this command.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(0x0000_0008 | 0x0000_0200); // DETACHED_PROCESS, CREATE_NEW_PROCESS_GROUP
        let mut child = command.spawn().map_err(|error| Error::local(program, error))?;
        let began = Instant::now();
        loop {
            // Looked at first: ours exits if another command's server won the port, and that one will do.
            let has_exited = !matches!(child.try_wait(), Ok(None));
            match version().await {
                Ok(_) => return Ok(true),
                Err(error) if has_exited || began.elapsed() > START_PATIENCE => {
                    return Err(error
                        .context("the server did not start")
                        .with_hint(format!("see {}", log_path.display())));
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        }
    }
}

impl Client {
    /// Where the ADB server is, or would be.
    pub fn server_socket(&self) -> &HostSocket {
        &self.ways.server.0
    }

    /// Whether devices are reached through an ADB server.
    pub fn transport(&self) -> Transport {
        self.ways.settings.transport
    }

    /// Refuses something that makes no sense, or is not safe, on the device itself.
    pub(crate) fn ensure_not_on_device(&self, what: &str) -> Result<()> {
        match self.transport() {
            Transport::Local => Err(Error::lacking(what, format!("there is no {what} in on-device mode"))),
            _ => Ok(()),
        }
    }

    /// Starts the [`server_program`](super::ClientBuilder::server_program) unless a server runs, and says if it did.
    pub async fn start_server(&self) -> Result<bool> {
        self.ensure_not_on_device("ADB server")?;
        self.ways.start_server().await
    }

    /// Asks the running server, whoever's it is, to stop, and says whether there was one.
    pub async fn kill_server(&self) -> Result<bool> {
        let kill = async {
            match self.ways.server.request(&Target::Any, &Request::Kill).await {
                Err(error) if error.code() == Code::ConnectFailed => Ok(false),
                // It closes the connection once its port and its devices are free.
                reply => Ok((reply?.reader.read_all(4096).await, true).1),
            }
        };
        let patience = self.ways.settings.timeout;
        crate::within(patience, "stopping the server", kill).await
    }

    /// The server, unless the settings say to ask none.
    pub(crate) fn server(&self) -> Option<&Server> {
        self.ways.asks_server().then_some(&self.ways.server)
    }

    /// Says that we are the server, so that we do not ask ourselves for devices.
    pub(crate) fn set_serving(&self, serving: bool) {
        self.ways.serving.store(serving, Ordering::Relaxed);
    }

    /// Returns once a USB interface has been claimed since the last call.
    pub(crate) async fn usb_claimed(&self) {
        self.ways.usb_claimed.notified().await;
    }

    /// The devices whose USB interface we hold.
    pub(crate) fn held_on_usb(&self) -> Vec<crate::Device> {
        let is_held = |it: &&super::client::Entry| matches!(it.router.place, Place::Elsewhere) && it.device.is_held();
        self.entries.lock().values().filter(is_held).map(|entry| entry.device.clone()).collect()
    }
}
