//! `seaworthy profile`: its flags, and what it prints and saves.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

use crate::atomic_file;
use crate::exit::Exit;
use crate::output::{to_raw_stdout, to_stderr};
use crate::profile::{
    self, Matcher, Measurements, Phases, ProfileOptions, ReadProgress, ServerOptions, Window,
};
use crate::report::counted;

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
    namespaces: Vec<String>,

    /// Add a label matcher to every query, such as cluster=prod; may be repeated
    #[arg(long = "match", value_name = "MATCHER")]
    matchers: Vec<Matcher>,

    /// A container is starting until it is this old
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration_in(1, 3600))]
    startup_window: Duration,

    /// A container is steady once it is this old
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration_in(1, DAY))]
    steady_after: Duration,

    /// Write the profiles file that `lint --profiles` and the webhook read
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write a report with a chart of every container
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,
}

// The address and the headers are plain strings here because clap quotes a value that it refuses.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Server")]
struct ServerArgs {
    /// Address of Prometheus, Thanos, Mimir or VictoriaMetrics, with its path prefix if it has one
    #[arg(long, value_name = "URL")]
    prometheus: String,

    /// File that holds a bearer token [env: SEAWORTHY_PROMETHEUS_TOKEN holds the token itself]
    #[arg(long, value_name = "FILE", conflicts_with = "username")]
    token_file: Option<PathBuf>,

    /// User for basic authentication
    #[arg(long, value_name = "NAME")]
    username: Option<String>,

    /// File that holds that user's password [env: SEAWORTHY_PROMETHEUS_PASSWORD holds the password itself]
    #[arg(long, value_name = "FILE", requires = "username")]
    password_file: Option<PathBuf>,

    /// Send a header, such as 'X-Scope-OrgID: shop'; may be repeated
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,

    /// Trust the certificates in this PEM file instead of the public authorities
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,

    /// Most queries to run at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    concurrency: u8,

    /// How long to wait for one query
    #[arg(long, value_name = "DURATION", default_value = "150s", value_parser = duration_in(1, 3600))]
    request_timeout: Duration,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    for path in args.output.iter().chain(&args.html) {
        check_destination(path)?;
    }
    let measurements = measure_with_progress_bar(&args.options()?)?;
    if let Some(path) = &args.html {
        save(path, &profile::page(&measurements))?;
    }
    if let Some(path) = &args.output {
        save(path, &profile::profiles_file(&measurements))?;
    }
    to_raw_stdout(|out| out.write_all(profile::table(&measurements).as_bytes()))?;
    to_stderr(|out| {
        for notice in &measurements.notices {
            writeln!(out, "notice: {}", seaworthy_policies::inert(notice))?;
        }
        let containers = counted(measurements.container_count(), "container");
        writeln!(out, "Profiled {containers} with {} queries.", measurements.queries)
    })?;
    Ok(Exit::Clean)
}

fn measure_with_progress_bar(options: &ProfileOptions) -> Result<Measurements> {
    let style = ProgressStyle::with_template("Reading history {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    profile::measure(options, &|progress| match progress {
        ReadProgress::Started { steps } => {
            bar.reset_eta();
            bar.set_length(steps as u64);
        }
        ReadProgress::StepDone => bar.inc(1),
    })
}

/// Refuses a mistyped path before minutes of queries instead of after them.
fn check_destination(path: &Path) -> Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(
        folder.is_dir(),
        "cannot write {}: there is no folder {}",
        path.display(),
        folder.display()
    );
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    Ok(())
}

fn save(path: &Path, text: &str) -> Result<()> {
    atomic_file::write(path, text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

impl Args {
    fn options(&self) -> Result<ProfileOptions> {
        ensure!(
            self.startup_window <= self.steady_after,
            "--startup-window must not be longer than --steady-after, which is {}",
            humantime::format_duration(self.steady_after)
        );
        let end = self.until.unwrap_or_else(Timestamp::now).as_second();
        Ok(ProfileOptions {
            server: self.server.options(),
            window: Window { start: end - self.since.as_secs() as i64, end },
            phases: Phases {
                startup: self.startup_window.as_secs_f64(),
                steady_after: self.steady_after.as_secs_f64(),
            },
            namespaces: self.namespaces.clone(),
            matchers: self.matchers.clone(),
        })
    }
}

impl ServerArgs {
    fn options(&self) -> ServerOptions {
        ServerOptions {
            url: self.prometheus.clone(),
            token_file: self.token_file.clone(),
            username: self.username.clone(),
            password_file: self.password_file.clone(),
            headers: self.headers.clone(),
            ca_file: self.ca_file.clone(),
            concurrency: self.concurrency,
            request_timeout: self.request_timeout,
        }
    }
}

/// A parser of durations from `least` to `most` seconds.
fn duration_in(least: u64, most: u64) -> impl Fn(&str) -> Result<Duration, String> + Clone {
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
