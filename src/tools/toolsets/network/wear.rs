//! A phone and a watch that are to talk.

use futures_util::future::try_join_all;

use crate::{Device, android::PackageName, tools::prelude::*};

/// Check what Wear OS's data layer needs on a phone and a watch. It does not prove that messages get through.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preflight {
    phone_package: Option<PackageName>,
    wear_package: Option<PackageName>,
    /// Needed if there are several phones
    phone_device: Option<String>,
    /// Needed if there are several watches
    wear_device: Option<String>,
}

impl Tool for Preflight {
    const SPEC: Spec = Spec::new("adb_wear_datalayer_preflight", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let side = async |is_watch, named: &Option<String>, package: &Option<PackageName>| match find(
            call,
            is_watch,
            named.as_deref(),
        )
        .await?
        {
            Some(device) => device.health().wear_side(package.as_ref()).await.map(Some),
            None => Ok(None),
        };
        let (phone, watch) = tokio::try_join!(
            side(false, &self.phone_device, &self.phone_package),
            side(true, &self.wear_device, &self.wear_package)
        )?;
        let mut issues = Vec::new();
        for (role, side) in [("phone", &phone), ("watch", &watch)] {
            let own = side.as_ref().map_or(vec!["none is connected".into()], |side| side.issues());
            issues.extend(own.iter().map(|issue| format!("{role}: {issue}")));
        }
        let verdict = if issues.is_empty() { "ready" } else { "needs attention" };
        Ok(Reply::facts("", json!({"verdict": verdict, "issues": issues, "phone": phone, "watch": watch}))
            .attention_if(!issues.is_empty()))
    }
}

/// The device that is named for a role, or else the only one that has it.
async fn find(call: &Call, is_watch: bool, named: Option<&str>) -> Result<Option<Device>> {
    let (role, parameter) = if is_watch { ("watch", "wearDevice") } else { ("phone", "phoneDevice") };
    let serials = match named {
        Some(serial) => vec![serial.into()],
        None => call
            .client()
            .devices()
            .await?
            .into_iter()
            .filter(|info| info.problem.is_none())
            .map(|info| info.serial)
            .collect(),
    };
    let fitting = |serial: String| async move {
        let device = call.device_called(&serial).await?;
        Ok::<_, Error>((device.health().is_watch().await? == is_watch).then_some(device))
    };
    let mut found: Vec<_> = try_join_all(serials.into_iter().map(fitting)).await?.into_iter().flatten().collect();
    match (found.len(), named) {
        (0, Some(serial)) => Err(Error::invalid(format!("{serial} is not a {role}"))),
        (2.., _) => Err(Error::new(Code::MultipleDevices, format!("several devices could be the {role}"))
            .with_hint(format!("give {parameter}"))),
        _ => Ok(found.pop()),
    }
}
