//! The log, binary and as text, and the crashes found in it.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| adbwire::android::logs::fuzz(data));
