//! Splits by time, reading dates as people spell them.

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, NaiveTime};

use crate::draw::part_at;

/// Spellings that mean one thing wherever they are written. A two-digit year is tried before a
/// longer one.
const CLEAR_DATES: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%d %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d-%B-%y",
    "%d-%B-%Y",
    "%A, %B %d, %Y",
];
const DAY_FIRST: [&str; 6] = [
    "%d/%m/%y", "%d/%m/%Y", "%d-%m-%y", "%d-%m-%Y", "%d.%m.%y", "%d.%m.%Y",
];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%y", "%m-%d-%Y"];
const YEAR_FIRST: [&str; 3] = ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d"];
const TIMES: [&str; 4] = ["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// The part of each of `chosen`: the earliest rows first, and rows of one moment together.
/// Rows without a time go to the first part.
pub fn latest_last(times: &[Option<f64>], chosen: &[usize], shares: &[f64]) -> Vec<u8> {
    let mut dated: Vec<(f64, usize)> = chosen
        .iter()
        .enumerate()
        .filter_map(|(index, &row)| Some((times[row]?, index)))
        .collect();
    dated.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut parts, mut earlier) = (vec![0; chosen.len()], 0);
    for moment in dated.chunk_by(|a, b| a.0 == b.0) {
        let middle = (earlier as f64 + moment.len() as f64 / 2.0) / dated.len() as f64;
        let part = if earlier == 0 {
            0
        } else {
            part_at(middle, shares)
        };
        moment.iter().for_each(|&(_, index)| parts[index] = part);
        earlier += moment.len();
    }
    parts
}

/// Seconds or plain numbers; or the row that cannot be read, and why.
pub fn parse_times(
    cells: &[Option<&str>],
    format: Option<&str>,
) -> Result<Vec<Option<f64>>, (usize, &'static str)> {
    let read_all = |parse: &dyn Fn(&str) -> Option<f64>| -> Result<Vec<Option<f64>>, usize> {
        cells
            .iter()
            .enumerate()
            .map(|(row, cell)| cell.map(|cell| parse(cell).ok_or(row)).transpose())
            .collect()
    };
    if let Some(format) = format {
        return read_all(&|cell| seconds(cell, format))
            .map_err(|row| (row, "does not match --time-format"));
    }
    // 12.2023 comes before 01.2024, though it is the larger number.
    let month = |cell: &str| {
        seconds(&format!("1.{}", cell.replace(['/', '-'], ".")), "%d.%m.%Y").or_else(|| {
            ["%Y-%m", "%Y/%m", "%B %Y"]
                .iter()
                .find_map(|format| seconds(cell, format))
        })
    };
    if let Ok(months) =
        read_all(&|cell| month(cell).filter(|seconds| (-2.3e9..4.2e9).contains(seconds)))
    {
        return Ok(months);
    }
    let as_numbers = read_all(&|cell| cell.parse().ok().filter(|number: &f64| number.is_finite()));
    let with = |order: &[&str]| {
        read_all(&|cell| {
            let mailed = || {
                DateTime::parse_from_rfc2822(cell)
                    .ok()
                    .map(|moment| moment.timestamp() as f64)
            };
            order
                .iter()
                .chain(&CLEAR_DATES)
                .find_map(|format| seconds(cell, format))
                .or_else(mailed)
        })
    };
    let times = match &as_numbers {
        Ok(numbers) => Ok(numbers.clone()),
        &Err(not_a_number) => match (with(&DAY_FIRST), with(&MONTH_FIRST)) {
            (Ok(a), Ok(b)) => a
                .iter()
                .zip(&b)
                .position(|(a, b)| a != b)
                .map_or(Ok(b), |row| Err((row, "could be day first or month first"))),
            (Ok(times), _) | (_, Ok(times)) => Ok(times),
            (Err(a), Err(b)) => Err((
                a.max(b).max(not_a_number),
                "is not a date or number like the others",
            )),
        },
    }?;
    // Nearly any 15/03/24 can be read year first, but then the dates of one export span decades.
    let rival = match as_numbers {
        Ok(_) => read_all(&|cell| seconds(cell, "%Y.%m"))
            .ok()
            .map(|rival| (rival, "could be a decimal, or a year and a month")),
        Err(_) => with(&YEAR_FIRST)
            .ok()
            .filter(|rival| span(rival) < span(&times))
            .map(|rival| (rival, "could have its year first or last")),
    };
    match rival.and_then(|(rival, cause)| Some((first_out_of_order(&times, &rival)?, cause))) {
        Some(doubt) => Err(doubt),
        None => Ok(times),
    }
}

