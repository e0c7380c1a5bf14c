//! Manifests of plugins or workflows: searching one, and fetching an entry with its hash checked.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Reply,
    download::{self, HttpsUrl},
    workflow::json_of,
};
use crate::{Code, Error, Result, counted, files, first_chars, store::safe_name};

/// The entries of one manifest.
pub(super) struct Registry {
    entries: Vec<Listed>,
    /// Why each other entry cannot be used.
    unusable: Vec<String>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    version: String,
    description: Option<String>,
    url: String,
    sha256: Option<String>,
    author: Option<String>,
    tags: Option<Vec<String>>,
    steps: Option<usize>,
}

/// Where something came from. Files that people write may lack any part.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Provenance {
    pub name: Option<String>,
    pub version: Option<String>,
    pub author: Option<String>,
    pub tags: Vec<String>,
    pub source_url: Option<String>,
    pub sha256: Option<String>,
    pub installed_at: Option<String>,
}

/// A file whose hash is the manifest's.
pub(super) struct Download {
    pub json: Value,
    pub provenance: Provenance,
}

impl Registry {
    /// Reads the manifest that the setting `flag` names.
    pub async fn open(url: Option<&HttpsUrl>, flag: &str) -> Result<Self> {
        let url = url.ok_or_else(|| {
            Error::new(Code::NotConfigured, "no registry is set, and there is no default")
                .with_hint(format!("the operator can name a manifest with {flag} https://..."))
        })?;
        let Value::Array(all) = decode(&download::get(url).await?, url)? else {
            return Err(Error::new(Code::IntegrityFailed, format!("{url} is not a manifest, which is a JSON array")));
        };
        let mut registry = Self { entries: Vec::new(), unusable: Vec::new() };
        for (number, entry) in (1..).zip(all) {
            match serde_path_to_error::deserialize::<_, Listed>(entry) {
                Ok(entry) if is_safe(&entry.name) => registry.entries.push(entry),
                Ok(entry) => registry.unusable.push(format!("entry {number}: {}", unsafe_name(&entry.name).message())),
                Err(error) => registry.unusable.push(format!("entry {number}: {error}")),
            }
        }
        Ok(registry)
    }

    /// The entries that hold every word of `query` and have `tag`. `installed` knows what is on this computer.
    pub fn search(
        &self,
        query: Option<&str>,
        tag: Option<&str>,
        installed: impl Fn(&str) -> Option<Provenance>,
    ) -> Reply {
        let query = query.unwrap_or_default().to_lowercase();
        let is_wanted = |entry: &&Listed| {
            let tags = entry.tags.as_deref().unwrap_or_default();
            let text =
                [&entry.name].into_iter().chain(&entry.description).chain(tags).cloned().collect::<Vec<_>>().join(" ");
            query.split_whitespace().all(|word| text.to_lowercase().contains(word))
                && tag.is_none_or(|tag| tag.is_empty() || tags.iter().any(|it| it.eq_ignore_ascii_case(tag)))
        };
        let row = |Listed { name, version, description, author, tags, steps, .. }: &Listed| {
            let state = installed(name)
                .map(|have| if self.update_for(name, &have).is_some() { "updatable" } else { "installed" });
            let description = description.as_deref().map(|text| first_chars(text, 300).replace('\n', " "));
            json!({"name": name, "version": version, "state": state, "author": author, "tags": tags, "steps": steps, "description": description})
        };
        let found: Vec<_> = self.entries.iter().filter(is_wanted).map(row).collect();
        let verdict = format!("{} of {} match", found.len(), counted(self.entries.len(), "item"));
        Reply::facts(verdict, json!({"found": found, "errors": self.unusable}))
    }

    /// The registry's version, if it is later than the one installed.
    pub fn update_for(&self, name: &str, installed: &Provenance) -> Option<&str> {
        let offered = &self.entries.iter().find(|entry| entry.name == name)?.version;
        (rank(offered) > rank(installed.version.as_ref()?)).then_some(offered)
    }

    /// Downloads an entry that is to be stored as `destination`.
    pub async fn fetch(&self, name: &str, destination: &Path, force: bool) -> Result<Download> {
        if !is_safe(name) {
            return Err(unsafe_name(name));
        }
        let entry = self.entries.iter().find(|entry| entry.name == name);
        let entry =
            entry.ok_or_else(|| Error::new(Code::NotFound, format!("the manifest has no usable entry {name:?}")))?;
        if !force && destination.symlink_metadata().is_ok() {
            return Err(Error::invalid(format!("{name} is installed already")).with_hint("pass `force` to replace it"));
        }
        let refused = |why: String| Error::new(Code::IntegrityFailed, format!("{name} was not installed: {why}"));
        let expected = entry.sha256.as_deref().filter(|hash| !hash.is_empty());
        let expected = expected.ok_or_else(|| refused("the manifest gives no SHA-256".into()))?;
        let url: HttpsUrl = entry.url.parse()?;
        let bytes = download::get(&url).await?;
        let sha256 = crate::sha256(&bytes);
        if !sha256.eq_ignore_ascii_case(expected) {
            return Err(refused(format!(
                "its SHA-256 is {sha256}, and the manifest says {:?}",
                first_chars(expected, 64)
            )));
        }
        let provenance = Provenance {
            name: Some(name.into()),
            version: Some(entry.version.clone()),
            author: entry.author.clone(),
            tags: entry.tags.clone().unwrap_or_default(),
            source_url: Some(url.to_string()),
            sha256: Some(sha256),
            installed_at: Some(format!("{:.0}", Timestamp::now())),
        };
        Ok(Download { json: decode(&bytes, &url)?, provenance })
    }
}

fn decode(bytes: &[u8], url: &HttpsUrl) -> Result<Value> {
    let json = files::decode(bytes, url).and_then(|text| json_of(&text).map_err(|error| error.context(url)));
    json.map_err(|error| Error::new(Code::IntegrityFailed, error.message()))
}

/// `x.meta` would be stored over the provenance of `x`, and `x.json` as `x`.
fn is_safe(name: &str) -> bool {
    safe_name(name) == name && ![".meta", ".json"].iter().any(|end| name.to_lowercase().ends_with(end))
}

fn unsafe_name(name: &str) -> Error {
    Error::new(Code::PathNotAllowed, format!("{:?} is not a plain file name", first_chars(name, 80)))
}

/// Orders `1.9` before `1.10-beta`, and that before `1.10.0`.
fn rank(version: &str) -> ([u64; 4], bool, &str) {
    let version = version.trim_start_matches('v').split('+').next().unwrap_or_default();
    let (release, early) = version.split_once('-').unwrap_or((version, ""));
    let mut numbers = release.split('.').map(|number| number.parse().unwrap_or(0));
    (std::array::from_fn(|_| numbers.next().unwrap_or(0)), early.is_empty(), early)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_by_their_numbers() {
        assert!(["1.9", "v1.10-beta", "1.10.0", "2"].map(rank).is_sorted_by(|a, b| a < b));
        assert_eq!(rank("1.0"), rank("1.0.0+5"));
    }
}
