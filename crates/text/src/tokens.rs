//! Cuts text into words and punctuation marks.

use unicode_normalization::char::is_combining_mark;

/// Runs of letters, digits and underscores, and every other visible character on its own.
/// Ideographs and kana stand alone too, so that word n-grams work where words have no spaces.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let mut length = first.len_utf8();
        if joins(first) {
            length += rest.as_bytes()[length..]
                .iter()
                .take_while(|byte| byte.is_ascii_alphanumeric())
                .count();
            length += rest[length..]
                .find(|c| !joins(c))
                .unwrap_or(rest.len() - length);
        }
        let (token, after) = rest.split_at(length);
        rest = after;
        Some(token)
    })
}

/// Whether a token is a word or number, not punctuation.
pub fn is_word(token: &str) -> bool {
    token.starts_with(char::is_alphanumeric)
}

#[inline]
fn joins(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    let stands_alone = matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}');
    // Persian and Indic scripts spell with the zero-width joiners.
    !stands_alone
        && (c.is_alphanumeric() || is_combining_mark(c) || matches!(c, '\u{200c}' | '\u{200d}'))
}

#[cfg(test)]
mod tests {
    use super::tokens;

    fn cut(text: &str) -> String {
        tokens(text).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn punctuation_is_kept() {
        assert_eq!(
            cut(" Don't pay £3.50--naïve_x! "),
            "Don|'|t|pay|£|3|.|50|-|-|naïve_x|!"
        );
    }

    #[test]
    fn other_scripts_are_cut_where_readers_would() {
        assert_eq!(cut("駅から5分 привет हिन्दी"), "駅|か|ら|5|分|привет|हिन्दी");
    }
}
