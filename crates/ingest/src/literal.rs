//! Lists and objects that were printed into a cell, as JSON or as Python and NumPy print them.

use serde_json::{Map, Value};

const DEEPEST: usize = 32;

/// Nothing for a cell that is anything else, such as `[none yet]`.
pub(crate) fn parse(cell: &str) -> Option<Value> {
    let cell = cell.trim();
    if cell == "set()" {
        return Some(Value::Array(Vec::new()));
    }
    if !cell.starts_with(['[', '{']) && !cell.starts_with("('") {
        return None;
    }
    serde_json::from_str(cell).ok().or_else(|| {
        let mut python = Python(cell);
        python.value(DEEPEST).filter(|_| python.0.is_empty())
    })
}

/// What commas separate inside brackets or braces, outside double quotes.
pub(crate) fn bare_items(cell: &str) -> Option<Vec<&str>> {
    let inside = |(opening, closing)| cell.trim().strip_prefix(opening)?.strip_suffix(closing);
    let items = [('[', ']'), ('{', '}')].into_iter().find_map(inside)?;
    Some(
        comma_separated(items)
            .filter(|item| !item.is_empty())
            .collect(),
    )
}

pub(crate) fn comma_separated(items: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let separates = move |c: char| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    };
    items
        .split(separates)
        .map(|item| item.trim().trim_matches('"'))
}

/// What is left to read.
struct Python<'a>(&'a str);

impl Python<'_> {
    fn eat(&mut self, mark: char) -> bool {
        let rest = self.0.trim_start().strip_prefix(mark);
        rest.map(|rest| self.0 = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if let Some(quote) = ['\'', '"'].into_iter().find(|&quote| self.eat(quote)) {
            return self.string(quote).map(Value::String);
        }
        // NumPy 2 prints a scalar with its type, as in `np.str_('a')`.
        if let Some(typed) = self.0.trim_start().strip_prefix("np.") {
            self.0 = typed.split_once('(')?.1;
            return self.value(depth.checked_sub(1)?).filter(|_| self.eat(')'));
        }
        let brackets = [('[', ']'), ('(', ')'), ('{', '}')];
        match brackets.into_iter().find(|pair| self.eat(pair.0)) {
            Some((_, closing)) => self.collection(closing, depth.checked_sub(1)?),
            None => self.word(),
        }
    }

    fn collection(&mut self, closing: char, depth: usize) -> Option<Value> {
        let (mut items, mut entries) = (Vec::new(), Map::new());
        while !self.eat(closing) {
            match self.value(depth)? {
                Value::String(key) if self.eat(':') => {
                    drop(entries.insert(key, self.value(depth)?))
                }
                item => items.push(item),
            }
            // NumPy prints no commas.
            self.eat(',');
        }
        match (items.is_empty(), entries.is_empty()) {
            (_, true) => Some(items.into()),
            (true, false) => Some(entries.into()),
            (false, false) => None,
        }
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let (mut chars, mut text) = (self.0.chars(), String::new());
        loop {
            text.push(match chars.next()? {
                '\\' => match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    kind @ ('x' | 'u' | 'U') => {
                        let digits = 2 << "xuU".find(kind)?;
                        let hex: String = chars.by_ref().take(digits).collect();
                        char::from_u32(u32::from_str_radix(&hex, 16).ok()?)?
                    }
                    other => other,
                },
                end if end == quote => break,
                other => other,
            });
        }
        self.0 = chars.as_str();
        Some(text)
    }

    fn word(&mut self) -> Option<Value> {
        let rest = self.0.trim_start();
        let end = rest.find(|c: char| c.is_whitespace() || ",])}".contains(c))?;
        self.0 = &rest[end..];
        match &rest[..end] {
            "True" => Some(true.into()),
            "False" => Some(false.into()),
            "None" | "nan" => Some(Value::Null),
            number => Some(Value::Number(number.trim_end_matches('.').parse().ok()?)),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parse;

    #[test]
    fn each_way_of_printing_is_read() {
        for (cell, value) in [
            (r#"["it's", 'a\xe9, b']"#, json!(["it's", "aé, b"])),
            ("['a' 'b']", json!(["a", "b"])),
            ("[0. 1. 0.]", json!([0, 1, 0])),
            ("('a',)", json!(["a"])),
            ("[np.str_('a'), np.int64(2)]", json!(["a", 2])),
            ("set()", json!([])),
            ("{'a', 'b'}", json!(["a", "b"])),
            ("{'a': True, 'b': None}", json!({ "a": true, "b": null })),
        ] {
            assert_eq!(parse(cell), Some(value), "{cell}");
        }
    }

    #[test]
    fn brackets_alone_make_no_list() {
        for cell in [
            "[none yet]",
            "[1-5]",
            "['a'] or so",
            "[0, 10)",
            "(1)",
            "{x}",
            "['a",
        ] {
            assert_eq!(parse(cell), None, "{cell}");
        }
    }
}
