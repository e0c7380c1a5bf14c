//! Device profiles.

use std::path::PathBuf;

use crate::{
    android::hardware::{Profile, Source},
    counted,
    tools::{Json, prelude::*},
};

const LARGEST_PROFILE: usize = 1 << 20;

/// The built-in profiles and then the saved ones, oldest first, and the files that cannot be read.
pub async fn known_profiles(call: &Call) -> Result<(Vec<Profile>, Vec<String>)> {
    let listing = call.store().shelf::<Profile>().list().await?;
    let saved = listing.records.into_iter().map(|saved| saved.content);
    Ok((Profile::built_in().into_iter().chain(saved).collect(), listing.damaged))
}

/// Replaces the profile of the same name, but not another whose name makes the same file name.
async fn save(call: &Call, profile: Profile) -> Result<PathBuf> {
    profile.validate(&call.settings().modem_ports)?;
    let (shelf, name) = (call.store().shelf::<Profile>(), profile.name.clone());
    match shelf.get(&name).await? {
        Some(other) if other.content.name != name => {
            Err(Error::invalid(format!("{name:?} would take the file of the profile {:?}", other.content.name)))
        }
        _ => Ok(shelf.put(&name, None, profile).await?.path),
    }
}

/// Profile the device: chipset, modem, SIM slots, root and modem nodes, with notes from a known profile.
#[derive(Deserialize, JsonSchema)]
pub struct Detect {
    #[serde(default)]
    save: bool,
}

impl Tool for Detect {
    const SPEC: Spec = Spec::new("adb_profile_detect", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (device, (known, _)) = (call.device().await?, known_profiles(call).await?);
        let modem = device.cellular().modem().adding(call.settings().modem_ports.clone());
        let detected = device.hardware().profile(&modem, &known).await?;
        let mut value = json!(detected);
        if self.save {
            let mut profile = detected.profile;
            // What someone wrote is never replaced by what was detected.
            if known.iter().any(|it| it.name == profile.name && it.source == Some(Source::Manual)) {
                profile.name += " (detected)";
            }
            value["savedTo"] = json!(save(call, profile).await?);
        }
        Ok(Reply::facts("", value))
    }
}

/// Store a device profile, replacing one of the same name. adb_profile_detect shows the fields.
#[derive(Deserialize, JsonSchema)]
pub struct Save {
    name: String,
    profile: Json,
}

impl Tool for Save {
    const SPEC: Spec = Spec::new("adb_profile_save", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut fields = self.profile.0;
        if *fields.entry("name").or_insert(json!(self.name)) != json!(self.name) {
            return Err(Error::invalid(format!("the profile's own name is not {:?}", self.name)));
        }
        let fields = serde_json::Value::Object(fields);
        if fields.to_string().len() > LARGEST_PROFILE {
            return Err(Error::new(Code::LimitReached, "a profile may have at most 1 MiB"));
        }
        let mut profile: Profile =
            serde_path_to_error::deserialize(fields).map_err(|error| Error::invalid(format!("profile: {error}")))?;
        profile.source = Some(Source::Manual);
        profile.timestamp.get_or_insert_with(|| jiff::Timestamp::now().to_string());
        Ok(Reply::facts("Saved.", json!({"path": save(call, profile).await?})))
    }
}

/// List the built-in and saved device profiles.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

impl Tool for List {
    const SPEC: Spec = Spec::new("adb_profile_list", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (known, damaged) = known_profiles(call).await?;
        let row = |it: &Profile| json!({"name": it.name, "chipsetFamily": it.chipset_family, "source": it.source, "date": it.timestamp});
        let profiles: Vec<_> = known.iter().map(row).collect();
        Ok(Reply::facts(counted(profiles.len(), "profile"), json!({"profiles": profiles, "errors": damaged})))
    }
}
