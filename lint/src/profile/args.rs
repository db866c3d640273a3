//! The flags of `seaworthy profile`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::prometheus::{AccessArgs, Matcher};
use super::window::Window;

const DAY: u64 = 24 * 3600;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// How much history to read, such as 12h or 30d
    #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = duration_in(60, 400 * DAY))]
    since: Duration,

    /// Where that history ends, such as 2026-03-01T12:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    until: Option<Timestamp>,

    /// Read only this namespace; may be repeated
    #[arg(long = "namespace", short, value_name = "NS")]
    pub(super) namespaces: Vec<String>,

    /// Add a label matcher to every query, such as cluster=prod; may be repeated
    #[arg(long = "match", value_name = "MATCHER")]
    pub(super) matchers: Vec<Matcher>,

    /// A container is starting until it is this old
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration_in(1, 3600))]
    startup_window: Duration,

    /// A container is steady once it is this old
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration_in(1, DAY))]
    steady_after: Duration,

    /// Write the profiles file that `lint --profiles` and the webhook read
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,

    /// Write a report with a chart of every container
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,

    #[command(flatten)]
    pub(super) access: AccessArgs,
}

/// The container ages, in seconds, that divide a start from steady running.
#[derive(Clone, Copy, Debug)]
pub(super) struct Phases {
    pub(super) startup: f64,
    pub(super) steady_after: f64,
}

impl Phases {
    /// How long a start is followed, to see it settle and to draw it.
    pub(super) fn horizon(self) -> f64 {
        self.startup + 180.0
    }
}

impl Args {
    pub(super) fn window(&self) -> Window {
        let end = self.until.unwrap_or_else(Timestamp::now).as_second();
        Window { start: end - self.since.as_secs() as i64, end }
    }

    pub(super) fn phases(&self) -> Result<Phases> {
        ensure!(
            self.startup_window <= self.steady_after,
            "--startup-window must not be longer than --steady-after, which is {}",
            humantime::format_duration(self.steady_after)
        );
        Ok(Phases {
            startup: self.startup_window.as_secs_f64(),
            steady_after: self.steady_after.as_secs_f64(),
        })
    }
}

pub(super) fn duration_in(
    least: u64,
    most: u64,
) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| {
        let duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
        let written = |seconds| match seconds % DAY {
            0 => format!("{}d", seconds / DAY),
            _ => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
        };
        if (least..=most).contains(&duration.as_secs()) {
            Ok(duration)
        } else {
            Err(format!("must be from {} to {}", written(least), written(most)))
        }
    }
}
