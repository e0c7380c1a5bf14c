use crate::prelude::*;

#[test]
fn every_kind_of_authentication_reaches_a_shell() {
    let host = Host::new();
    for auth in [Auth::None, Auth::Key(host.public_key()), Auth::Tls] {
        let rig = Rig::builder().auth(auth).phone(Phone::builder()).start();
        let mut mcp = host.mcp(&["-s", &rig.serial(), "--allow", "adb_shell"]);
        assert_has!(mcp.ok("adb_shell", json!({"command": "id"})), "uid=2000");
    }
}
