//! The same command lines through stock adb and adbwire, each against its own real adbd.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use simulated_phone::Apk;

use crate::prelude::*;

/// Every file that the tests begin with has this time.
const THEN: u64 = 1_500_000_000;

/// One program, with its own computer and device. In a line of shell text it is called `adb`.
struct Side {
    program: &'static str,
    host: Host,
    rig: Rig,
}

impl Side {
    fn new(program: &'static str) -> Self {
        let rig = Rig::builder().phone(Phone::builder()).start();
        // Stock adb's server must not look for emulators or phones.
        let host = Host::with(rig.serial()).env("ADB_MDNS", 0).env("ADB_LOCAL_TRANSPORT_MAX_PORT", 1).env("ADB_USB", 0);
        let side = Self { program, host: host.env("PATH", "/usr/bin:/bin"), rig };
        side.run("adb connect $ANDROID_SERIAL; adb wait-for-device");
        side.add_files();
        side
    }

    fn add_files(&self) {
        let odd = ["a b", "it's \"q\"", "$(x);*", "-rf", "né 日本", "new\nline", "back\\slash"].map(str::as_bytes);
        let names =
            odd.into_iter().chain([&b"latin\xe9"[..]]).map(|name| Path::new("tree").join(OsStr::from_bytes(name)));
        let mut files: Vec<_> = names.map(|name| (name, b"odd".to_vec())).collect();
        let plain = [
            ("one", b"1\n".into()),
            ("empty", vec![]),
            ("big", noise(300_000)),
            ("tree/deep/er/text", b"ab".repeat(50_000)),
        ];
        files.extend(plain.map(|(name, content)| (name.into(), content)));
        for (name, content) in files {
            let file = fs::File::open(self.host.write(name, content)).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(THEN)).unwrap();
        }
        self.host.write("base.apk", Apk::new("com.example.shop").build());
        self.run("chmod 750 one; mkdir links; cp -p one links/; ln -s one links/near; ln -s /nowhere links/broken")
            .ok();
    }

    fn run(&self, line: &str) -> Ran {
        let script = format!("adb() {{ '{}' \"$@\"; }}; T=/data/local/tmp; set -o pipefail; {line}", self.program);
        Ran::of(self.host.program("/bin/bash").args(["-c", &script]))
    }

    /// The exit code, stdout without timings, and every file on both ends.
    fn outcome(&self, line: &str) -> (i32, String, BTreeMap<PathBuf, String>) {
        let ran = self.run(line);
        let lines = ran.stdout.split_inclusive('\n').map(|line| match line.split_once(" skipped. ") {
            Some((counts, rate)) => format!("{counts} skipped, {}\n", rate.split(['(', 'b']).nth(1).unwrap()),
            None => line.into(),
        });
        let mut files = BTreeMap::new();
        describe(&self.host.project(), "host".as_ref(), &mut files);
        describe(&self.rig.root().join("data/local/tmp"), "device".as_ref(), &mut files);
        // Stock adb 34 prints a failed transfer's error on stdout, and counts files that did not arrive.
        let failed_transfer = ran.code != 0 && (line.contains("adb push") || line.contains("adb pull"));
        (ran.code, lines.filter(|_| !failed_transfer).collect(), files)
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        self.run("adb kill-server");
    }
}

fn describe(path: &Path, name: &Path, files: &mut BTreeMap<PathBuf, String>) {
    let facts = path.symlink_metadata().unwrap();
    let description = if facts.is_symlink() {
        format!("link to {:?}", path.read_link().unwrap())
    } else if facts.is_dir() {
        path.read_dir().unwrap().flatten().for_each(|it| describe(&it.path(), &name.join(it.file_name()), files));
        "folder".into()
    } else {
        let hash = fs::read(path).unwrap().iter().fold(0u64, |hash, byte| hash.wrapping_mul(31) ^ u64::from(*byte));
        format!("{:o}, {} bytes, {hash:x}, time kept: {}", facts.mode(), facts.len(), facts.mtime() as u64 == THEN)
    };
    files.insert(name.into(), description);
}

