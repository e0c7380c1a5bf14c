//! QEMU on the phone: what it has to work with.

use serde_json::Value;

use super::guests::Guests;
use crate::{
    Transport, Unread,
    android::names::checked_name,
    host::qemu::{
        self, Kvm, Processor, Share,
        images::{Format, Images, in_use},
    },
    tools::prelude::*,
    transport::LOCAL_SERIAL,
};

checked_name!(
    /// The name of a VM or an image.
    Name,
    "a name of at most 64 letters, digits, - and _",
    |text| (1..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
);

/// Every QEMU tool's intent begins here, so that nobody is asked to approve what cannot run.
pub(super) fn on_device(call: &Call, effect: Effect) -> Result<Intent> {
    match call.client().transport() {
        Transport::Local => Ok(Intent::new(effect)),
        _ => Err(Error::lacking(
            "on-device mode",
            "the QEMU tools work only when adbwire runs on the phone, as in Termux",
        )
        .with_hint("on a computer, use adb_emulator_start")),
    }
}

pub(super) async fn kvm(call: &Call) -> Result<Kvm> {
    Ok(Kvm::probe(&call.client().device(LOCAL_SERIAL).await?).await)
}

pub(super) async fn availability(call: &Call) -> Result<Value> {
    let (kvm, system, img) = tokio::join!(kvm(call), qemu::version(qemu::SYSTEM), qemu::version(qemu::IMG));
    let mut errors = Unread::default();
    let (system, img) = (errors.note("qemu", system), errors.note("qemuImg", img));
    Ok(json!({"kvm": kvm?.describe(), "qemu": system, "qemuImg": img, "errors": errors}))
}

fn verdict(availability: &Value) -> &'static str {
    match availability["qemu"].is_null() || availability["qemuImg"].is_null() {
        true => "QEMU is missing: adb_qemu_setup with install=true gets it",
        false => "QEMU is ready",
    }
}

/// On the phone: check KVM, QEMU and the resources for VMs, and optionally install QEMU.
#[derive(Deserialize, JsonSchema)]
pub struct Setup {
    #[serde(default)]
    install: bool,
}

impl Tool for Setup {
    const SPEC: Spec = Spec::new("adb_qemu_setup", Effect::HostExec).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        on_device(call, Self::SPEC.effect)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        if self.install {
            qemu::install(call.narrator()).await?;
            let verified = tokio::try_join!(qemu::version(qemu::SYSTEM), qemu::version(qemu::IMG));
            verified.map_err(|error| Error::new(Code::VerifyFailed, error.message()).context("pkg exited 0"))?;
        }
        let (mut value, processor) = (availability(call).await?, Processor::read());
        value["imageFolder"] = json!(Images::of(&call.store())?.folder);
        (value["budget"], value["processor"]) = (json!(Share::budget(&processor)), json!(processor));
        Ok(Reply::facts(verdict(&value), value))
    }
}

/// On the phone: QEMU's state, the budget, the images and the VMs.
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

impl Tool for Status {
    const SPEC: Spec = Spec::new("adb_qemu_status", Effect::Read).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        on_device(call, Self::SPEC.effect)
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut value = availability(call).await?;
        let guests = Guests::of(call).await;
        (value["used"], value["free"]) =
            (json!(guests.used()), json!(Share::budget(&Processor::read()).without(guests.used())));
        (value["images"], value["vms"]) = (json!(Images::of(&call.store())?.list()?), guests.describe(call));
        Ok(Reply::facts(verdict(&value), value))
    }
}

/// On the phone: list, create or delete VM disk images.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImageFiles {
    action: Action,
    name: Option<Name>,
    #[schemars(range(min = 64, max = 65_536), extend("default" = 8192))]
    size_mb: u32,
    #[serde(default)]
    format: Format,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Create,
    Delete,
}

impl Tool for ImageFiles {
    const SPEC: Spec = Spec::new("adb_qemu_images", Effect::Destructive).or_just(Effect::Read).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        on_device(call, [Effect::Read, Effect::HostExec, Effect::Destructive][self.action as usize])
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let images = Images::of(&call.store())?;
        match (self.action, self.name) {
            (Action::List, _) => {
                let list = images.list()?;
                Ok(Reply::facts(crate::counted(list.len(), "image"), json!({"images": list})))
            }
            (_, None) => Err(Error::invalid("create and delete need `name`")),
            (Action::Create, Some(name)) => {
                let (path, made) = images.create(&name, self.format, self.size_mb).await?;
                let text = format!("Created {}, {} MB", path.display(), made.virtual_bytes >> 20);
                Ok(Reply::new(text, json!({"path": path, "format": made.format, "sizeMb": made.virtual_bytes >> 20})))
            }
            (Action::Delete, Some(name)) => {
                let image = images
                    .find(&name)?
                    .ok_or_else(|| Error::new(Code::NotFound, format!("there is no image {name}")))?;
                let guests = Guests::of(call).await;
                if guests.uses(&image.path) {
                    return Err(in_use(&image.path));
                }
                images.delete(&image).await?;
                Ok(Reply::new(format!("Deleted {}", image.path.display()), json!({"deleted": image.path})))
            }
        }
    }
}
