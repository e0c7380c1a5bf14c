//! The sync service's answers, and the decompressors behind them.
#![no_main]

use std::io::{self, Read};

use adb_proto::{
    banner::Features,
    sync::{self, Codec, Dialect},
};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for features in ["", "stat_v2,ls_v2"] {
        let dialect = Dialect::new(&Features::new(features));
        drop((dialect.read_stat(&mut &*data), dialect.read_list(&mut &*data), sync::read_stored(&mut &*data)));
    }
    let framed = [b"DATA", &(data.len() as u32).to_le_bytes(), data, b"DONE\0\0\0\0"].concat();
    for (mut wire, codec) in [(data, None), (&framed, Some(Codec::Lz4)), (&framed, Some(Codec::Zstd))] {
        drop(sync::read_file(&mut wire, codec, |file| io::copy(&mut file.take(16 << 20), &mut io::sink())));
    }
});
