use crate::prelude::*;

#[test]
fn an_interactive_shell_is_raw_and_sized_and_a_transfer_shows_a_bar() {
    let rig = Rig::builder().link("usb2").start();
    Ran::of(python(&Host::with(rig.serial()).env("TERM", "xterm"), "terminal.py").arg(PROGRAM)).ok();
}
