//! QEMU on the phone: its machines, and the devices inside them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::qemu::{Name, kvm, on_device};
use crate::{
    Device,
    host::qemu::{
        self, MOST_MACHINES, Machine, Plan, Processor, Share,
        images::{Images, in_use},
    },
    tools::{prelude::*, toolsets::shell::Ran},
};

const POLL: Duration = Duration::from_millis(250);

type ByName = BTreeMap<Name, Arc<Machine>>;

/// The machines that run. While it is held, no other call starts one.
pub(super) struct Guests(OwnedMutexGuard<ByName>);

impl Guests {
    pub async fn of(call: &Call) -> Self {
        let mut machines = call.toolbox().state::<Mutex<ByName>>().lock_owned().await;
        let ended: Vec<_> = machines.extract_if(.., |_, machine| machine.process.has_ended()).collect();
        for (_, machine) in ended {
            disconnect(call, &machine).await;
        }
        Self(machines)
    }

    pub fn used(&self) -> Share {
        let shares = || self.0.values().map(|machine| machine.plan.share);
        Share { cpus: shares().map(|it| it.cpus).sum(), memory_mb: shares().map(|it| it.memory_mb).sum() }
    }

    pub fn uses(&self, image: &Path) -> bool {
        self.0.values().any(|machine| machine.plan.image == image)
    }

    pub fn describe(&self, call: &Call) -> Value {
        self.0.iter().map(|(name, machine)| describe(call, name, machine)).collect()
    }

    fn get(&self, name: &Name) -> Result<Arc<Machine>> {
        let missing = || Error::new(Code::NotFound, format!("no VM {name} runs")).with_hint("see adb_qemu_status");
        self.0.get(name).cloned().ok_or_else(missing)
    }
}

fn describe(call: &Call, name: &Name, machine: &Machine) -> Value {
    let mut value = json!(machine.plan);
    (value["name"], value["pid"], value["kvm"]) = (json!(name), machine.pid.into(), machine.has_kvm.into());
    value["uptimeSeconds"] = machine.process.age().as_secs().into();
    value["adb"] = match linked(call, machine).map(|device| device.current_session().is_some()) {
        Some(true) => "connected",
        Some(false) => "offline",
        None => "not connected",
    }
    .into();
    value
}

fn linked(call: &Call, machine: &Machine) -> Option<Device> {
    call.client().handed_out().into_iter().find(|device| device.serial() == machine.address().to_string())
}

/// Says whether the guest was connected.
async fn disconnect(call: &Call, machine: &Machine) -> bool {
    call.client().disconnect(Some(&machine.address().to_string())).await.is_ok()
}

/// On the phone: boot an aarch64 VM in QEMU. It ends with the server.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    name: Name,
    /// A name from adb_qemu_images, or a path
    image: String,
    #[schemars(range(min = 128, max = 65_536))]
    memory_mb: Option<u64>,
    #[schemars(range(min = 1, max = 64))]
    cpus: Option<usize>,
    /// On loopback, to the guest's 5555
    #[schemars(range(min = 1024, max = 65_535), extend("default" = 5556))]
    adb_port: u16,
    kernel: Option<String>,
    initrd: Option<String>,
    append: Option<String>,
    #[serde(default)]
    display: Display,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Display {
    #[default]
    None,
    Vnc,
}

fn regular(path: PathBuf) -> Result<PathBuf> {
    match path.metadata().map_err(|error| Error::local(&path, error))?.is_file() {
        true => Ok(path),
        false => Err(Error::new(Code::PathNotAllowed, format!("{} is not a regular file", path.display()))),
    }
}

impl Start {
    fn plan(self, call: &Call, guests: &Guests, processor: &Processor) -> Result<Plan> {
        let image = Images::of(&call.store())?.find(&self.image)?.map_or(self.image.into(), |image| image.path);
        let image = regular(call.paths().writable(image)?)?;
        let file = |path: Option<String>| path.map(|path| regular(call.paths().readable(path)?)).transpose();
        let (kernel, initrd) = (file(self.kernel)?, file(self.initrd)?);
        if kernel.is_none() && (initrd.is_some() || self.append.is_some()) {
            return Err(Error::invalid("`initrd` and `append` need `kernel`"));
        } else if guests.0.contains_key(&self.name) {
            return Err(Error::invalid(format!("a VM {} runs already", self.name)));
        } else if guests.uses(&image) {
            return Err(in_use(&image));
        } else if guests.0.len() == MOST_MACHINES {
            return Err(
                Error::new(Code::LimitReached, format!("{MOST_MACHINES} VMs run already")).with_hint("stop one")
            );
        }
        let share = Share::budget(processor).without(guests.used()).grant(self.cpus, self.memory_mb)?;
        let vnc_port = (self.display == Display::Vnc).then(qemu::free_vnc_port).transpose()?;
        let console = call.store().folder("reports")?.join(format!("qemu-{}.log", self.name));
        Ok(Plan { image, share, adb_port: self.adb_port, vnc_port, console, kernel, initrd, append: self.append })
    }
}

