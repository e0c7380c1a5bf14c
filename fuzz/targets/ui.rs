//! UI dumps and window dumps, through to the text that a model gets.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| adbwire::android::ui::fuzz(text));
