//! Saving a record of the call's device, and finding one to compare with.

use super::prelude::*;
use crate::store::{Record, Saved, Shelf};

impl Call {
    /// Saves a new record under the device's lasting serial.
    pub async fn save<T: Record>(&self, label: &str, record: T) -> Result<Saved<T>> {
        let serial = self.device().await?.serial_for_records(&self.store()).await?;
        self.store().shelf().add(label, Some(&serial), record).await
    }

    /// The record in the file or with the id that is `named`, or else the device's newest that is `wanted`.
    ///
    /// `maker` is the tool that saves one.
    pub async fn baseline<T: Record>(
        &self,
        named: Option<&str>,
        wanted: impl Fn(&T) -> bool,
        maker: &str,
    ) -> Result<Saved<T>> {
        let shelf = self.store().shelf::<T>();
        let found = match named.filter(|name| !name.is_empty()) {
            Some(path) if path.contains(std::path::is_separator) || path.ends_with(".json") => {
                match Shelf::open(self.paths().readable(path)?).await {
                    Err(error) if error.code() == Code::LocalFileNotFound => None,
                    opened => Some(opened?),
                }
            }
            Some(id) => shelf.get(id).await?,
            None => shelf.newest(&self.device().await?.lasting_serial().await?, wanted).await?,
        };
        found.ok_or_else(|| {
            let which = named.map_or("for this device".into(), |name| format!("as {name:?}"));
            Error::new(Code::BaselineNotFound, format!("nothing is saved {which}"))
                .with_hint(format!("save one with {maker}"))
        })
    }

    /// A warning, if the record is of another device than the call's.
    pub async fn foreign(&self, serial: Option<&str>) -> Result<Option<String>> {
        let own = self.device().await?.lasting_serial().await?;
        let other = crate::printable(serial.unwrap_or("an unknown device"));
        Ok((serial != Some(&own)).then(|| format!("it was saved from {other}, and this is {own}")))
    }
}
