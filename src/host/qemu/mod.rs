//! QEMU virtual machines on the phone itself, with their ports on loopback only.

pub(crate) mod images;
mod resources;

use std::{
    net::TcpListener,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Serialize;
use tokio::time::timeout;

pub(crate) use self::resources::{Kvm, MOST_MACHINES, Processor, Share};
use super::{Program, Running};
use crate::{Address, Code, Command, Error, Result, android::Actor, command};

pub(crate) const SYSTEM: &str = "qemu-system-aarch64";
pub(crate) const IMG: &str = "qemu-img";
const PACKAGES: [&str; 2] = ["qemu-system-aarch64-headless", "qemu-utils"];
const INSTALL_PATIENCE: Duration = Duration::from_secs(900);
const START_PATIENCE: Duration = Duration::from_secs(30);
const EXIT_PATIENCE: Duration = Duration::from_secs(15);
/// QEMU answers this only once the machine is built and its ports are bound.
const QUESTION: &str = "{\"execute\": \"qmp_capabilities\"}\n{\"execute\": \"query-status\"}\n";
const FIRST_VNC_PORT: u16 = 5900;
/// UEFI, under the prefix that QEMU is installed in: its own name, and Debian's.
const FIRMWARE: [&str; 2] = ["share/qemu/edk2-aarch64-code.fd", "share/qemu-efi-aarch64/QEMU_EFI.fd"];

fn program(name: &str) -> Result<Program> {
    Program::find(
        name,
        "run adb_qemu_setup with install=true, or `pkg install qemu-system-aarch64-headless qemu-utils`",
    )
}

/// The version of [`SYSTEM`] or [`IMG`].
pub(crate) async fn version(name: &str) -> Result<String> {
    let said = program(name)?.arg("--version").query().await?;
    let version = said.split_whitespace().skip_while(|word| *word != "version").nth(1).map(crate::printable);
    version.ok_or_else(|| Error::new(Code::CommandFailed, format!("{name} does not say its version")))
}

/// Installs both programs with Termux's package manager.
pub(crate) async fn install(observer: impl FnMut(&str) + Send + 'static) -> Result<()> {
    let pkg = Program::find("pkg", "it is Termux's package manager. Elsewhere, install QEMU yourself")?;
    let pkg = pkg.args(["install", "-y"]).args(PACKAGES).env("DEBIAN_FRONTEND", "noninteractive");
    pkg.on_line(observer).run(INSTALL_PATIENCE).await?.checked(Code::CommandFailed).map(drop)
}

/// What a machine is made of.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Plan {
    pub image: PathBuf,
    #[serde(flatten)]
    pub share: Share,
    pub adb_port: u16,
    pub vnc_port: Option<u16>,
    /// The file that its serial console goes to.
    pub console: PathBuf,
    #[serde(skip)]
    pub kernel: Option<PathBuf>,
    #[serde(skip)]
    pub initrd: Option<PathBuf>,
    #[serde(skip)]
    pub append: Option<String>,
}

/// A machine that has been started.
pub(crate) struct Machine {
    pub plan: Plan,
    /// QEMU's own, which is not that of the `su` above it.
    pub pid: u32,
    pub has_kvm: bool,
    pub process: Running,
    root: Option<Actor>,
}

pub(crate) fn free_vnc_port() -> Result<u16> {
    let port = (FIRST_VNC_PORT..FIRST_VNC_PORT + 100).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
    port.ok_or_else(|| Error::new(Code::LimitReached, "every VNC port is taken"))
}

