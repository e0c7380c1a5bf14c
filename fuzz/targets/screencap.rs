//! Raw and PNG screenshots, through to the picture that a model gets.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| adbwire::android::screen::fuzz(data));
