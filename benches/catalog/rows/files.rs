//! The toolset `files`.

use std::{io::Write, process::Command};

use adbwire::android::files::{Algorithm, Copying, DevicePath, Find, Grep, Replacement};

use super::*;
use crate::stage::{NOISE, TEXT, TREE};

const COPY: &str = "/sdcard/copy";

pub fn files(stage: &Stage) {
    transfers(stage);
    let files = stage.device.files();
    let [tree, noise, text, copy, new] = [TREE, NOISE, TEXT, COPY, "/sdcard/new"].map(path);
    stage
        .tool("adb_ls", json!({"path": TREE, "recursive": true, "details": true}))
        .library(async || files.list(&tree, true).await);
    stage.tool("adb_cat", json!({"path": TEXT})).library(async || files.read(&text, 5 << 20).await);
    // One argument of a command line holds at most 128 KiB.
    let content = "a line of text\n".repeat(stage.size.of(800));
    stage
        .tool("adb_file_write", json!({"path": "/sdcard/new", "content": content}))
        .library(async || files.write(&new, content.clone()).await);
    stage
        .tool("adb_find", json!({"name": "*99.txt", "searchPath": TREE}))
        .library(async || files.find(&tree, &Find { name: "*99.txt", kind: None, depth: 10, limit: 500 }).await);
    let grep =
        Grep { pattern: "file 7777", fixed: true, ignore_case: true, depth: Some(10), first_only: false, limit: 500 };
    stage
        .tool("adb_grep", json!({"pattern": grep.pattern, "path": TREE, "recursive": true}))
        .library(async || files.grep(&tree, &grep).await);
    stage.tool("adb_file_stat", json!({"path": NOISE})).library(async || files.stat(&noise).await);
    stage
        .tool("adb_file_checksum", json!({"path": NOISE}))
        .library(async || files.checksum(&noise, Algorithm::Sha256).await);
    stage.tool("adb_file_fsinfo", json!({"path": NOISE})).library(async || files.file_system(&noise).await);

    let no_copy = |_: &mut Mcp| remove(&stage.rig.root().join(&COPY[1..]));
    let a_copy = |mcp: &mut Mcp| {
        no_copy(mcp);
        mcp.ok("adb_shell", json!({"command": format!("cp -r {TREE} {COPY}")}))
    };
    stage
        .tool("adb_mkdir", json!({"path": COPY}))
        .before(no_copy)
        .library(async || files.make_folder(&copy, true).await);
    stage
        .tool("adb_file_copy", json!({"source": TREE, "destination": COPY, "recursive": true}))
        .before(no_copy)
        .library(async || files.copy(&tree, &copy, Copying { recursive: true, replace: false }).await);
    stage
        .tool("adb_file_move", json!({"source": TREE, "destination": COPY}))
        .once(no_copy)
        .after("adb_file_move", json!({"source": COPY, "destination": TREE}))
        .library(async || files.rename(&tree, &copy).await);
    stage
        .tool("adb_file_chmod", json!({"path": COPY, "mode": "750", "recursive": true}))
        .once(a_copy)
        .library(async || files.set_mode(&copy, &"750".parse()?, true).await);
    stage
        .tool("adb_file_chown", json!({"path": COPY, "owner": "shell:shell", "recursive": true}))
        .once(a_copy)
        .library(async || stage.device.as_root().await?.files().set_owner(&copy, &"shell:shell".parse()?, true).await);
    stage
        .tool("adb_rm", json!({"path": COPY, "recursive": true}))
        .before(a_copy)
        .library(async || files.remove(&copy, true).await);
    stage.tool("adb_file_touch", json!({"path": "/sdcard/new"})).library(async || files.touch(&new, None).await);
    let replacement = Replacement { find: "some", replace: "much", global: true, line: None, backup: false };
    stage
        .tool("adb_file_replace", json!({"path": "/sdcard/new", "find": "some", "replace": "much"}))
        .before(|_| fs::copy(stage.rig.root().join(&TEXT[1..]), stage.rig.root().join("sdcard/new")).unwrap())
        .library(async || files.replace(&new, &replacement).await);
}

fn transfers(stage: &Stage) {
    let (device, local, remote) = (&stage.device, stage.host.project().join("copy"), stage.rig.root().join(&COPY[1..]));
    let film = stage.rig.root().join("sdcard/film");
    if ["adb_pull, a file", "adb_push, a file"].iter().any(|label| stage.table.wants(label)) {
        let (block, mut file) = (noise(10_000_000), fs::File::create(&film).unwrap());
        (0..stage.size.pick(5, 500)).for_each(|_| file.write_all(&block).unwrap());
    }
    for (what, source) in [("a tree", TREE), ("a file", "/sdcard/film")] {
        let pull = json!({"remotePath": source, "localPath": "copy"});
        stage
            .tool(&format!("adb_pull, {what}"), pull.clone())
            .before(|_| remove(&local))
            .library(async || device.pull(source, &local).await);
        stage
            .tool(&format!("adb_push, {what}"), json!({"localPath": "copy", "remotePath": COPY}))
            .once(|mcp| {
                remove(&local);
                mcp.ok("adb_pull", pull.clone())
            })
            .before(|_| remove(&remote))
            .library(async || device.push(&local, COPY).await);
        if remote.exists() {
            let original = stage.rig.root().join(&source[1..]);
            Ran::of(Command::new("diff").arg("-rq").arg(original).arg(&remote)).ok();
        }
        remove(&remote);
    }
    remove(&film);
    remove(&local);
}

fn path(text: &str) -> DevicePath {
    text.parse().unwrap()
}

/// Removes a file or a tree, if it is there.
pub(super) fn remove(path: &std::path::Path) {
    Ran::of(Command::new("rm").arg("-rf").arg(path)).ok();
}
