//! A chart repository, an OCI registry and a Git remote on loopback, which stop when dropped.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use seaworthy_builders::yaml::blocking;

use crate::project::{Project, Run};

/// Counts connections, and has each answered on a thread of its own.
pub(super) struct Listener {
    pub(super) address: String,
    visits: Arc<AtomicUsize>,
    is_stopped: Arc<AtomicBool>,
}

impl Listener {
    pub(super) fn new(answer: impl Fn(TcpStream) + Send + Sync + 'static) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = socket.local_addr().unwrap().to_string();
        let listener = Self { address, visits: Arc::default(), is_stopped: Arc::default() };
        let (visits, is_stopped) = (listener.visits.clone(), listener.is_stopped.clone());
        let answer = Arc::new(answer);
        std::thread::spawn(move || {
            for stream in socket.incoming().flatten() {
                if is_stopped.load(Ordering::SeqCst) {
                    return;
                }
                visits.fetch_add(1, Ordering::SeqCst);
                let answer = answer.clone();
                std::thread::spawn(move || answer(stream));
            }
        });
        listener
    }

    pub(super) fn visits(&self) -> usize {
        self.visits.load(Ordering::SeqCst)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(&self.address);
    }
}

/// Runs a program in `folder` with none of the user's own settings, and returns what it printed.
#[track_caller]
pub(super) fn tool(folder: &Project, line: &str) -> String {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let run = Run::of(isolated(command.args(words).current_dir(folder.path("")), folder));
    assert_eq!(run.code, 0, "{line}: {run:?}");
    run.stdout + &run.stderr
}

/// Gives Helm, Git and the linter a home in `folder`.
pub(super) fn isolated<'a>(command: &'a mut Command, folder: &Project) -> &'a mut Command {
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", folder.path(".home")).env("GIT_CONFIG_NOSYSTEM", "1")
}

/// Makes `web-VERSION.tgz`, a chart with one finding that is named after the release and the version.
pub(super) fn package(folder: &Project, version: &str) {
    folder.write("web/Chart.yaml", format!("apiVersion: v2\nname: web\nversion: {version}\n"));
    let budget = blocking("web").replacen("name: web", "name: {{ .Release.Name }}-VERSION", 1);
    folder.write("web/templates/pdb.yaml", budget.replace("VERSION", version));
    tool(folder, "helm package web");
}

pub(super) struct ChartRepository {
    pub(super) listener: Listener,
    pub(super) folder: Project,
}

impl ChartRepository {
    /// `authorization` is the value of the header that each request must have, if any.
    pub(super) fn new(versions: &[&str], authorization: Option<&'static str>) -> Self {
        let folder = Project::of(&[]);
        let root = folder.path("");
        let listener = Listener::new(move |mut stream| {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or("");
            let is_allowed =
                authorization.is_none_or(|value| head.iter().any(|line| line.ends_with(value)));
            let (status, body) = match fs::read(root.join(path.trim_start_matches('/'))) {
                _ if !is_allowed => ("401 Unauthorized", Vec::new()),
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 Not Found", Vec::new()),
            };
            let length = body.len();
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
            );
            let _ = stream.write_all(&body);
        });
        let repository = Self { listener, folder };
        for version in versions {
            repository.publish(version);
        }
        repository
    }

    pub(super) fn publish(&self, version: &str) {
        package(&self.folder, version);
        tool(&self.folder, "helm repo index .");
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.listener.address)
    }
}

/// The real registry, behind a listener that counts its visitors.
pub(super) struct Registry {
    pub(super) listener: Listener,
    folder: Project,
    process: Child,
}

impl Registry {
    pub(super) fn new() -> Self {
        let config = "version: 0.1\nstorage: {inmemory: {}}\nhttp: {addr: '127.0.0.1:0'}\n";
        let folder = Project::of(&[("config.yaml", config)]);
        let log_path = folder.path("log");
        let log = File::create(&log_path).unwrap();
        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(folder.path("config.yaml"));
        let process = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let listener = Listener::new(move |mut client| {
            let address = (0..600).find_map(|_| {
                let log = fs::read_to_string(&log_path).ok()?;
                let address =
                    log.split("listening on ").nth(1).and_then(|rest| rest.split_once('"'));
                if address.is_none() {
                    std::thread::sleep(Duration::from_millis(100));
                }
                Some(address?.0.to_owned())
            });
            let mut server = TcpStream::connect(address.unwrap()).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            std::thread::spawn(move || io::copy(&mut from, &mut to));
            let _ = io::copy(&mut server, &mut client);
        });
        Self { listener, folder, process }
    }

    /// Returns the chart's digest.
    pub(super) fn publish(&self, version: &str) -> String {
        package(&self.folder, version);
        let said =
            tool(&self.folder, &format!("helm push --plain-http web-{version}.tgz {}", self.url()));
        said.split_whitespace().find(|word| word.starts_with("sha256:")).unwrap().to_owned()
    }

    pub(super) fn url(&self) -> String {
        format!("oci://{}/charts", self.listener.address)
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// `git daemon`, which is started for each connection.
pub(super) struct GitRemote {
    pub(super) listener: Listener,
    pub(super) folder: Project,
}

impl GitRemote {
    pub(super) fn new() -> Self {
        let folder = Project::of(&[]);
        tool(&folder, "git init --initial-branch=main platform");
        let base = format!("--base-path={}", folder.path("").canonicalize().unwrap().display());
        let listener = Listener::new(move |stream| {
            let mut command = Command::new("git");
            command.args(["daemon", "--inetd", "--export-all", "--log-destination=none", &base]);
            command.stdin(OwnedFd::from(stream.try_clone().unwrap())).stdout(OwnedFd::from(stream));
            command.status().unwrap();
        });
        Self { listener, folder }
    }

    pub(super) fn git(&self, line: &str) -> String {
        let identity = "-c user.name=Test -c user.email=test@example.com";
        tool(&self.folder, &format!("git -C platform {identity} {line}")).trim().to_owned()
    }

    /// Commits a folder `deploy` whose one finding is called `name`. Returns the commit.
    pub(super) fn commit(&self, name: &str) -> String {
        self.folder.write("platform/deploy/pdb.yaml", blocking(name));
        self.git("add --all");
        self.git(&format!("commit --message={name}"));
        self.git("rev-parse HEAD")
    }

    pub(super) fn url(&self) -> String {
        format!("git://{}/platform", self.listener.address)
    }
}
