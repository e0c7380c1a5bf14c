//! A device's apps, settings and properties at one moment: comparing, and putting settings back.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, future::join_all, stream};
use serde::{Deserialize, Serialize};

use super::{Namespace, Radio, SettingKey, Settings, is_protected};
use crate::{
    Code, Error, Result, Unread,
    android::{Identity, apps::Origin},
    services::shell::COMMANDS_AT_ONCE,
    store::Record,
};

const NAMESPACES: [Namespace; 3] = [Namespace::System, Namespace::Secure, Namespace::Global];

type Table = BTreeMap<String, String>;

/// A saved state. A section that could not be read is absent, and among the `errors`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct State {
    pub identity: Option<Identity>,
    /// Third-party ones.
    pub packages: Option<BTreeSet<String>>,
    pub settings: BTreeMap<Namespace, Table>,
    pub properties: Option<Table>,
    pub errors: Unread,
}

impl Record for State {
    const FOLDER: &'static str = "snapshots";
}

/// A value that was added, removed or changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Difference {
    /// A namespace, or `properties`.
    pub section: String,
    pub key: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// What differs between two states.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct StateChanges {
    pub packages_added: Option<Vec<String>>,
    pub packages_removed: Option<Vec<String>>,
    /// Settings, and `ro.` properties.
    pub changes: Vec<Difference>,
    /// The sections that either side lacks, which were not compared.
    pub errors: Unread,
}

/// What a restore did, or would do. Keys are written `namespace/key`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Restored {
    /// Written and read back.
    pub restored: Vec<String>,
    /// Protected keys, and those that only record a radio's state.
    pub skipped: Vec<String>,
    /// Keys that the snapshot lacks, which are left as they are.
    pub added: Vec<String>,
    /// Each with its reason.
    pub failed: Unread,
}

impl Settings<'_> {
    /// Reads every section at once. It fails only if none can be read.
    pub async fn state(&self) -> Result<State> {
        let (apps, tables) = (self.device.apps(), join_all(NAMESPACES.map(|namespace| self.list(namespace))));
        let (packages, properties, tables) =
            tokio::join!(apps.list(Origin::ThirdParty), self.device.properties(), tables);
        if let (Err(error), Err(_), true) = (&properties, &packages, tables.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let mut errors = Unread::default();
        let properties = errors.note("properties", properties);
        let note = |(namespace, table): (Namespace, _)| Some((namespace, errors.note(&namespace.to_string(), table)?));
        Ok(State {
            identity: properties.as_ref().map(Identity::of),
            settings: NAMESPACES.into_iter().zip(tables).filter_map(note).collect(),
            packages: errors.note("packages", packages).map(|all| all.iter().map(ToString::to_string).collect()),
            properties: properties.map(|all| all.iter().map(|(key, value)| (key.into(), value.into())).collect()),
            errors,
        })
    }

    /// Writes each setting of `saved` that differs in `present`. Settings that were added since are only listed.
    pub async fn restore(
        &self,
        saved: &State,
        present: &State,
        namespaces: &[Namespace],
        dry_run: bool,
    ) -> Result<Restored> {
        let both = |namespace: &Namespace| {
            let tables = saved.settings.get(namespace).zip(present.settings.get(namespace));
            Ok((*namespace, tables.ok_or_else(|| not_compared(&namespace.to_string(), saved, present))?))
        };
        let mut outcome = Restored::default();
        for (namespace, (saved, present)) in namespaces.iter().map(both).collect::<Result<Vec<_>>>()? {
            let added = present.keys().filter(|key| !saved.contains_key(*key));
            outcome.added.extend(added.map(|key| format!("{namespace}/{key}")));
            let mut writes = Vec::new();
            for (key, value) in saved.iter().filter(|(key, value)| present.get(*key) != Some(value)) {
                let name = format!("{namespace}/{key}");
                if is_protected(key) || Radio::recorded_in(key).is_some() {
                    outcome.skipped.push(name);
                    continue;
                }
                writes.push(async move {
                    match key.parse::<SettingKey>() {
                        Ok(key) if !dry_run => (name, self.write(namespace, &key, value).await),
                        checked => (name, checked.map(drop)),
                    }
                });
            }
            let mut writes = stream::iter(writes).buffered(COMMANDS_AT_ONCE);
            while let Some((name, written)) = writes.next().await {
                if let Some(error) = written.as_ref().err().filter(|error| error.is_outage()) {
                    return Err(error.clone().context(format!("after at least {} keys", outcome.restored.len())));
                }
                outcome.restored.extend(outcome.failed.note(&name, written).map(|()| name));
            }
        }
        Ok(outcome)
    }
}

impl State {
    /// What is different in a `later` state.
    pub fn compare(&self, later: &Self) -> StateChanges {
        let mut found = StateChanges::default();
        let packages = self.packages.as_ref().zip(later.packages.as_ref());
        if let Some((then, now)) =
            found.errors.note("packages", packages.ok_or_else(|| not_compared("packages", self, later)))
        {
            found.packages_added = Some(now.difference(then).cloned().collect());
            found.packages_removed = Some(then.difference(now).cloned().collect());
        }
        let settings = NAMESPACES.map(|it| (it.to_string(), self.settings.get(&it).zip(later.settings.get(&it)), ""));
        let properties = ("properties".into(), self.properties.as_ref().zip(later.properties.as_ref()), "ro.");
        for (section, tables, prefix) in settings.into_iter().chain([properties]) {
            let tables = tables.ok_or_else(|| not_compared(&section, self, later));
            let Some((then, now)) = found.errors.note(&section, tables) else { continue };
            let keys: BTreeSet<_> = then.keys().chain(now.keys()).filter(|key| key.starts_with(prefix)).collect();
            found.changes.extend(keys.into_iter().filter(|key| then.get(*key) != now.get(*key)).map(|key| {
                Difference {
                    section: section.clone(),
                    key: key.clone(),
                    from: then.get(key).cloned(),
                    to: now.get(key).cloned(),
                }
            }));
        }
        found
    }
}

fn not_compared(section: &str, saved: &State, present: &State) -> Error {
    let why = match present.errors.0.get(section) {
        Some(why) => format!("{section} cannot be read now: {why}"),
        None => format!(
            "the snapshot lacks {section}: {}",
            saved.errors.0.get(section).map_or("it was not saved", |why| why)
        ),
    };
    Error::new(Code::CommandFailed, why)
}
