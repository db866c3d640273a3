use crate::behavior::image::Image;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "state-without-volume",
    &[Note],
    include_str!("state_without_volume.md"),
    Check::Document(check),
);

struct Database {
    /// The last part of each image's name. The first is the official image, if there is one.
    images: &'static [&'static str],
    /// The names under which the image's entrypoint starts the server.
    servers: &'static [&'static str],
    /// Where the official image keeps its data.
    folder: &'static str,
}

const fn database(
    images: &'static [&'static str],
    servers: &'static [&'static str],
    folder: &'static str,
) -> Database {
    Database { images, servers, folder }
}

/// Redis and its kin are left out, since they are as often caches.
const DATABASES: [Database; 10] = [
    database(
        &["postgres", "postgresql", "postgis", "pgvector", "timescaledb"],
        &["postgres"],
        "/var/lib/postgresql",
    ),
    database(&["mysql", "percona-server"], &["mysqld"], "/var/lib/mysql"),
    database(&["mariadb"], &["mariadbd", "mysqld"], "/var/lib/mysql"),
    database(&["mongo", "mongodb"], &["mongod"], "/data/db"),
    database(&["cassandra"], &["cassandra"], "/var/lib/cassandra"),
    database(&["couchdb"], &[], "/opt/couchdb/data"),
    database(&["neo4j"], &["neo4j"], "/data"),
    database(&["clickhouse", "clickhouse-server"], &[], "/var/lib/clickhouse"),
    database(&["elasticsearch"], &["eswrapper"], "/usr/share/elasticsearch/data"),
    database(&["opensearch"], &["opensearch"], "/usr/share/opensearch/data"),
];

/// Sources whose content does not outlive the pod, or is not the pod's to write.
const FLEETING: [&str; 7] =
    ["emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI", "image"];

fn check<'a>(root: seaworthy_document::Node<'_>, object: &'a Object, out: &mut Findings<'a>) {
    let Some(workload) = object.downcast::<Workload>() else { return };
    if !matches!(object.kind, Kind::Deployment | Kind::StatefulSet)
        || workload.replicas == Setting::Is(0)
    {
        return;
    }
    for container in workload.pod.containers.iter().filter(|it| it.role == Role::App) {
        let Some(database) = database_run_by(container) else { continue };
        let spec = Field::reread(root).at(workload.pod_spec_pointer(""));
        let mounts = Field::reread(root).at(workload.container_pointer(container, "/volumeMounts"));
        let mut lasting = Vec::new();
        for mount in mounts.items() {
            if outlives_pod(&workload, spec, &mount.get("name").string()) {
                lasting.push(mount.get("mountPath").string());
            }
        }
        let (cause, help) = match &lasting[..] {
            [] => (
                "has no persistent volume".to_owned(),
                "mount a PersistentVolumeClaim at its data folder".to_owned(),
            ),
            // Further mounts may hold a config file that moves the data.
            [only] if mounts.items().count() == 1 && misses(container, database, only) => (
                format!("keeps its data under {}, and its volume is at {only}", database.folder),
                "copy the data out, then mount the volume at the data folder".to_owned(),
            ),
            _ => continue,
        };
        let message = format!(
            "{container} runs {} and {cause}, so each drain, rollout or eviction erases the data",
            database.images[0]
        );
        out.raise(Note, workload.container_pointer(container, "/image"), message)
            .part(container.name.as_str())
            .help(format!("{help}; nothing is wrong if the data is disposable"));
    }
}

/// The same images also run clients and scripts, which a command or an argument shows.
fn database_run_by(container: &Container) -> Option<&'static Database> {
    let name = Image::parse(&container.image).name();
    let database = DATABASES.iter().find(|it| it.images.contains(&name))?;
    let first = container.command.iter().chain(&container.args).next();
    let is_server =
        |word: &CompactString| word.starts_with('-') || database.servers.contains(&word.as_str());
    // A search node that holds no data says so in its roles.
    let has_roles = container.env.iter().any(|it| {
        ["node.roles", "node.data"].contains(&it.name.as_str()) || it.name.ends_with("_NODE_ROLES")
    });
    (first.is_none_or(is_server) && !has_roles).then_some(database)
}

fn outlives_pod(workload: &Workload, spec: Field<'_>, name: &str) -> bool {
    let volume = spec.get("volumes").items().find(|volume| volume.get("name").is(name));
    let is_lasting = |(key, source): (&str, Field<'_>)| {
        source.is_set() && key != "name" && !FLEETING.contains(&key)
    };
    workload.claim_template(name).is_some() || volume.is_none_or(|it| it.entries().any(is_lasting))
}

/// Whether the official image is sure to write outside the volume that is mounted at `path`.
fn misses(container: &Container, database: &Database, path: &str) -> bool {
    let image = Image::parse(&container.image).path;
    let (path, folder) = (std::path::Path::new(path), std::path::Path::new(database.folder));
    let is_literal_without_path = |variable: &EnvVar| match &variable.value {
        EnvValue::Literal(value) => !value.contains('/'),
        _ => !variable.name.contains("DATA"),
    };
    image.trim_start_matches("library/") == database.images[0]
        && !path.starts_with(folder)
        && !folder.starts_with(path)
        && !path.to_str().is_some_and(is_placeholder)
        && container.env_from.is_empty()
        && container.env.iter().all(is_literal_without_path)
        && !container.command.iter().chain(&container.args).any(|it| it.contains('/'))
}
