//! A client of the Prometheus query API that retries a busy server and splits what is too large.

mod access;
mod answer;
mod matcher;

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use http::header::RETRY_AFTER;
use serde::de::DeserializeOwned;

use self::access::Access;
pub(crate) use self::access::ServerOptions;
use self::answer::{ErrorBody, Results, SuccessBody};
pub(super) use self::answer::{Sample, Series};
pub(crate) use self::matcher::Matcher;
use super::window::Window;

const ATTEMPTS: u32 = 7;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const LARGEST_ANSWER: u64 = 64 << 20;
/// A query over less than this many seconds is not split further.
const SHORTEST_SPLIT: i64 = 20 * 60;
/// How Prometheus, Thanos, Mimir and VictoriaMetrics say that a query passed one of their limits.
const LIMIT_WORDS: [&str; 4] = ["too many samples", "exceed", "limit", "not enough memory"];

pub(super) struct PrometheusClient {
    access: Access,
    queries: AtomicUsize,
    warnings: Mutex<BTreeSet<String>>,
}

enum QueryError {
    /// The same query may succeed later. The duration is the pause that the server asked for, if
    /// any.
    Busy(String, Option<Duration>),
    /// The query may succeed over a shorter time span.
    TooLarge(String),
    /// Asking again would not help.
    Permanent(String),
}

type HttpResult = Result<http::Response<ureq::Body>, ureq::Error>;

impl PrometheusClient {
    pub(super) fn new(options: &ServerOptions) -> Result<Self> {
        Ok(Self {
            access: Access::new(options)?,
            queries: AtomicUsize::new(0),
            warnings: Mutex::default(),
        })
    }

    pub(super) fn address(&self) -> &str {
        &self.access.address
    }

    pub(super) fn queries(&self) -> usize {
        self.queries.load(Ordering::Relaxed)
    }

    /// What the server said about its own answers, such as that one of its stores was down.
    pub(super) fn warnings(&self) -> Vec<String> {
        self.warnings.lock().map(|warnings| warnings.iter().cloned().collect()).unwrap_or_default()
    }

    /// The values that `label` has among the series of any of `selectors`, or of all series if
    /// there is none.
    pub(super) fn label_values(
        &self,
        label: &str,
        selectors: &[String],
        window: Window,
    ) -> Result<Vec<String>> {
        let url = format!("{}/api/v1/label/{label}/values", self.address());
        let (start, end) = (window.start.to_string(), window.end.to_string());
        let mut pairs = vec![("start", start.as_str()), ("end", &end)];
        pairs.extend(selectors.iter().map(|selector| ("match[]", selector.as_str())));
        let values: Result<Option<_>, _> = self.with_retries(|| {
            self.with_headers(self.access.agent.get(&url)).query_pairs(pairs.clone()).call()
        });
        values.map(Option::unwrap_or_default).map_err(|error| self.error(error))
    }

    /// Evaluates `query`, which is given the seconds to look back, at the end of `window`.
    ///
    /// If that is too much for the server each half is asked in turn, so rows can repeat.
    pub(super) fn over(
        &self,
        window: Window,
        query: &dyn Fn(i64) -> String,
    ) -> Result<Vec<Series>> {
        let url = format!("{}/api/v1/query", self.address());
        let (text, time) = (query(window.seconds()), window.end.to_string());
        // Thanos would otherwise answer from whichever stores are up.
        let form = [("query", text.as_str()), ("time", &time), ("partial_response", "false")];
        match self.with_retries::<Results>(|| {
            self.with_headers(self.access.agent.post(&url)).send_form(form)
        }) {
            Ok(results) => Ok(results.result.unwrap_or_default()),
            Err(QueryError::TooLarge(_)) if window.seconds() >= SHORTEST_SPLIT => {
                let [earlier, later] = window.halves();
                let mut rows = self.over(earlier, query)?;
                rows.extend(self.over(later, query)?);
                Ok(rows)
            }
            Err(error) => Err(self.error(error)),
        }
    }

