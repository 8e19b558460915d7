//! Charts as inline SVG.

use maud::{Markup, html};

use crate::table::name;

/// Left, right, top and bottom.
const MARGINS: [f64; 4] = [54.0, 20.0, 10.0, 42.0];
const SIZE: [f64; 2] = [400.0, 270.0];
const MAP_SIZE: [f64; 2] = [440.0, 400.0];
/// A line has about this many points at most.
const LINE_POINTS: usize = 250;
/// The room that a letter of a word on a map takes.
const LETTER: [f64; 2] = [6.4, 12.0];

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Scale {
    #[default]
    Linear,
    /// Ticks at whole numbers only.
    Whole,
    Percent,
    /// The values are base-10 logarithms of what the axis shows.
    Log,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mark {
    #[default]
    Line,
    LineWithDots,
    /// Each bar reaches to the next point.
    Bars,
    /// A map: one dot for each point.
    Dots,
    /// A map: each series is a word at one point. Those that would overlap an earlier one are left
    /// out.
    Words,
}

#[derive(Default)]
pub(crate) struct Chart<'a> {
    pub title: &'a str,
    pub note: &'a str,
    /// The label and scale of x, then of y.
    pub axes: [(&'a str, Scale); 2],
    pub mark: Mark,
    pub series: Vec<(String, Vec<[f64; 2]>)>,
    /// A dashed line to compare with.
    pub guide: Option<[[f64; 2]; 2]>,
}

/// Round numbers that span the values, about five of them.
fn ticks(values: impl Iterator<Item = f64> + Clone, scale: Scale) -> Vec<f64> {
    let (low, high) = (
        values.clone().fold(f64::MAX, f64::min),
        values.fold(f64::MIN, f64::max),
    );
    let rough = ((high - low) / 5.0).max(match scale {
        Scale::Whole | Scale::Log => 1.0,
        Scale::Percent => 0.01,
        Scale::Linear => 1e-3,
    });
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|multiple| multiple * power >= rough * 0.999)
        .unwrap_or(10.0)
        * power;
    let last = (high / step - 1e-9).ceil() as i64;
    (((low / step + 1e-9).floor() as i64).min(last - 1)..=last)
        .map(|count| count as f64 * step)
        .collect()
}

fn spell(value: f64, scale: Scale) -> String {
    match scale {
        Scale::Percent => format!("{:.0}%", 100.0 * value),
        Scale::Log if (0.0..=4.0).contains(&value) => format!("{:.0}", 10f64.powf(value)),
        Scale::Log => format!("1e{value:.0}"),
        Scale::Whole if value >= 1e6 => format!("{}M", value / 1e6),
        Scale::Whole if value >= 1e3 => format!("{}k", value / 1e3),
        _ => ((value * 1e3).round() / 1e3).to_string(),
    }
}

impl Chart<'_> {
    /// Nothing where there is no point to draw.
    pub fn draw(mut self) -> Markup {
        self.series.iter_mut().for_each(|(_, points)| {
            points.retain(|point| point.iter().all(|value| value.is_finite()))
        });
        self.series.retain(|(_, points)| !points.is_empty());
        if self.series.is_empty() {
            return html! {};
        }
        let size = if matches!(self.mark, Mark::Dots | Mark::Words) {
            MAP_SIZE
        } else {
            SIZE
        };
        let points = self
            .series
            .iter()
            .flat_map(|series| &series.1)
            .chain(self.guide.iter().flatten());
        // A map or a logarithmic axis would waste much of its room in reaching round numbers.
        let axis = |axis: usize| {
            let (values, scale) = (points.clone().map(|point| point[axis]), self.axes[axis].1);
            let (mut ticks, tight) = (
                ticks(values.clone(), scale),
                [
                    values.clone().fold(f64::MAX, f64::min),
                    values.fold(f64::MIN, f64::max),
                ],
            );
            let inside = |tick: &f64| (tight[0]..=tight[1]).contains(tick);
            if (size == MAP_SIZE || scale == Scale::Log)
                && ticks.iter().filter(|tick| inside(tick)).count() > 1
            {
                ticks.retain(inside);
                return (ticks, tight);
            }
            let ends = [ticks[0], ticks[ticks.len() - 1]];
            (ticks, ends)
        };
        let [(xs, x_ends), (ys, y_ends)] = [0, 1].map(axis);
        let share = |[low, high]: [f64; 2], value: f64| (value - low) / (high - low);
        let [left, right, top, bottom] = MARGINS;
        let place = |[x, y]: [f64; 2]| {
            [
                left + share(x_ends, x) * (size[0] - left - right),
                size[1] - bottom - share(y_ends, y) * (size[1] - top - bottom),
            ]
            .map(|value| (value * 10.0).round() / 10.0)
        };
        let [(x_label, x_scale), (y_label, y_scale)] = self.axes;
        html! {
            figure {
                figcaption { (self.title) }
                svg viewBox={ "0 0 " (size[0]) " " (size[1]) } role="img" aria-label={ (self.title) ": " (y_label) " by " (x_label) } {
                    @for &tick in &ys {
                        @let y = place([xs[0], tick])[1];
                        line x1=(left) x2=(size[0] - right) y1=(y) y2=(y) {}
                        text x=(left - 6.0) y=(y) dy="4" text-anchor="end" { (spell(tick, y_scale)) }
                    }
                    @for &tick in &xs {
                        text x=(place([tick, ys[0]])[0]) y=(size[1] - bottom + 17.0) text-anchor="middle" { (spell(tick, x_scale)) }
                    }
                    text x=((size[0] + left - right) / 2.0) y=(size[1] - 6.0) text-anchor="middle" { (x_label) }
                    text transform="rotate(-90)" x=((bottom - top - size[1]) / 2.0) y="12" text-anchor="middle" { (y_label) }
                    @if let Some([from, to]) = self.guide.map(|ends| ends.map(place)) {
                        line.guide x1=(from[0]) y1=(from[1]) x2=(to[0]) y2=(to[1]) {}
                    }
                    (self.marks(&place, size[0]))
                }
                @if self.series.len() > 1 && self.mark != Mark::Words {
                    ul.legend { @for (number, (label, _)) in self.series.iter().enumerate() {
                        li { i class={ "series-" (number) } {} (name(label)) }
                    } }
                }
                @if !self.note.is_empty() { p.note { (self.note) } }
            }
        }
    }

    fn marks(&self, place: &dyn Fn([f64; 2]) -> [f64; 2], width: f64) -> Markup {
        if self.mark == Mark::Words {
            let mut shown: Vec<([f64; 2], f64, &str)> = Vec::new();
            for (word, points) in &self.series {
                let half = LETTER[0] * word.chars().count() as f64 / 2.0;
                let [x, y] = place(points[0]);
                let x = x.max(MARGINS[0] + half).min(width - half);
                if shown.iter().all(|(other, reach, _)| {
                    (other[0] - x).abs() > half + reach + 3.0 || (other[1] - y).abs() > LETTER[1]
                }) {
                    shown.push(([x, y], half, word));
                }
            }
            return html! { @for ([x, y], _, word) in shown {
                text.word x=(format!("{x:.1}")) y=(y) text-anchor="middle" { (quire_core::wording::printable(word)) }
            } };
        }
        let path = |points: &[[f64; 2]], step: &dyn Fn([f64; 2]) -> String| {
            points
                .iter()
                .map(|&point| step(place(point)))
                .collect::<String>()
        };
        // The last series is the largest of a map's, and goes underneath.
        html! { @for (number, (_, points)) in self.series.iter().enumerate().rev() {
            g class={ "series-" (number) } {
                @if matches!(self.mark, Mark::Line | Mark::LineWithDots) {
                    @let thinned = Vec::from_iter(points.iter().step_by(points.len().div_ceil(LINE_POINTS)).chain(points.last()).copied());
                    polyline points=(path(&thinned, &|[x, y]| format!("{x},{y} "))) {}
                }
                @if matches!(self.mark, Mark::Dots | Mark::LineWithDots) {
                    path.dots.faint[self.mark == Mark::Dots] d=(path(points, &|[x, y]| format!("M{x} {y}h0"))) {}
                }
                @for ends in points.windows(2).filter(|_| self.mark == Mark::Bars) {
                    @let ([x, y], [next, floor]) = (place(ends[0]), place([ends[1][0], 0.0]));
                    path.bars d=(format!("M{x} {floor}V{y}H{:.1}V{floor}", next - 1.0)) {}
                }
            }
        } }
    }
}
