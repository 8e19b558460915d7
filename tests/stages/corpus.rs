//! Seeded corpora of made-up words.

use serde_json::{Value, json};

/// SplitMix64 (Steele, Lea and Flood, 2014).
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) % bound as u64) as usize
    }

    /// Words that say nothing of any class.
    pub fn filler(&mut self, words: usize) -> String {
        (0..words)
            .map(|_| word(self.below(200)))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Three of the four words that belong to `class`, among filler.
    pub fn about(&mut self, class: usize) -> String {
        let phrase = |_| format!("{} {}", self.filler(2), class_word(class, self.below(4)));
        (0..3).map(phrase).collect::<Vec<_>>().join(" ")
    }
}

/// One of the four words that belong to `class`.
pub fn class_word(class: usize, which: usize) -> String {
    word(1000 + 4 * class + which)
}

fn word(number: usize) -> String {
    let mut random = Random(number as u64);
    (0..6)
        .map(|_| char::from(b'a' + random.below(26) as u8))
        .collect()
}

/// Rows that take the classes c0, c1... in turn.
pub fn topics(classes: usize, rows_each: usize) -> Vec<Value> {
    let mut random = Random(1);
    let row = |row| {
        let class = row % classes;
        json!({ "id": format!("r{row}"), "text": random.about(class), "label": format!("c{class}") })
    };
    (0..classes * rows_each).map(row).collect()
}

/// Two classes that the texts say nothing about.
pub fn noise(rows: usize) -> Vec<Value> {
    let mut random = Random(2);
    (0..rows)
        .map(|row| json!({ "text": random.filler(12), "label": format!("c{}", row % 2) }))
        .collect()
}

/// Each row has one of c0 to c2; one row in five also has c3, and one in twenty c4.
pub fn several_labels(rows: usize) -> Vec<Value> {
    let mut random = Random(3);
    let row = |row: usize| {
        let classes = [
            Some(row % 3),
            row.is_multiple_of(5).then_some(3),
            (row % 20 == 1).then_some(4),
        ];
        let (texts, labels): (Vec<_>, Vec<_>) = classes
            .into_iter()
            .flatten()
            .map(|class| (random.about(class), format!("c{class}")))
            .unzip();
        json!({ "id": format!("r{row}"), "text": texts.join(" "), "labels": labels })
    };
    (0..rows).map(row).collect()
}

pub fn with_column(mut rows: Vec<Value>, name: &str, value: impl Fn(usize) -> Value) -> Vec<Value> {
    rows.iter_mut()
        .enumerate()
        .for_each(|(index, row)| row[name] = value(index));
    rows
}