/// Each line comes with the exit code that both must give, so that two failures cannot pass for agreement.
fn compare(lines: &[(i32, &str)]) {
    let [stock, ours] = ["/usr/bin/adb", PROGRAM].map(Side::new);
    for (code, line) in lines {
        let [theirs, ours] = [&stock, &ours].map(|side| side.outcome(line));
        assert_eq!((theirs.0, ours.0, &ours.1), (*code, *code, &theirs.1), "{line}");
        let names = theirs.2.keys().chain(ours.2.keys());
        let differing = names.map(|name| (name, theirs.2.get(name), ours.2.get(name))).find(|(_, a, b)| a != b);
        assert_eq!(differing, None, "{line}: stock's file, then ours");
    }
}

#[test]
fn shell_and_exec_out() {
    compare(&[
        (0, "adb shell echo a '\"b  c\"' '$((1+2))' -n --help"),
        (7, "adb shell 'echo out; echo err >&2; exit 7'"),
        (0, "adb shell 'echo err >&2' 2>&1 >/dev/null"),
        (127, "adb shell no-such-command"),
        (137, "adb shell 'kill -9 $$'"),
        (0, "adb shell -x 'echo err >&2; exit 7'"),
        (0, "adb shell \"cat > $T/piped\" < big"),
        (0, "adb shell cat < big | cmp - big"),
        (0, "adb shell true < /dev/zero"),
        (0, "echo unread | { adb shell -n echo; cat; }"),
        (3, "printf 'echo script\\nexit 3\\n' | adb shell"),
        (1, "adb shell -t tty"),
        (0, "adb shell -tt 'test -t 0 && echo terminal'"),
        (1, "adb shell -tt -T 'test -t 0'"),
        (0, "adb shell echo $'\\xe9' | od -c"),
        (0, "adb exec-out cat $T/piped | cmp - big"),
        (0, "adb exec-out echo 'a  b' '$HOME' \"it's\" '' -n"),
        (0, "adb exec-out 'echo err >&2; echo tty > /dev/tty; exit 7'"),
        (0, "adb version | sed -n 1p"),
    ]);
}

#[test]
fn push_and_pull() {
    compare(&[
        (0, "adb push one $T"),
        (0, "adb push empty $T/made/on/the/way"),
        (0, "adb push big $T/one"),
        (0, "adb push --sync big $T/one"),
        (0, "adb push -z lz4 one big tree $T/made"),
        (0, "adb push -Z tree $T/renamed"),
        (0, "adb push tree/. $T/content"),
        (0, "adb push tree/ $T/content"),
        (0, "adb push links $T"),
        (0, "adb push links/near $T/followed"),
        (1, "adb push one big $T/missing"),
        (1, "adb push missing empty $T"),
        (1, "adb push one /proc/one"),
        (0, "adb pull $T/made/on/the/way"),
        (0, "adb pull -a $T/made/one kept"),
        (0, "adb pull $T/one way"),
        (0, "adb pull -a -z zstd $T/renamed back"),
        (0, "adb pull $T/renamed back"),
        (0, "mkdir some; adb pull $T/one $T/made some"),
        (0, "mkdir flat; adb pull $T/renamed/. flat"),
        (0, "adb pull $T/links/near through-link"),
        (1, "adb pull $T/missing"),
        (1, "adb pull $T/one $T/empty missing"),
    ]);
}

#[test]
fn logcat_and_packages() {
    compare(&[
        (0, "adb shell 'log -t Probe one; log -p e -t Probe two; log -t Other three' 2>&1"),
        (0, "adb logcat -d -b main -v raw -s Probe | grep -v ^--"),
        (0, "adb logcat -d -b main -v brief Probe:E '*:S' | grep -v ^-- | tr -d '0-9 '"),
        (0, "adb logcat -c && adb logcat -d"),
        (0, "adb install --no-streaming -r base.apk | tail -1"),
        (0, "adb shell pm list packages shop"),
        (0, "! adb install --no-streaming missing.apk >/dev/null"),
        (0, "adb uninstall com.example.shop"),
        (1, "adb uninstall com.example.shop"),
    ]);
}
