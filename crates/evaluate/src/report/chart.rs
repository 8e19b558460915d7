//! Line charts as inline SVG.

use maud::{Markup, html};

const SIZE: [f64; 2] = [420.0, 260.0];
/// Left, right, top and bottom.
const MARGINS: [f64; 4] = [52.0, 14.0, 26.0, 42.0];

pub(super) struct Chart<'a> {
    pub x_label: &'a str,
    pub y_label: &'a str,
    /// Whether x is the base-10 logarithm of what the axis shows.
    pub log_x: bool,
    /// At most two, each with its name.
    pub lines: Vec<(&'a str, Vec<[f64; 2]>)>,
}

/// Round numbers that span the values, about five of them, no closer than `least_step`.
fn ticks(values: impl Iterator<Item = f64> + Clone, least_step: f64) -> Vec<f64> {
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
    let rough = ((high - low) / 5.0).max(least_step);
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * power >= rough).unwrap_or(10.0) * power;
    let first = (low / step).floor() as i64;
    (first..=((high / step).ceil() as i64).max(first + 1)).map(|count| count as f64 * step).collect()
}

impl Chart<'_> {
    pub fn draw(&self) -> Markup {
        let along = |axis: usize| self.lines.iter().flat_map(|line| &line.1).map(move |point| point[axis]);
        let (xs, ys) = (ticks(along(0), 1.0), ticks(along(1), 1e-3));
        let ([left, right, top, bottom], share) =
            (MARGINS, |ticks: &[f64], value: f64| (value - ticks[0]) / (ticks[ticks.len() - 1] - ticks[0]));
        let x = |value| format!("{:.1}", left + share(&xs, value) * (SIZE[0] - left - right));
        let y = |value| format!("{:.1}", SIZE[1] - bottom - share(&ys, value) * (SIZE[1] - top - bottom));
        let spelled = |value: f64| ((value * 1e3).round() / 1e3).to_string();
        html! {
            svg viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" aria-label={ (self.y_label) " by " (self.x_label) } {
                @for &tick in &ys {
                    line x1=(left) x2=(SIZE[0] - right) y1=(y(tick)) y2=(y(tick)) {}
                    text x=(left - 6.0) y=(y(tick)) dy="4" text-anchor="end" { (spelled(tick)) }
                }
                @for &tick in &xs {
                    text x=(x(tick)) y=(SIZE[1] - bottom + 16.0) text-anchor="middle" { @if self.log_x { "1e" } (spelled(tick)) }
                }
                text x=((SIZE[0] + left) / 2.0) y=(SIZE[1] - 6.0) text-anchor="middle" { (self.x_label) }
                text transform="rotate(-90)" x=(-SIZE[1] / 2.0) y="12" text-anchor="middle" { (self.y_label) }
                @for (number, (name, points)) in self.lines.iter().enumerate() {
                    g class={ "series-" (number) } {
                        polyline points=(points.iter().map(|point| format!("{},{}", x(point[0]), y(point[1]))).collect::<Vec<_>>().join(" ")) {}
                        text x=(left + 110.0 * number as f64) y="14" { "— " (name) }
                    }
                }
            }
        }
    }
}
