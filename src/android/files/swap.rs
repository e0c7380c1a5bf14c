//! Putting a new file or tree in its place only once it is whole.

use super::{FileKind, Files, Place, Stat, content::ensure_size};
use crate::{Code, Command, Error, Result, command, services::shell::Scratch};

impl Files {
    /// Has `make` build `size` bytes beside the place, and renames them once they look like the `old` file.
    /// With no old file it replaces nothing, even something that has appeared meanwhile.
    pub(super) async fn swap_in(
        &self,
        place: &Place,
        old: Option<&Stat>,
        size: u64,
        make: impl FnOnce(&str) -> Command,
    ) -> Result<()> {
        let mut scratch = Scratch::open_for(self.actor.device(), place.folder().as_bytes()).await?;
        let new = String::from_utf8_lossy(&scratch.folder_in(place.folder().as_bytes())).into_owned();
        scratch.adopt(new.as_bytes()).await?;
        let swap = async {
            self.change(command!("umask", if old.is_some() { "077" } else { "022" }).then(make(&new))).await?;
            let made = self.existing(&new).await?;
            ensure_size(
                &Stat { size: self.bytes_in(&new, made.kind == FileKind::Directory).await?, ..made },
                size,
                &place.path,
            )?;
            if let Some(old) = old.filter(|_| place.mount.keeps_permissions()) {
                self.dress_like(&new, old, self.label(&place.path).await?).await?;
            }
            self.change(command!("mv", if old.is_some() { "-f" } else { "-n" }, new, place.path)).await?;
            self.ensure_gone(&new).await.map_err(|error| error.context("something else took its place meanwhile"))
        };
        let swapped = swap.await;
        if swapped.is_err() {
            drop(self.change(command!("rm", "-rf", new)).await);
        }
        swapped
    }

    async fn dress_like(&self, path: &str, old: &Stat, label: Option<String>) -> Result<()> {
        let is_alike = async || {
            let (new, new_label) = tokio::try_join!(self.existing(path), self.label(path))?;
            Ok::<_, Error>([(new.uid, new.gid) == (old.uid, old.gid), new_label == label, new.mode == old.mode])
        };
        let owner = format!("{}:{}", old.uid.unwrap_or_default(), old.gid.unwrap_or_default());
        // Changing the owner clears mode bits, so the mode is last.
        let changes =
            [("chown", owner), ("chcon", label.clone().unwrap_or_default()), ("chmod", format!("{:o}", old.mode))];
        for ((program, value), _) in changes.into_iter().zip(is_alike().await?).filter(|(_, is_alike)| !is_alike) {
            self.actor.run(command!(program, value, path)).await?;
        }
        if is_alike().await?.contains(&false) {
            let error =
                Error::new(Code::PermissionDenied, "nothing was written: the file's owner, mode or label would change");
            return Err(error.with_hint("do it as root"));
        }
        Ok(())
    }
}
