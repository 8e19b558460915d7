//! Keeps text in a CSV file from being run as a formula, in a way that reading can undo.
//!
//! The guard is a leading apostrophe. A cell such as `'=' is a sign` is a quotation and no guard,
//! so a formula that holds a closing apostrophe gets two.

fn is_formula(cell: &str) -> bool {
    let is_number = || {
        cell.replacen(',', ".", 1)
            .parse::<f64>()
            .is_ok_and(f64::is_finite)
    };
    cell.starts_with(['\t', '\r'])
        || cell.trim_start().starts_with(['=', '+', '-', '@']) && !is_number()
}

/// For a formula after any apostrophes: how many, and whether it seems to close a quotation.
fn apostrophes(cell: &str) -> Option<(usize, bool)> {
    let formula = Some(cell.trim_start_matches('\'')).filter(|rest| is_formula(rest))?;
    let closes = formula
        .split('\'')
        .skip(1)
        .any(|after| !after.starts_with(char::is_alphanumeric));
    Some((cell.len() - formula.len(), closes))
}

/// What to put in front of the cell.
pub(crate) fn guard(cell: &str) -> &'static str {
    match apostrophes(cell) {
        None | Some((1, true)) => "",
        Some((0, true)) => "''",
        Some(_) => "'",
    }
}

#[inline]
pub fn unguarded(cell: &str) -> &str {
    match cell.starts_with('\'').then(|| apostrophes(cell)).flatten() {
        None | Some((1, true)) => cell,
        Some((2, true)) => &cell[2..],
        Some(_) => &cell[1..],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_told_from_numbers() {
        for formula in ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=x", " =x", "-inf"] {
            assert_eq!(guard(formula), "'", "{formula}");
        }
        for plain in ["-1", "+3.5e2", "-0,5", "a=b", ""] {
            assert_eq!(guard(plain), "", "{plain}");
        }
    }

    #[test]
    fn every_short_cell_is_inert_and_comes_back() {
        for code in 0..5u32.pow(6) {
            let letter = |place| ["", "'", "=", "a", " "][(code / 5u32.pow(place) % 5) as usize];
            let cell: String = (0..6).map(letter).collect();
            let written = guard(&cell).to_owned() + &cell;
            assert!(!is_formula(&written), "{cell}");
            assert_eq!(unguarded(&written), cell);
        }
        assert_eq!(unguarded("'=' is a sign"), "'=' is a sign");
    }
}
