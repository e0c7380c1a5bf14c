use proptest::prelude::*;

use super::*;

const CODECS: [Option<Codec>; 3] = [None, Some(Codec::Lz4), Some(Codec::Zstd)];

/// What a device would send for this content.
fn answer(content: &[u8], codec: Option<Codec>) -> Vec<u8> {
    let mut wire = Vec::new();
    data::compress(content, codec, &mut wire).unwrap();
    [&wire[..], b"DONE\0\0\0\0"].concat()
}

fn received(mut wire: &[u8], codec: Option<Codec>) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    read_file(&mut wire, codec, |file| file.read_to_end(&mut content)).map(|_| content)
}

#[test]
fn an_upload_has_the_bytes_that_adbd_expects() {
    let mut wire = Vec::new();
    send_file(&mut wire, Upload { path: b"/a", mode: 0o100_644, mtime: 9, codec: None }, &b"hi"[..]).unwrap();
    assert_eq!(wire, b"SEND\x08\0\0\0/a,33188DATA\x02\0\0\0hiDONE\x09\0\0\0");
}

#[test]
fn a_failure_in_mid_file_keeps_the_devices_words() {
    for codec in CODECS {
        let mut wire = answer(&[7; 200_000], codec);
        wire.truncate(wire.len() - 8);
        wire.extend(b"FAIL\x04\0\0\0gone");
        assert_eq!(received(&wire, codec).unwrap_err().downcast::<Failure>().unwrap().0, "gone");
    }
}

#[test]
fn a_listing_cannot_name_a_path() {
    let dialect = Dialect::new(&Features::default());
    let listing = |name: &[u8]| {
        let entry = [b"DENT\xa4\x81\0\0\x05\0\0\0\0\0\0\0", &(name.len() as u32).to_le_bytes()[..], name];
        dialect.read_list(&mut &[&entry.concat()[..], b"DONE", &[0; 16]].concat()[..])
    };
    assert_eq!(listing(b"a b").unwrap()[0].metadata.unwrap().size, 5);
    for name in [&b"../x"[..], b"/x", b"", b"a\0", &[b'a'; 256]] {
        assert_eq!(listing(name).unwrap_err().kind(), io::ErrorKind::InvalidData);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn content_comes_back_whole_or_not_at_all(piece: Vec<u8>, repeats in 0usize..2000, codec in 0usize..3, cut: usize) {
        let (content, codec) = (piece.repeat(repeats), CODECS[codec]);
        let wire = answer(&content, codec);
        prop_assert_eq!(received(&wire, codec).unwrap(), content);
        prop_assert!(received(&wire[..cut % wire.len()], codec).is_err());
    }

    #[test]
    fn noise_in_a_compressed_file_is_an_error(noise in prop::collection::vec(any::<u8>(), 16..200), codec in 1usize..3) {
        prop_assert!(received(&answer(&noise, None), CODECS[codec]).is_err());
    }
}
