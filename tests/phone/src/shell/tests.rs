use std::sync::Arc;

use super::Shell;
use crate::pipe::pipe;
use crate::process::SIGHUP;
use crate::{Phone, Process};

/// Runs each script on a new phone, in a writable folder, and compares its output.
fn check(cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        let reply = Phone::start().shell(&format!("cd /data/local/tmp; {script}"));
        assert_eq!(reply.text(), *expected, "{script}\n{}", String::from_utf8_lossy(&reply.stderr));
    }
}

#[test]
fn quoting_keeps_text_and_its_absence_loses_it() {
    check(&[
        (r#"printf '[%s]' 'a  b' "c $HOME" d\ e '' 'it'\''s'"#, "[a  b][c /][d e][][it's]"),
        (r#"printf '[%s]' a$b ~/notes '~/notes' "\$\x" #team"#, r"[a][//notes][~/notes][$\x]"),
        (r#"x='1  2'; printf '[%s]' $x "$x" $none "$none""#, "[1][2][1  2][]"),
        (r#"set -- 'a b' c; printf '[%s]' "$@" $# "$1""#, "[a b][c][2][a b]"),
    ]);
}

#[test]
fn lists_and_conditions_follow_exit_codes() {
    check(&[
        ("false && echo a || echo b; true || echo c; ! true; echo $?", "b\n1\n"),
        ("if [ 1 -gt 2 ]; then echo a; elif test -d /sdcard; then echo b; else echo c; fi", "b\n"),
        ("(exit 3); echo $?; { echo a; false; }; echo $?", "3\na\n1\n"),
        ("case a.png in *.jpg | x) echo j;; *.png) echo p;; esac", "p\n"),
        ("set -e; false || echo a; false; echo b", "a\n"),
        ("f() { echo $1; return 4; }; f x; echo $?", "x\n4\n"),
    ]);
}

#[test]
fn loops_repeat_and_can_be_left() {
    check(&[
        ("for x in a b c; do [ $x = b ] && continue; echo $x; done", "a\nc\n"),
        ("i=0; while :; do i=$((i + 2 * 2)); [ $i -ge 12 ] && break; done; echo $i", "12\n"),
        ("printf 'a b c\\nd\\n' | while read -r x y; do echo \"$y-$x\"; done", "b c-a\n-d\n"),
        ("while echo y; do :; done | head -n 2", "y\ny\n"),
    ]);
}

#[test]
fn substitutions_expand() {
    check(&[
        ("x=$(echo a; exit 2); echo $? $x `echo b` \"$(echo \"c  d\")\"", "2 a b c  d\n"),
        ("p=/a/b.tar.gz; echo ${p##*/} ${p%.*} ${p%%.*} ${q:-none}", "b.tar.gz /a/b.tar /a/b none\n"),
        ("touch a1 a2 b .a3; echo a* *[b2] '*' z* /data/local/t*p/b", "a1 a2 a2 b * z* /data/local/t*p/b\n"),
        ("x=1; (x=2); echo $x; command -v gzip", "1\n/system/bin/gzip\n"),
    ]);
}

#[test]
fn redirections_apply_in_order() {
    check(&[
        ("echo a >f; echo b >>f; cat <f", "a\nb\n"),
        ("{ echo a >&2; } 2>&1 >/dev/null; echo b >/dev/null 2>&1", "a\n"),
        ("echo a >f; exec 3<f; rm f; cat <&3", "a\n"),
        ("umask 077; mkdir d; : >f; stat -c %a d f", "700\n600\n"),
        ("echo a 2>&1 >/system/x; echo $?", "/system/bin/sh: can't create /system/x: Read-only file system\n1\n"),
    ]);
}

#[test]
fn jobs_can_be_awaited_and_killed() {
    check(&[
        ("(exit 5) & wait $!; echo $?; echo a & wait", "5\na\n"),
        ("sleep 600 & kill $!; wait $!; echo $?", "143\n"),
        ("true & wait; test -d /proc/$$; echo $?; test -d /proc/$!; echo $?", "0\n1\n"),
        ("trap 'echo bye $?' EXIT; (echo a); exit 2", "a\nbye 2\n"),
        ("trap 'echo hup' HUP; kill -HUP $$; echo on", "hup\non\n"),
    ]);
}

#[test]
fn a_kept_shell_answers_as_input_arrives_and_runs_traps_at_hang_up() {
    let phone = Phone::start();
    let ((stdin, feed), (answers, stdout)) = (pipe(), pipe());
    let process = Process::new(&phone.device, stdin, stdout.clone(), stdout);
    let host = Process::new(&phone.device, answers, feed, Arc::new(crate::pipe::Null));
    let task = process.task.clone();
    let shell = std::thread::spawn(move || Shell::new(process).main(None));
    host.out("trap 'rm /sdcard/held' EXIT; touch /sdcard/held\n{ cat; false\n} </dev/null; echo \"MARK$?\"\n").unwrap();
    assert_eq!(host.read_stdin(6).unwrap(), b"MARK1\n");
    assert!(phone.read_file("/sdcard/held").is_some());
    task.send(SIGHUP);
    assert_eq!(shell.join().unwrap(), 129);
    assert_eq!(phone.read_file("/sdcard/held"), None);
}

#[test]
fn what_is_unknown_is_recorded_and_what_is_merely_too_new_is_not() {
    let phone = Phone::builder().api(22).start();
    assert_eq!(["frob", "rm --frob x", "gzip", "echo 'open"].map(|line| phone.shell(line).status), [127, 127, 127, 1]);
    assert_eq!(phone.take_unknown(), ["frob", "rm --frob x", "shell syntax: echo 'open"]);
}

#[test]
#[should_panic(expected = "wm frob")]
fn an_unknown_subcommand_fails_the_test() {
    Phone::start().shell("wm frob");
}
