//! What an ADB server and its clients say to each other.
#![no_main]

use adb_proto::smart_socket::{Listed, ListedMapping, MappingRequest, Request, frame_len};

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop((text.as_bytes().first_chunk().map(frame_len), MappingRequest::parse(text), ListedMapping::parse_list(text)));
    drop(Listed::parse_list(text).iter().map(|device| device.line(true)).collect::<String>());
    for text in [text.into(), format!("host:{text}"), format!("host-serial:{text}")] {
        drop(Request::parse(&text).map(|(target, request)| request.encode(&target)));
    }
});
