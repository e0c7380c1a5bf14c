use simulated_phone::Buffer;

use super::*;

const REGISTRY: &str = "last known state:
  Phone Id=0
    mCallState=1
    mServiceState={mVoiceRegState=0(IN_SERVICE), mDataRegState=0(IN_SERVICE), mOperatorAlphaLong=Net, Inc, mOperatorAlphaShort=N, getRilDataRadioTechnology=20(NR_SA), mNetworkRegistrationInfos=[NetworkRegistrationInfo{ registrationState=HOME cellIdentity=CellIdentityNr:{ mPci = 7 mTac = 1***2 mNrArfcn = 632448 mBands = [78, 77] mMcc = 001 mMnc = 01 mNci = 9223372036854775807 mAdditionalPlmns = {} }}]}
    mSignalStrength=SignalStrength:{mLte=CellSignalStrengthLte: rssi=2147483647 rsrp=2147483647 level=0,mNr=CellSignalStrengthNr:{ ssRsrp = -88 ssRsrq = 2147483647 ssSinr = 15 level = 4 },primary=CellSignalStrengthNr}
    mDataConnectionState=2
    mCellInfo=[CellInfoLte:{mRegistered=NO CellIdentityLte:{ mCi=2147483647 mPci=352 mEarfcn=100} CellSignalStrengthLte: rssi=-69 rsrp=-94 rssnr=246 level=3}]
  Phone Id=1
    mCallState=0
    mServiceState={mVoiceRegState=3(POWER_OFF), mDataRegState=3(POWER_OFF), mOperatorAlphaLong=null, mOperatorAlphaShort=null}
local logs:
    mServiceState={mVoiceRegState=0(IN_SERVICE)}
";

#[test]
fn cells_and_signals_are_read_for_each_slot() {
    let (mut mcp, phone, _host) = start();
    phone.reply("dumpsys telephony.registry", Reply::out(REGISTRY));
    assert_has!(mcp.ok("adb_telephony", json!({})), "1 of 2 slots in service");
    holds(
        mcp.value("adb_telephony", json!({})),
        json!({"slots/0/call": "ringing", "slots/0/data": "connected", "slots/0/operator": "Net, Inc", "slots/0/technology": "NR_SA",
            "slots/1/service": "radio off", "slots/1/call": "idle", "slots/1/operator": NOTHING}),
    );
    holds(
        mcp.value("adb_cell_identity", json!({})),
        json!({"cells/0/mnc": "01", "cells/0/id": NOTHING, "cells/0/redacted": ["area"], "cells/0/bands": [78, 77]}),
    );
    holds(mcp.value("adb_signal_detail", json!({})), json!({"signals/0/rsrpDbm": -88, "signals/0/rsrqDb": NOTHING}));
    holds(
        mcp.value("adb_neighboring_cells", json!({})),
        json!({"cells/0/pci": 352, "cells/0/registered": false, "cells/0/sinrDb": 24.6}),
    );
    phone.reply("dumpsys telephony.registry", Reply::out("Permission Denial: can't dump\n"));
    mcp.fails("adb_telephony", json!({}), "PERMISSION_DENIED");
}

#[test]
fn a_device_without_telephony_is_unsupported() {
    let (mut mcp, phone, _host) = serve(Phone::builder().tv());
    phone.reply("dumpsys", Reply::out(REGISTRY));
    phone.reply("content", Reply::out("No result found.\n"));
    for tool in
        "telephony cell_identity signal_detail neighboring_cells baseband_info carrier_config modem_logs ril_start"
            .split(' ')
    {
        mcp.fails(&format!("adb_{tool}"), json!({}), "UNSUPPORTED");
    }
}

#[test]
fn the_imei_is_read_only_on_request() {
    let (mut mcp, phone, _host) = start();
    for (key, value) in
        [("gsm.sim.state", "ABSENT,LOADED"), ("gsm.operator.alpha", ",Net"), ("persist.radio.multisim.config", "dsds")]
    {
        phone.model().set_property(key, value);
    }
    phone.reply(
        "service call",
        Reply::out("Result: Parcel(\n 0x0: 0f '....4.9.0.1.5.4.2.0.'\n 0x1: 00 '3.2.3.7.5.1.8...')\n"),
    );
    holds(
        mcp.value("adb_baseband_info", json!({})),
        json!({"simMode": "DSDS", "sims/0/operator": NOTHING, "sims/1/operator": "Net"}),
    );
    assert_eq!(phone.count("service"), 0);
    holds(mcp.value("adb_baseband_info", json!({"includeImei": true})), json!({"imei": "490154203237518"}));
    phone.reply("service call", Reply::out("Result: Parcel(ffffffff '....u.i.d. .2.0.0.0.')\n"));
    assert_has!(mcp.ok("adb_baseband_info", json!({"includeImei": true})), "imei=PERMISSION_DENIED");
}