impl Machine {
    pub async fn start(plan: Plan, kvm: Kvm, processor: &Processor) -> Result<Self> {
        let qemu = program(SYSTEM)?;
        let format = images::inspect(&plan.image).await?.format;
        // Made here so that it is ours even if root runs QEMU.
        crate::files::write(&plan.console, b"")?;
        let mut line = plan.command(qemu.path(), &format, kvm.is_usable())?;
        // A KVM guest cannot move between kinds of core.
        line = match processor.pinning_mask().filter(|_| kvm.is_usable()) {
            Some(mask) => Command::script("echo pid $$; exec taskset").arg(mask).with("env", line),
            None => Command::script("echo pid $$;").with("exec", line),
        };
        let (has_kvm, root) = (kvm.is_usable(), kvm.root());
        if let Some(root) = &root {
            line = root.shell_command(line.text()?);
        }
        let shell = Program::find("sh", "put a shell on PATH")?.arg("-c");
        let process = shell.arg(line.to_string()).called(SYSTEM).input(QUESTION).start()?;
        let stdout = process.survives(timeout(START_PATIENCE, process.prints(&["\"running\""]))).await?;
        let stdout = stdout.map_err(|_| process.too_slow(START_PATIENCE))?;
        let pid = stdout.lines().find_map(|line| line.strip_prefix("pid ")?.trim().parse().ok());
        Ok(Self { plan, pid: pid.unwrap_or(process.pid()), has_kvm, process, root })
    }

    /// Where the guest's adbd is reached.
    pub fn address(&self) -> Address {
        Address { host: "127.0.0.1".into(), port: self.plan.adb_port }
    }

    /// Asks QEMU to exit, or with `force` kills it, and waits until it has gone.
    pub async fn stop(&self, force: bool) -> Result<()> {
        match &self.root {
            _ if self.process.has_ended() => {}
            Some(root) => drop(root.run(command!("kill", if force { "-KILL" } else { "-TERM" }, self.pid)).await?),
            None if force => self.process.kill(),
            None => self.process.ask_to_end(),
        }
        timeout(EXIT_PATIENCE, self.process.ended()).await.map(drop).map_err(|_| {
            Error::timeout("stopping QEMU", EXIT_PATIENCE).with_hint("force=true kills it, which may damage its image")
        })
    }
}

impl Plan {
    fn command(&self, qemu: &Path, format: &str, has_kvm: bool) -> Result<Command> {
        // In a list of options, a comma is written twice.
        let listed = |options: &str, path: &Path| format!("{options}{}", path.to_string_lossy().replace(',', ",,"));
        let mut line = command!(qemu.display(), "-nodefaults", "-qmp", "stdio", "-display", "none");
        line = line.args(match has_kvm {
            true => ["-machine", "virt,gic-version=host", "-accel", "kvm", "-cpu", "host"],
            false => ["-machine", "virt", "-accel", "tcg", "-cpu", "max"],
        });
        line = line.arg("-m").arg(self.share.memory_mb).arg("-smp").arg(self.share.cpus);
        line = line.arg("-drive").arg(listed(&format!("if=virtio,format={format},file="), &self.image));
        line = line.arg("-netdev").arg(format!("user,id=net,hostfwd=tcp:127.0.0.1:{}-:5555", self.adb_port));
        line = line.args(["-device", "virtio-net-pci,netdev=net,romfile=", "-serial", "chardev:console"]);
        line = line.arg("-chardev").arg(listed("file,id=console,path=", &self.console));
        if let Some(port) = self.vnc_port {
            line = line.args(["-vnc", &format!("127.0.0.1:{}", port - FIRST_VNC_PORT), "-device", "virtio-gpu-pci"]);
            line = line.args(["-device", "virtio-keyboard-pci", "-device", "virtio-tablet-pci"]);
        }
        let Some(kernel) = &self.kernel else { return Ok(line.arg("-bios").arg(firmware(qemu)?.display())) };
        line = line.arg("-kernel").arg(kernel.display());
        line = self.initrd.iter().fold(line, |line, initrd| line.arg("-initrd").arg(initrd.display()));
        Ok(self.append.iter().fold(line, |line, append| line.arg("-append").arg(append)))
    }
}

/// The `virt` machine has no firmware of its own, and without any it would run and never boot.
fn firmware(qemu: &Path) -> Result<PathBuf> {
    let prefix = qemu.ancestors().nth(2).unwrap_or(qemu);
    FIRMWARE.iter().map(|file| prefix.join(file)).find(|file| file.is_file()).ok_or_else(|| {
        Error::new(Code::NotConfigured, "there is no `kernel`, and no UEFI firmware to boot the image with")
            .with_hint(format!("give `kernel`, or install {}", prefix.join(FIRMWARE[0]).display()))
    })
}
