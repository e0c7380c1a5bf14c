//! Replacing files on the device without ever being without them.
//!
//! adbd deletes a file before it writes the new one, and sync has no rename. So replacements are
//! sent to a private folder beside their place, and moved with one `mv` for each folder.

use std::collections::BTreeMap;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{join, split, within_limit};
use crate::{
    Command, Device, Result, command,
    services::shell::{COMMANDS_AT_ONCE, Scratch, WORDS_PER_COMMAND},
};

pub(super) struct Staging(Scratch);

impl Staging {
    /// Makes room beside each of `paths`.
    pub async fn beside(device: &Device, paths: &[&[u8]]) -> Result<Self> {
        let mut scratch = Scratch::open_for(device, paths.first().copied().unwrap_or_default()).await?;
        let created = scratch.create_in(&by_folder(paths).into_keys().collect::<Vec<_>>()).await;
        created.map_err(|error| error.context("nothing was replaced, since a temporary copy cannot be made"))?;
        Ok(Self(scratch))
    }

    /// Where the new version of `path` waits.
    pub fn place_of(&self, path: &[u8]) -> Result<Vec<u8>> {
        let (folder, name) = split(path);
        within_limit(join(&self.0.folder_in(folder), name))
    }

    /// Moves the new versions of `paths` into place.
    pub async fn commit(self, device: &Device, paths: &[&[u8]]) -> Result<()> {
        let mut moves = Vec::new();
        for (folder, names) in by_folder(paths) {
            let staged = self.0.folder_in(folder);
            for names in names.chunks(WORDS_PER_COMMAND) {
                let sources = names.iter().map(|name| join(&staged, name));
                let line = sources.fold(command!("mv", "-f"), Command::arg_bytes).arg_bytes(folder);
                moves.push(async { device.run(line).await?.checked("mv").map(drop) });
            }
        }
        stream::iter(moves).buffer_unordered(COMMANDS_AT_ONCE).try_collect::<()>().await?;
        self.0.remove().await
    }
}

fn by_folder<'a>(paths: &[&'a [u8]]) -> BTreeMap<&'a [u8], Vec<&'a [u8]>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (folder, name) in paths.iter().map(|path| split(path)) {
        folders.entry(folder).or_default().push(name);
    }
    folders
}
