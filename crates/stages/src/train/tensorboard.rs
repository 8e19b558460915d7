//! Scalars in TensorBoard's event format: protocol buffers in TFRecord frames.

use std::path::Path;

use quire_core::{IoContext, Result};
use quire_neural::Epoch;
use quire_tables::{Job, Output};

/// Writes the whole history anew. Each epoch's number stands in for the clock, so a run repeats its
/// bytes.
pub(super) fn write(folder: &Path, history: &[Epoch], job: &Job) -> Result<()> {
    let mut records = Vec::new();
    // Event { wall_time = 1, step = 2, file_version = 3, summary = 5 }
    let mut event = |step: usize, body: Vec<u8>| {
        frame(
            &[
                &[0x09][..],
                &(step as f64).to_le_bytes(),
                &[0x10],
                &varint(step),
                &body,
            ]
            .concat(),
            &mut records,
        )
    };
    event(0, field(3, b"brain.Event:2"));
    for (number, epoch) in (1..).zip(history) {
        let scalars = [
            ("loss/train", Some(epoch.train_loss)),
            ("loss/valid", epoch.valid_loss),
            ("accuracy/valid", epoch.valid_accuracy),
            ("rate", Some(epoch.rate)),
        ];
        // Summary { repeated Value value = 1 }, and Value { tag = 1, simple_value = 2 }
        let value = |(tag, value): (&str, Option<f32>)| {
            Some(field(
                1,
                &[
                    &field(1, tag.as_bytes())[..],
                    &[0x15],
                    &value?.to_le_bytes(),
                ]
                .concat(),
            ))
        };
        event(
            number,
            field(
                5,
                &scalars
                    .into_iter()
                    .filter_map(value)
                    .collect::<Vec<_>>()
                    .concat(),
            ),
        );
    }
    std::fs::create_dir_all(folder).writing(folder)?;
    let mut output = Output::create(&folder.join("events.out.tfevents.quire"), job)?;
    output.put(&records)?;
    output.commit()
}

fn varint(number: usize) -> Vec<u8> {
    let groups = std::iter::successors(Some(number), |rest| {
        Some(rest >> 7).filter(|&rest| rest > 0)
    });
    groups
        .map(|rest| (rest & 0x7f) as u8 | if rest > 0x7f { 0x80 } else { 0 })
        .collect()
}

/// A length-delimited field.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2][..], &varint(content.len()), content].concat()
}

fn frame(record: &[u8], records: &mut Vec<u8>) {
    const CRC32C: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    for part in [&(record.len() as u64).to_le_bytes(), record] {
        records.extend(part);
        records.extend(
            CRC32C
                .checksum(part)
                .rotate_right(15)
                .wrapping_add(0xa282_ead8)
                .to_le_bytes(),
        );
    }
}
