//! Minimal APKs: written for tests to install, and read by the installer.

use std::io::{Cursor, Read, Write};

const MANIFEST: &str = "AndroidManifest.xml";
const NONE: u32 = u32::MAX;
/// Android's own attributes and their resource ids. They come first in the string pool, in this order.
const ANDROID_ATTRIBUTES: [(&str, u32); 4] =
    [("name", 0x0101_0003), ("targetPackage", 0x0101_0021), ("versionCode", 0x0101_021b), ("versionName", 0x0101_021c)];
const ANDROID_NAMESPACE: &str = "http://schemas.android.com/apk/res/android";

/// What an APK's manifest says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Apk {
    pub package: String,
    pub version_code: u32,
    pub version_name: String,
    pub split: Option<String>,
    /// A runner's class and its target package.
    pub instrumentation: Option<(String, String)>,
    padding: usize,
}

impl Apk {
    /// The base APK of a package, at version 1.
    pub fn new(package: &str) -> Self {
        Self {
            package: package.into(),
            version_code: 1,
            version_name: "1.0".into(),
            split: None,
            instrumentation: None,
            padding: 0,
        }
    }

    pub fn version(self, code: u32, name: &str) -> Self {
        Self { version_code: code, version_name: name.into(), ..self }
    }

    pub fn split(self, name: &str) -> Self {
        Self { split: Some(name.into()), ..self }
    }

    pub fn instrumentation(self, runner: &str, target_package: &str) -> Self {
        Self { instrumentation: Some((runner.into(), target_package.into())), ..self }
    }

    /// Adds an uncompressed asset of this many bytes.
    pub fn padding(self, padding: usize) -> Self {
        Self { padding, ..self }
    }

    /// An unsigned zip with a binary manifest.
    pub fn build(&self) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        let deflated = stored.compression_method(zip::CompressionMethod::Deflated);
        for (name, content, options) in
            [(MANIFEST, self.manifest(), deflated), ("assets/padding", vec![0; self.padding], stored)]
        {
            zip.start_file(name, options).expect("memory is writable");
            zip.write_all(&content).expect("memory is writable");
        }
        zip.finish().expect("memory is writable").into_inner()
    }

    /// Reads any APK's manifest. None if it is not an APK.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut manifest = Vec::new();
        zip::ZipArchive::new(Cursor::new(bytes)).ok()?.by_name(MANIFEST).ok()?.read_to_end(&mut manifest).ok()?;
        let xml = apk_info_axml::AXML::new(&mut &manifest[..], None).ok()?;
        let value = |tag, name| xml.get_attribute_value(tag, name, None);
        Some(Self {
            package: value("manifest", "package")?,
            version_code: value("manifest", "versionCode").and_then(|code| code.parse().ok()).unwrap_or(0),
            version_name: value("manifest", "versionName").unwrap_or_default(),
            split: value("manifest", "split"),
            instrumentation: value("instrumentation", "name").zip(value("instrumentation", "targetPackage")),
            padding: 0,
        })
    }

    fn manifest(&self) -> Vec<u8> {
        let mut xml = BinaryXml { strings: ANDROID_ATTRIBUTES.map(|(name, _)| name.into()).into(), nodes: Vec::new() };
        let namespace = [xml.string("android"), xml.string(ANDROID_NAMESPACE)];
        xml.node(0x100, &namespace);
        let code = self.version_code.to_string();
        let mut root = vec![("versionCode", &code), ("versionName", &self.version_name), ("package", &self.package)];
        root.extend(self.split.iter().map(|split| ("split", split)));
        xml.element("manifest", &root, |xml| {
            if let Some((runner, target)) = &self.instrumentation {
                xml.element("instrumentation", &[("name", runner), ("targetPackage", target)], |_| {});
            }
            xml.element("application", &[], |_| {});
        });
        xml.node(0x101, &namespace);
        let resource_ids = chunk(0x180, &[], &words(&ANDROID_ATTRIBUTES.map(|(_, id)| id)));
        chunk(3, &[], &[xml.string_pool(), resource_ids, xml.nodes].concat())
    }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A resource chunk: type, header size and total size, the rest of the header, then the body.
fn chunk(kind: u32, header: &[u32], body: &[u8]) -> Vec<u8> {
    let header_len = 8 + 4 * header.len() as u32;
    [&words(&[kind | header_len << 16, header_len + body.len() as u32]), &words(header), body].concat()
}

struct BinaryXml {
    strings: Vec<String>,
    nodes: Vec<u8>,
}

impl BinaryXml {
    fn string(&mut self, text: &str) -> u32 {
        let index = self.strings.iter().position(|known| known == text).unwrap_or_else(|| {
            self.strings.push(text.into());
            self.strings.len() - 1
        });
        index as u32
    }

    fn node(&mut self, kind: u32, body: &[u32]) {
        self.nodes.extend(chunk(kind, &[1, NONE], &words(body)));
    }

    fn element(&mut self, tag: &str, attributes: &[(&str, &String)], inside: impl FnOnce(&mut Self)) {
        const STRING_VALUE: u32 = 0x0300_0008;
        const DECIMAL_VALUE: u32 = 0x1000_0008;
        const ATTRIBUTE_OFFSET_AND_SIZE: u32 = 20 | 20 << 16;
        let tag = self.string(tag);
        let mut start = vec![NONE, tag, ATTRIBUTE_OFFSET_AND_SIZE, attributes.len() as u32, 0];
        for &(name, value) in attributes {
            let (index, text) = (self.string(name), self.string(value));
            let namespace =
                if (index as usize) < ANDROID_ATTRIBUTES.len() { self.string(ANDROID_NAMESPACE) } else { NONE };
            start.extend(match value.parse() {
                Ok(number) if name == "versionCode" => [namespace, index, NONE, DECIMAL_VALUE, number],
                _ => [namespace, index, text, STRING_VALUE, text],
            });
        }
        self.node(0x102, &start);
        inside(self);
        self.node(0x103, &[NONE, tag]);
    }

    fn string_pool(&self) -> Vec<u8> {
        let (mut offsets, mut data) = (Vec::new(), Vec::new());
        for text in &self.strings {
            offsets.push(data.len() as u32);
            let units = [text.encode_utf16().count() as u16].into_iter().chain(text.encode_utf16()).chain([0]);
            data.extend(units.flat_map(u16::to_le_bytes));
        }
        data.resize(data.len().next_multiple_of(4), 0);
        let count = offsets.len() as u32;
        chunk(1, &[count, 0, 0, 28 + 4 * count, 0], &[words(&offsets), data].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_independent_parser_reads_the_manifest_back() {
        let apk =
            Apk::new("com.example.test").version(42, "4.2 β").split("config.en").instrumentation("a.Runner", "com.a");
        assert_eq!(Apk::read(&apk.build()), Some(apk));
        assert_eq!(Apk::read(b"not a zip"), None);
    }
}