impl Tool for Start {
    const SPEC: Spec = Spec::new("adb_qemu_start", Effect::HostExec).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        Ok(on_device(call, Self::SPEC.effect)?.noting("Every app on the phone can reach the VM's ports."))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (name, asked, processor) = (self.name.clone(), (self.cpus, self.memory_mb), Processor::read());
        let mut guests = Guests::of(call).await;
        let plan = self.plan(call, &guests, &processor)?;
        let is_trimmed = asked.0 > Some(plan.share.cpus) || asked.1 > Some(plan.share.memory_mb);
        let machine = Arc::new(Machine::start(plan, kvm(call).await?, &processor).await?);
        guests.0.insert(name.clone(), machine.clone());
        drop(guests);
        let at_exit = machine.clone();
        call.toolbox().at_exit(format!("vm {name}"), async move { drop(at_exit.stop(false).await) });
        if call.is_from_operator() {
            let ended = machine.process.ended().await.checked(Code::CommandFailed)?;
            return Ok(Reply::new(format!("{name} has shut down"), json!({"seconds": ended.duration.as_secs()})));
        }
        let trimmed = if is_trimmed { ", with less than was asked for" } else { "" };
        Ok(Reply::facts(
            format!("{name} is running{trimmed}. Once it has booted, use adb_qemu_connect"),
            describe(call, &name, &machine),
        ))
    }
}

/// On the phone: stop a VM. Without a name, lists them.
#[derive(Deserialize, JsonSchema)]
pub struct Stop {
    name: Option<Name>,
    /// Kill it
    #[serde(default)]
    force: bool,
}

impl Tool for Stop {
    const SPEC: Spec = Spec::new("adb_qemu_stop", Effect::Destructive).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        on_device(call, if self.name.is_some() { Self::SPEC.effect } else { Effect::Read })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let Some(name) = self.name else {
            return Ok(Reply::facts(
                "Stopped none: give `name`",
                json!({"vms": Guests::of(call).await.describe(call)}),
            ));
        };
        let machine = Guests::of(call).await.get(&name)?;
        disconnect(call, &machine).await;
        machine.stop(self.force).await?;
        Ok(Reply::new(format!("Stopped {name}"), json!({"stopped": name})))
    }
}

/// On the phone: connect to a VM's adbd. It is then a device like any other.
#[derive(Deserialize, JsonSchema)]
pub struct Connect {
    name: Name,
    /// ms
    #[schemars(range(min = 3000, max = 30_000), extend("default" = 10_000))]
    timeout: u64,
}

impl Tool for Connect {
    const SPEC: Spec = Spec::new("adb_qemu_connect", Effect::Write).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        on_device(call, Self::SPEC.effect)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let machine = Guests::of(call).await.get(&self.name)?;
        // QEMU accepts connections long before the guest's adbd does.
        let connect = async {
            loop {
                match call.client().attach(&machine.address()).await {
                    Err(error) if error.code() != Code::DeviceUnauthorized => tokio::time::sleep(POLL).await,
                    attached => return attached,
                }
            }
        };
        let Ok(device) = tokio::time::timeout(Duration::from_millis(self.timeout), connect).await else {
            disconnect(call, &machine).await;
            return Err(Error::new(Code::ConnectFailed, format!("no adbd answers on port 5555 of {}", self.name))
                .with_hint(format!("it may still be booting. Its console is in {}", machine.plan.console.display())));
        };
        let serial = device?.serial().to_owned();
        Ok(Reply::new(format!("{} is the device {serial}", self.name), json!({"serial": serial})))
    }
}

/// On the phone: drop the connection to a VM, which keeps running.
#[derive(Deserialize, JsonSchema)]
pub struct Disconnect {
    name: Name,
}

impl Tool for Disconnect {
    const SPEC: Spec = Spec::new("adb_qemu_disconnect", Effect::Write).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        on_device(call, Self::SPEC.effect)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let machine = Guests::of(call).await.get(&self.name)?;
        let was_connected = disconnect(call, &machine).await;
        let text = format!("{} {}", self.name, if was_connected { "is disconnected" } else { "was not connected" });
        Ok(Reply::new(text, json!({"disconnected": was_connected})))
    }
}

/// On the phone: run a shell command in a connected VM.
#[derive(Deserialize, JsonSchema)]
pub struct GuestShell {
    name: Name,
    command: String,
    /// ms
    #[schemars(range(min = 1000, max = 60_000), extend("default" = 15_000))]
    timeout: u64,
}

impl GuestShell {
    async fn guest(&self, call: &Call) -> Result<Device> {
        linked(call, &*Guests::of(call).await.get(&self.name)?).ok_or_else(|| {
            Error::new(Code::DeviceOffline, format!("{} is not connected", self.name)).with_hint("use adb_qemu_connect")
        })
    }
}

impl Tool for GuestShell {
    const SPEC: Spec = Spec::new("adb_qemu_guest_shell", Effect::Destructive).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let intent = on_device(call, Self::SPEC.effect)?.running(&self.command);
        Ok(Intent { serials: vec![self.guest(call).await?.serial().into()], ..intent })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        Ran::on(&self.guest(call).await?, &self.command, Some(self.timeout)).await.map(Reply::of)
    }
}
