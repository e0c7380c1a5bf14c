//! Comparing devices.

use std::collections::{BTreeMap, HashSet};

use futures_util::future::join_all;

use super::Ran;
use crate::{
    Device,
    android::comparison::Profile,
    tools::{prelude::*, several},
};

/// Run one shell command on two or more devices, and group them by identical output.
#[derive(Deserialize, JsonSchema)]
pub struct MultiCompare {
    command: String,
    /// Serials. By default all that are ready
    #[serde(default)]
    devices: Vec<String>,
}

impl Tool for MultiCompare {
    const SPEC: Spec = Spec::new("adb_multi_compare", Effect::Destructive).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let intent = several::intent(call, Self::SPEC.effect, &self.devices).await?;
        if intent.serials.len() < 2 {
            return Err(Error::invalid("comparing needs two or more devices"));
        }
        Ok(intent.running(&self.command))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let command = &self.command;
        let results = several::each(call, |device| async move { Ran::on(&device, command, None).await }).await;
        let mut groups: Vec<(&Ran, Vec<&str>)> = Vec::new();
        for (serial, ran) in results.0.iter().filter_map(|(serial, ran)| Some((serial, ran.as_ref().ok()?))) {
            match groups.iter_mut().find(|(known, _)| *known == ran) {
                Some((_, serials)) => serials.push(serial),
                None => groups.push((ran, vec![serial])),
            }
        }
        // Output that was not kept may differ.
        let is_whole = results.failures().next().is_none() && groups.iter().all(|(ran, _)| ran.dropped_bytes == 0);
        let identical = is_whole && groups.len() == 1;
        let lines = |ran: &'_ Ran| {
            [&ran.stdout, &ran.stderr].into_iter().flat_map(|text| text.lines()).map(String::from).collect::<Vec<_>>()
        };
        let sets: Vec<HashSet<String>> = groups.iter().map(|(ran, _)| lines(ran).into_iter().collect()).collect();
        let mut text = match (identical, groups.len()) {
            (true, _) => "Identical".into(),
            (false, ..=1) => "Not all could be compared".into(),
            (false, count) => format!("{count} different results. Lines that all share are left out"),
        };
        for (ran, serials) in &groups {
            text += &format!("\n[{}] exit {}", serials.join(", "), ran.exit_code);
            let differs = |line: &String| sets.len() == 1 || sets.iter().any(|set| !set.contains(line));
            text.extend(lines(ran).into_iter().filter(differs).map(|line| format!("\n{line}")));
        }
        text.extend(results.failures().map(|(serial, error)| format!("\n[{serial}] {error}")));
        let groups: Vec<_> = groups.iter().map(|(_, serials)| serials).collect();
        Ok(results.reply(text, json!({"identical": identical, "groups": groups, "devices": results.value()})))
    }
}

/// Compare devices check by check, by a built-in profile or your own commands. With neither, list the profiles.
#[derive(Deserialize, JsonSchema)]
pub struct MultiTest {
    profile: Option<Profile>,
    #[serde(default)]
    #[schemars(length(max = 50))]
    commands: Vec<Check>,
    /// Serials. By default all that are ready
    #[serde(default)]
    devices: Vec<String>,
    /// ms for each check
    #[schemars(range(min = 1000, max = 60_000), extend("default" = 10_000))]
    timeout: u64,
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    label: String,
    command: String,
}

impl MultiTest {
    async fn readings(&self, device: Device) -> Result<Vec<Result<Option<String>>>> {
        let device = device.with_timeout(std::time::Duration::from_millis(self.timeout));
        let custom = |check: &'_ Check| {
            let (device, command) = (&device, check.command.clone());
            async move {
                match Ran::on(device, &command, None).await? {
                    ran if ran.exit_code == 0 => Ok(Some(ran.stdout.trim().to_owned())),
                    ran => {
                        Err(Error::new(Code::CommandFailed, format!("exit {}: {}", ran.exit_code, ran.stderr.trim())))
                    }
                }
            }
        };
        device.session().await?;
        let mut readings = match self.profile {
            Some(profile) => device.read_profile(profile).await?,
            None => Vec::new(),
        };
        readings.extend(join_all(self.commands.iter().map(custom).collect::<Vec<_>>()).await);
        Ok(readings)
    }
}

impl Tool for MultiTest {
    const SPEC: Spec = Spec::new("adb_multi_test", Effect::Destructive).or_just(Effect::Read).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let effect = match (self.commands.is_empty(), self.profile) {
            (true, None) => return Ok(Intent::new(Effect::Read)),
            (true, Some(_)) => Effect::Read,
            (false, _) => Effect::Destructive,
        };
        let intent = several::intent(call, effect, &self.devices).await?;
        Ok(self.commands.iter().fold(intent, |intent, check| intent.running(&check.command)))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        if self.profile.is_none() && self.commands.is_empty() {
            let profiles: BTreeMap<_, Vec<_>> =
                Profile::PARTS.map(|profile| (profile, profile.labels().collect())).into();
            return Ok(Reply::facts("Profiles; `full` is all of them", profiles));
        }
        let results = several::each(call, |device| self.readings(device)).await;
        let custom = self.commands.iter().map(|check| &*check.label);
        let mut labels: Vec<&str> = self.profile.into_iter().flat_map(Profile::labels).collect();
        labels.extend(custom);
        let mut totals = BTreeMap::from([("differ", 0), ("error", 0), ("match", 0), ("uncompared", 0)]);
        let mut check = |(index, label): (usize, &str)| {
            let readings: Vec<_> =
                results.0.iter().map(|(_, all)| all.as_ref().and_then(|all| all[index].as_ref())).collect();
            let verdict = match readings.iter().any(Result::is_err) {
                true => "error",
                false if readings.len() < 2 || readings.iter().all(|reading| matches!(reading, Ok(None))) => {
                    "uncompared"
                }
                false if readings.iter().all(|reading| *reading == readings[0]) => "match",
                false => "differ",
            };
            *totals.entry(verdict).or_default() += 1;
            let mut row = json!({"check": label, "verdict": verdict});
            for ((serial, _), reading) in results.0.iter().zip(readings) {
                row[serial] = reading
                    .map_or_else(|error| json!(format!("{}: {}", error.code(), error.message())), |it| json!(it));
            }
            row
        };
        let checks: Vec<_> = labels.into_iter().enumerate().map(&mut check).collect();
        let mut verdict = format!("{} match, {} differ, {} error", totals["match"], totals["differ"], totals["error"]);
        if let count @ 1.. = totals["uncompared"] {
            let why = if results.0.len() < 2 { "there is only one device" } else { "no device has a value" };
            verdict += &format!(", {count} uncompared: {why}");
        }
        let text = Reply::facts(verdict, json!({"checks": checks})).text;
        Ok(results.reply(text, json!({"totals": totals, "checks": checks})))
    }
}
