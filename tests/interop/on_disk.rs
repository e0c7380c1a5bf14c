//! Arranging the rig's files.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use simulated_phone::Rig;

pub fn put(rig: &Rig, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = rig.root().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).map(|()| path).unwrap()
}

pub fn set_mode(path: &std::path::Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Makes a shell script one of the device's programs.
pub fn stand_in(rig: &Rig, name: &str, script: &str) {
    drop(fs::remove_file(rig.root().join("system/bin").join(name)));
    set_mode(&put(rig, &format!("system/bin/{name}"), format!("#!/system/bin/sh\n{script}\n")), 0o755);
}
