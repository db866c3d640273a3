//! Spans of time, and how they are cut into queries.

/// History is read in pages of one day. No query then has more than 2,880 steps, and Prometheus
/// allows 11,000.
const PAGE_SECONDS: i64 = 24 * 3600;

/// From `start` to `end`, in Unix seconds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Window {
    pub(crate) start: i64,
    pub(crate) end: i64,
}

impl Window {
    pub(super) fn seconds(self) -> i64 {
        self.end - self.start
    }

    pub(super) fn holds(self, time: f64) -> bool {
        (self.start as f64..self.end as f64).contains(&time)
    }

    pub(super) fn pages(self) -> Vec<Self> {
        let starts = (self.start..self.end).step_by(PAGE_SECONDS as usize);
        starts.map(|start| Self { start, end: self.end.min(start + PAGE_SECONDS) }).collect()
    }

    pub(super) fn halves(self) -> [Self; 2] {
        let middle = self.start + self.seconds() / 2;
        [Self { end: middle, ..self }, Self { start: middle, ..self }]
    }
}

/// Cuts `items`, which are in time order, into at most `most` groups. The cuts are made at the
/// widest gaps, and only at those wider than `least_gap`.
pub(super) fn cut_at_gaps<T>(
    items: &[T],
    time: impl Fn(&T) -> f64,
    least_gap: f64,
    most: usize,
) -> Vec<&[T]> {
    let gap_before = |index: usize| time(&items[index]) - time(&items[index - 1]);
    let mut cuts: Vec<usize> =
        (1..items.len()).filter(|&index| gap_before(index) > least_gap).collect();
    cuts.sort_by(|&left, &right| gap_before(right).total_cmp(&gap_before(left)));
    cuts.truncate(most - 1);
    cuts.extend([0, items.len()]);
    cuts.sort_unstable();
    cuts.windows(2).map(|ends| &items[ends[0]..ends[1]]).filter(|group| !group.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::{Window, cut_at_gaps};

    #[test]
    fn pages_cover_the_window_once() {
        let pages = Window { start: 100, end: 200_000 }.pages();
        let ends: Vec<_> = pages.iter().map(|page| (page.start, page.end)).collect();
        assert_eq!(ends, [(100, 86_500), (86_500, 172_900), (172_900, 200_000)]);
    }

    #[test]
    fn cuts_at_the_widest_gaps_only() {
        let times = [0.0, 5.0, 100.0, 1000.0, 1001.0, 5000.0];
        assert_eq!(
            cut_at_gaps(&times, |time| *time, 10.0, 3),
            [&times[..3], &times[3..5], &times[5..]]
        );
        assert_eq!(cut_at_gaps(&times, |time| *time, 10.0, 8).len(), 4);
        assert!(cut_at_gaps(&times[..0], |time| *time, 10.0, 8).is_empty());
    }
}
