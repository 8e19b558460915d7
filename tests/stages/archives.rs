//! The least of gzip, tar and zip that makes a fixture.

use std::io::Write;

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// POSIX ustar.
pub fn tar(files: &[(&str, String)]) -> Vec<u8> {
    let mut archive = Vec::new();
    for (name, content) in files {
        let mut header = [0; 512];
        let size = format!("{:011o}", content.len());
        let fields = [
            (0, *name),
            (100, "0000644"),
            (124, &size),
            (148, "        0"),
            (257, "ustar\x0000"),
        ];
        for (start, field) in fields {
            header[start..][..field.len()].copy_from_slice(field.as_bytes());
        }
        let checksum = format!(
            "{:06o}\0",
            header.iter().map(|&byte| u32::from(byte)).sum::<u32>()
        );
        header[148..155].copy_from_slice(checksum.as_bytes());
        archive.extend(header.into_iter().chain(content.bytes()));
        archive.resize(archive.len().next_multiple_of(512), 0);
    }
    archive.extend([0; 1024]);
    archive
}

/// Stored, not compressed.
pub fn zip(files: &[(&str, String)]) -> Vec<u8> {
    let (short, long) = (
        |n: usize| (n as u16).to_le_bytes(),
        |n: usize| (n as u32).to_le_bytes(),
    );
    let (mut entries, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in files {
        let mut crc = flate2::Crc::new();
        crc.update(content.as_bytes());
        let (name, size) = (name.as_bytes(), long(content.len()));
        let version_and_date = b"\x14\0\0\0\0\0\0\0\x21\0".as_slice();
        let shared = [
            version_and_date,
            &crc.sum().to_le_bytes(),
            &size,
            &size,
            &long(name.len()),
        ]
        .concat();
        directory.extend(
            [
                b"PK\x01\x02\x14\0",
                &shared[..],
                &[0; 10],
                &long(entries.len()),
                name,
            ]
            .concat(),
        );
        entries.extend([b"PK\x03\x04", &shared[..], name, content.as_bytes()].concat());
    }
    let count = short(files.len());
    let (size, start) = (long(directory.len()), long(entries.len()));
    [
        &entries[..],
        &directory,
        b"PK\x05\x06\0\0\0\0",
        &count,
        &count,
        &size,
        &start,
        &[0; 2],
    ]
    .concat()
}
