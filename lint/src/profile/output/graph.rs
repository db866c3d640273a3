//! Draws use against container age as inline SVG.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::wording;
use crate::profile::phases::Phases;

const WIDTH: f64 = 540.0;
const HEIGHT: f64 = 200.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 108.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = HEIGHT - 34.0;
const LINE_HEIGHT: f64 = 13.0;

pub(super) struct AgeGraph {
    pub(super) title: &'static str,
    /// Ages and amounts, for each start.
    pub(super) curves: Vec<Vec<(f64, f64)>>,
    /// Horizontal lines, such as the limit. The name of each is also its CSS class.
    pub(super) levels: [(&'static str, Option<f64>); 3],
    pub(super) write: fn(f64) -> String,
    /// A round distance between grid lines that is at least the one given.
    pub(super) round_up: fn(f64) -> f64,
}

impl AgeGraph {
    pub(super) fn draw(&self, phases: Phases) -> Markup {
        let mut levels: Vec<(&str, f64)> =
            self.levels.iter().filter_map(|&(name, amount)| Some((name, amount?))).collect();
        levels.sort_by(|left, right| right.1.total_cmp(&left.1));
        let amounts = self
            .curves
            .iter()
            .flatten()
            .map(|point| point.1)
            .chain(levels.iter().map(|level| level.1));
        let highest = amounts.fold(f64::MIN_POSITIVE, f64::max);
        let grid = (self.round_up)(highest / 4.0);
        let top = highest.max(grid) * 1.08;
        let x = |age: f64| (LEFT + (RIGHT - LEFT) * age / phases.sampled_until()).round();
        let y = |amount: f64| (BOTTOM - (BOTTOM - TOP) * amount / top).round();
        let points = |curve: &Vec<(f64, f64)>| {
            Vec::from_iter(curve.iter().map(|&(age, amount)| format!("{},{}", x(age), y(amount))))
                .join(" ")
        };
        // Starts that fall on the same pixels are drawn once.
        let curves: BTreeSet<String> =
            self.curves.iter().filter(|curve| !curve.is_empty()).map(points).collect();
        let labels = spread(levels.iter().map(|level| y(level.1)).collect());
        let age_step = (phases.sampled_until() / 360.0).ceil() as usize * 60;
        html! {
            figure {
                figcaption { (self.title) }
                svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label={ (self.title) " by container age" } {
                    rect.startup x=(LEFT) y=(TOP) width=(x(phases.startup) - LEFT) height=(BOTTOM - TOP) {}
                    @for amount in (0..=(top / grid) as u32).map(|line| f64::from(line) * grid) {
                        line.grid x1=(LEFT) x2=(RIGHT) y1=(y(amount)) y2=(y(amount)) {}
                        text x=(LEFT - 6.0) y=(y(amount) + 4.0) text-anchor="end" {
                            @if amount > 0.0 { ((self.write)(amount)) } @else { "0" }
                        }
                    }
                    @for age in (0..=phases.sampled_until() as u32).step_by(age_step).map(f64::from) {
                        text x=(x(age)) y=(BOTTOM + 15.0) text-anchor="middle" { (wording::seconds(age)) }
                    }
                    text x=((LEFT + RIGHT) / 2.0) y=(HEIGHT - 3.0) text-anchor="middle" { "container age" }
                    @for (&(name, amount), label) in levels.iter().zip(labels) {
                        line class={ "level " (name) } x1=(LEFT) x2=(RIGHT) y1=(y(amount)) y2=(y(amount)) {}
                        text class=(name) x=(RIGHT + 6.0) y=(label + 4.0) { (name) " " ((self.write)(amount)) }
                    }
                    // Drawn last, since a throttled start lies on the line of its limit.
                    @for curve in &curves {
                        // The first point is repeated so that a start with one sample shows as a dot.
                        polyline.start points={ (curve.split(' ').next().unwrap_or_default()) " " (curve) } {}
                    }
                }
            }
        }
    }
}

/// Moves labels, given from the top, down until none covers another.
fn spread(mut heights: Vec<f64>) -> Vec<f64> {
    for index in 1..heights.len() {
        heights[index] = heights[index].max(heights[index - 1] + LINE_HEIGHT);
    }
    heights
}
