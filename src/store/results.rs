//! Results that callers have named, kept until they expire or room is needed.

use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Record, Saved, Shelf, Store};
use crate::{Code, Error, Result};

pub(crate) const LARGEST: usize = 5 << 20;
const MOST_BYTES: usize = 100 << 20;
const MOST: usize = 100;

/// The results of one credential.
pub(crate) struct Results {
    whole: Shelf<Whole>,
    /// The same files, read without their text.
    labels: Shelf<Label>,
}

#[derive(Serialize, Deserialize)]
struct Label {
    tool: String,
    name: String,
    bytes: usize,
    expires: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Whole {
    #[serde(flatten)]
    label: Label,
    text: String,
}

impl Record for Label {
    const FOLDER: &'static str = "result-handles";
}

impl Record for Whole {
    const FOLDER: &'static str = Label::FOLDER;
}

#[derive(Debug, Clone)]
pub(crate) struct Summary {
    pub tool: String,
    pub name: String,
    pub bytes: usize,
    pub saved: Timestamp,
    pub expires: Option<Timestamp>,
}

impl Summary {
    pub fn is(&self, tool: &str, name: &str) -> bool {
        self.tool == tool && self.name == name
    }

    fn of(saved: &Saved<Label>) -> Self {
        let Label { tool, name, bytes, expires } = &saved.content;
        Self { tool: tool.clone(), name: name.clone(), bytes: *bytes, saved: saved.time, expires: Some(*expires) }
    }
}

impl Store {
    pub(crate) fn results(&self, namespace: &str) -> Results {
        Results { whole: self.shelf().within(namespace), labels: self.shelf().within(namespace) }
    }
}

impl Results {
    pub async fn put(&self, tool: &str, name: &str, text: String, seconds: u64) -> Result<()> {
        if text.len() > LARGEST {
            return Err(Error::new(Code::LimitReached, format!("a result is at most {} MiB", LARGEST >> 20)));
        }
        let expires = Timestamp::now() + SignedDuration::from_secs(seconds as i64);
        let label = Label { tool: tool.into(), name: name.into(), bytes: text.len(), expires };
        self.whole.put(&id(tool, name), None, Whole { label, text }).await?;
        self.swept().await.map(drop)
    }

    /// The text, which now counts as the most recently used.
    pub async fn get(&self, tool: &str, name: &str) -> Result<Option<String>> {
        let saved = self.whole.get(&id(tool, name)).await?;
        Ok(saved.filter(|saved| saved.content.label.expires > Timestamp::now()).map(|saved| {
            let file = std::fs::File::options().write(true).open(&saved.path);
            drop(file.and_then(|file| file.set_modified(SystemTime::now())));
            saved.content.text
        }))
    }

    pub async fn list(&self) -> Result<Vec<Summary>> {
        Ok(self.swept().await?.iter().map(Summary::of).collect())
    }

    /// Removes those that are `wanted`, and says how many.
    pub async fn remove(&self, wanted: impl Fn(&Summary) -> bool) -> Result<usize> {
        let mut removed = 0;
        for saved in self.swept().await?.iter().filter(|saved| wanted(&Summary::of(saved))) {
            removed += usize::from(self.labels.remove(&saved.id).await?);
        }
        Ok(removed)
    }

    /// What is left when the expired ones have gone, and then the least recently used beyond the limits.
    async fn swept(&self) -> Result<Vec<Saved<Label>>> {
        let mut records = self.labels.list().await?.records;
        records.sort_by_cached_key(|saved| saved.path.metadata().and_then(|it| it.modified()).ok());
        let (mut kept, mut bytes) = (Vec::new(), 0);
        for saved in records.into_iter().rev() {
            if saved.content.expires > Timestamp::now()
                && kept.len() < MOST
                && bytes + saved.content.bytes <= MOST_BYTES
            {
                bytes += saved.content.bytes;
                kept.push(saved);
            } else {
                self.labels.remove(&saved.id).await?;
            }
        }
        Ok(kept)
    }
}

fn id(tool: &str, name: &str) -> String {
    format!("{tool}.{name}")
}