    fn with_headers<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        self.access
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(name, value))
    }

    fn with_retries<T: DeserializeOwned>(
        &self,
        send: impl Fn() -> HttpResult,
    ) -> Result<T, QueryError> {
        let mut attempt = 1;
        loop {
            self.queries.fetch_add(1, Ordering::Relaxed);
            match read::<T>(send(), &self.access) {
                Ok(success) => {
                    if let Ok(mut warnings) = self.warnings.lock() {
                        warnings.extend(
                            success.warnings.iter().map(|warning| self.access.quote(warning)),
                        );
                    }
                    return Ok(success.data);
                }
                Err(QueryError::Busy(_, pause)) if attempt < ATTEMPTS => {
                    thread::sleep(
                        pause.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1))).min(LONGEST_PAUSE),
                    );
                    attempt += 1;
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn error(&self, error: QueryError) -> anyhow::Error {
        let (cause, advice) = match error {
            QueryError::Busy(cause, _) => {
                (cause, format!(" (tried {ATTEMPTS} times; a lower --concurrency may help)"))
            }
            QueryError::TooLarge(cause) => {
                (cause, " (even for a few minutes of one namespace)".to_owned())
            }
            QueryError::Permanent(cause) => (cause, String::new()),
        };
        anyhow!("{} {cause}{advice}", self.address())
    }
}

fn read<T: DeserializeOwned>(
    reply: HttpResult,
    access: &Access,
) -> Result<SuccessBody<T>, QueryError> {
    let (head, body) = reply.map_err(transport_error)?.into_parts();
    let mut bytes = Vec::new();
    // Counted here, after decompression.
    let mut reader = body.into_reader().take(LARGEST_ANSWER + 1);
    reader.read_to_end(&mut bytes).map_err(|error| transport_error(error.into()))?;
    if bytes.len() as u64 > LARGEST_ANSWER {
        return Err(QueryError::TooLarge(format!(
            "answered with over {} MiB",
            LARGEST_ANSWER >> 20
        )));
    }
    if !head.status.is_success() {
        return Err(status_error(&head, &bytes, access));
    }
    serde_json::from_slice(&bytes).map_err(|error| {
        let error = access.quote(&error.to_string());
        QueryError::Permanent(format!(
            "did not answer as Prometheus does ({error}); is the path prefix right?"
        ))
    })
}

fn transport_error(error: ureq::Error) -> QueryError {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    match error {
        ureq::Error::Timeout(_) => {
            QueryError::Permanent("did not answer in time; see --request-timeout".to_owned())
        }
        ureq::Error::Io(error)
            if matches!(
                error.kind(),
                BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof
            ) =>
        {
            QueryError::Busy(format!("dropped the connection: {error}"), None)
        }
        error if error.to_string().contains("certificate") => {
            QueryError::Permanent(format!("is not trusted: {error}; see --ca-file"))
        }
        error => QueryError::Permanent(format!("cannot be reached: {error}")),
    }
}

fn status_error(head: &http::response::Parts, body: &[u8], access: &Access) -> QueryError {
    let ErrorBody { kind, error } = serde_json::from_slice(body).unwrap_or_else(|_| {
        let text = String::from_utf8_lossy(body);
        ErrorBody {
            kind: String::new(),
            error: if text.contains("</") { String::new() } else { text.into_owned() },
        }
    });
    let answered = format!("answered {}", head.status);
    let explained = if error.trim().is_empty() {
        answered.clone()
    } else {
        format!("{answered}: {}", access.quote(&error))
    };
    match head.status.as_u16() {
        300..400 => QueryError::Permanent(format!(
            "{answered}; redirects are not followed, so give the final address"
        )),
        401 | 403 => {
            QueryError::Permanent(format!("{explained}; see --token-file, --username and --header"))
        }
        404 | 405 => QueryError::Permanent(format!("{answered}; is the path prefix right?")),
        _ if kind == "timeout" => QueryError::TooLarge(explained),
        429 | 502..=504 => {
            let seconds =
                head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            QueryError::Busy(explained, seconds.map(Duration::from_secs))
        }
        400 | 422 if LIMIT_WORDS.iter().any(|words| error.contains(words)) => {
            QueryError::TooLarge(explained)
        }
        _ => QueryError::Permanent(explained),
    }
}