#[test]
fn the_carriers_password_is_masked_and_a_denial_is_named() {
    let (mut mcp, phone, _host) = start();
    let dump = "Phone Id = 0\n  Default Values from CarrierConfigManager : \n    volte = false\n  mConfigFromDefaultApp : \n    volte = true\n";
    phone.reply("dumpsys carrier_config", Reply::out(dump));
    phone.reply(
        "content",
        Reply::err("Error while accessing provider:telephony\njava.lang.SecurityException: No permission\n", 0),
    );
    let row =
        "Row: 0 name=Net, apn=web, type=default,mms, protocol=IP, mcc=001, mnc=01, user=NULL, password=se, user=cret\n";
    phone.reply("content query --uri content://telephony/carriers/preferapn", Reply::out(row));
    let value = mcp.value("adb_carrier_config", json!({}));
    assert_has!(value["errors"]["carrierIds"].to_string(), "PERMISSION_DENIED");
    assert!(!value.to_string().contains("cret"));
    holds(
        value,
        json!({"apn/type": "default,mms", "apn/password": "***", "slots/0/overrides/volte": "true", "slots/0/defaults/volte": "false"}),
    );
}

#[test]
fn the_radio_log_is_read_and_watched() {
    let (mut mcp, phone, _host) = start();
    let log = |tag: &str, message: &str| phone.model().log_text(Buffer::Radio, 9, 'D', tag, message);
    log("RILJ", "GET_IMEI 490154203237518");
    log("SST", "polling");
    log("RILJ", "later");
    let text = mcp.ok("adb_modem_logs", json!({"lines": 1, "grep": "imei"}));
    assert_has!(text, "radio 1 of 1, framework 0 of 0, ril 1 of 1, kernel unread (ROOT_REQUIRED", "GET_IMEI ***");
    phone.reply("id", Reply::out("uid=0(root)\n"));
    phone.reply("dmesg", Reply::out("[1.0] cpif: CP booted\n[2.0] usb: in April\n"));
    holds(mcp.value("adb_modem_logs", json!({})), json!({"kernel/lines": ["[1.0] cpif: CP booted"], "ril/total": 2}));

    phone.model().log_text(Buffer::Main, 9, 'D', "PhoneGlobals", "newest");
    let framework = mcp.value("adb_modem_logs", json!({"lines": 1}))["framework"].take();
    assert_has!(framework, r#""total":2"#, "PhoneGlobals: newest");

    let session = mcp.value("adb_ril_start", json!({"includeKernel": true}))["session"].clone();
    log("RILJ", "> SEND_SMS");
    log("RILJ", "< SIGNAL_STRENGTH");
    let mut text = String::new();
    eventually("the signal's line", || {
        text = mcp.ok("adb_ril_poll", json!({"session": session, "category": "signal"}));
        text.contains("SIGNAL")
    });
    assert_has!(text, "1 new line, 1 more unread; signal 1\nsignal ");
    holds(
        mcp.value("adb_ril_stop", json!({"session": "all"})),
        json!({"watchers/0/categories": {"signal": 1, "sms": 1}}),
    );
    assert_has!(mcp.ok("adb_ril_poll", json!({"session": session, "raw": true})), "9 D RILJ: > SEND_SMS");
    for tool in ["adb_ril_poll", "adb_ril_stop"] {
        mcp.fails(tool, json!({"session": "ril_99"}), "NOT_FOUND");
    }
}

#[test]
fn at_commands_need_root_and_dangerous_ones_approval() {
    let (mut mcp, phone, host) = start();
    mcp.fails("adb_at_detect", json!({}), "ROOT_REQUIRED");
    mcp.fails("adb_at_probe", json!({}), "ROOT_REQUIRED");
    mcp.fails("adb_at_send", json!({"command": "AT"}), "ROOT_REQUIRED");
    mcp.fails("adb_at_batch", json!({"commands": ["AT"]}), "ROOT_REQUIRED");
    for tool in ["adb_shannon_session", "adb_at_cross_validate"] {
        mcp.fails(tool, json!({"port": "/dev/block/sda"}), "PATH_NOT_ALLOWED");
    }
    holds(mcp.value("adb_shannon_session", json!({})), json!({"ready": false, "missing": "chipset"}));
    phone.model().set_property("gsm.version.baseband", "g5123b-1-240101-B-2");
    phone.model().set_property("ro.build.expect.baseband", "other");
    assert_has!(mcp.ok("adb_at_cross_validate", json!({})), "Mismatch", "only properties were compared");
    let answer = host.mcp(&["--toolsets=all"]).call("adb_at_send", json!({"command": "AT+CFUN=0", "force": true}));
    assert!(answer.is_error && answer.text.starts_with("APPROVAL"), "{}", answer.text);
}
