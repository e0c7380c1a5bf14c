//! Which device was last at an address, so that its records can be found while it is away.

use serde::{Deserialize, Serialize};

use super::{Record, Store};
use crate::Result;

#[derive(Serialize, Deserialize)]
struct Sighting {
    address: String,
}

impl Record for Sighting {
    const FOLDER: &'static str = "addresses";
}

impl Store {
    /// The lasting serial of the device whose records were last used through `address`, a serial of the device list.
    pub async fn last_seen_at(&self, address: &str) -> Option<String> {
        let saved = self.shelf::<Sighting>().get(address).await.ok()??;
        saved.serial.filter(|_| saved.content.address == address)
    }

    pub(crate) async fn note_seen_at(&self, address: &str, serial: &str) -> Result<()> {
        if self.last_seen_at(address).await.as_deref().unwrap_or(address) != serial {
            self.shelf().put(address, Some(serial), Sighting { address: address.into() }).await?;
        }
        Ok(())
    }
}