fn span(times: &[Option<f64>]) -> f64 {
    let known = || times.iter().flatten().copied();
    known().fold(f64::MIN, f64::max) - known().fold(f64::MAX, f64::min)
}

/// A row that two readings of a column put in different places.
fn first_out_of_order(a: &[Option<f64>], b: &[Option<f64>]) -> Option<usize> {
    let mut rows = Vec::from_iter((0..a.len()).filter_map(|row| Some((a[row]?, b[row]?, row))));
    rows.sort_by(|x, y| x.0.total_cmp(&y.0));
    let disagree = |pair: &&[(f64, f64, usize)]| {
        pair[0].0.total_cmp(&pair[1].0) != pair[0].1.total_cmp(&pair[1].1)
    };
    rows.windows(2).find(disagree).map(|pair| pair[0].2)
}

/// A date in `format`, perhaps followed by a time and a zone.
fn seconds(cell: &str, format: &str) -> Option<f64> {
    let mut parsed = Parsed::new();
    let rest = parse_and_remainder(&mut parsed, cell, StrftimeItems::new(format)).ok()?;
    // A format may stop at the month or the year.
    if parsed.day().is_none() && parsed.to_naive_date().is_err() {
        parsed
            .set_month(parsed.month().unwrap_or(1).into())
            .and(parsed.set_day(1))
            .ok()?;
    }
    let date = parsed
        .to_naive_date()
        .ok()
        .filter(|date| chrono::Datelike::year(date) >= 1000)?;
    let (time, zone) = match rest.strip_prefix(['T', ' ', ',']).map(str::trim_start) {
        None if rest.is_empty() => (parsed.to_naive_time().unwrap_or(NaiveTime::MIN), ""),
        rest => TIMES
            .iter()
            .find_map(|format| NaiveTime::parse_and_remainder(rest?, format).ok())?,
    };
    if !["", "Z", "UTC", "GMT"].contains(&zone.trim()) {
        chrono::format::parse(&mut parsed, zone.trim(), StrftimeItems::new("%#z")).ok()?;
    }
    Some(
        date.and_time(time).and_utc().timestamp_micros() as f64 / 1e6
            - f64::from(parsed.offset().unwrap_or(0)),
    )
}

#[cfg(test)]
mod tests {
    use super::parse_times;

    fn parse(cells: &[&str]) -> Result<Vec<f64>, (usize, &'static str)> {
        let cells: Vec<_> = cells.iter().copied().map(Some).collect();
        Ok(parse_times(&cells, None)?.into_iter().flatten().collect())
    }

    #[test]
    fn spellings_of_one_day_agree() {
        let spellings = [
            "2024-03-15",
            "2024/3/15",
            "15/03/2024",
            "15/3/24",
            "15.03.2024",
            "15 March 2024",
            "Mar 15, 2024",
            "15-Mar-24",
            "2024-03-15T02:00:00+02:00",
            "2024-03-15 12:00 AM",
            "Fri, 15 Mar 2024 00:00:00 +0000",
            "2024-03-15T00:00:00.000Z",
        ];
        // `date -u -d 2024-03-15 +%s`
        assert_eq!(
            parse(&spellings),
            Ok(vec![1_710_460_800.0; spellings.len()])
        );
    }

    #[test]
    fn a_second_likely_reading_is_refused() {
        assert_eq!(
            parse(&["23/01/28", "23/02/14", "24/01/05"]).unwrap_err().1,
            "could have its year first or last"
        );
        assert_eq!(
            parse(&["28/01/23", "14/02/23"]),
            parse(&["2023-01-28", "2023-02-14"])
        );
        assert!(parse(&["2024.9", "2024.10"]).is_err() && parse(&["2024.09", "2024.10"]).is_ok());
        assert_eq!(
            parse_times(&[Some("2024.3")], Some("%Y.%m")),
            parse_times(&[Some("1 March 2024")], None)
        );
    }

    #[test]
    fn the_column_settles_the_order_or_is_refused() {
        assert_eq!(
            parse(&["01/02/2024", "01/13/2024"]),
            parse(&["2024-01-02", "2024-01-13"])
        );
        assert_eq!(
            parse(&["01/01/2024", "01/02/2024"]),
            Err((1, "could be day first or month first"))
        );
        assert_eq!(
            parse(&["12.2023", "1/2024", "2024-02"]),
            parse(&["2023-12-01", "2024-01-01", "2024-02-01"])
        );
        assert_eq!(parse(&["2024-01-02", "soon"]).unwrap_err().0, 1);
    }
}
