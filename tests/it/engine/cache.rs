//! Downloads from a loopback hub, and the cache that they fill.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemalab::engine::{self, DEFAULT_MODEL, Engine, Error, Preparing, Presence};
use serde_json::{Value, json};
use sha2::Digest;
use tempfile::TempDir;

use crate::tiny_model::{self, Tiny};

const MODEL: &str = "lab/tiny";
const WEIGHTS: &str = "model.safetensors";
const CUT: usize = 5000;

/// What happens to one request for the weights.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Cut,
    Stall,
    Corrupt,
    IgnoreRange,
}

struct Hub {
    url: String,
    /// Where each request for the weights asked to start.
    starts: Arc<Mutex<Vec<usize>>>,
    cache: TempDir,
}

impl Hub {
    fn new(faults: &[Fault]) -> Self {
        Self::serving(faults, tiny_model::write)
    }

    fn serving(faults: &[Fault], write: impl FnOnce(&Path)) -> Self {
        let source = TempDir::new().unwrap();
        write(source.path());
        let files = std::fs::read_dir(&source).unwrap().flatten();
        let files = files.map(|file| {
            (
                file.file_name().into_string().unwrap(),
                std::fs::read(file.path()).unwrap(),
            )
        });
        let files: BTreeMap<_, _> = files.collect();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let hub = Self {
            url,
            starts: Arc::default(),
            cache: TempDir::new().unwrap(),
        };
        let (starts, faults) = (hub.starts.clone(), faults.to_vec());
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|stream| drop(serve(stream, &files, &faults, &starts)));
        });
        hub
    }

    fn engine(&self) -> Engine {
        Engine::new(self.cache.path().to_owned(), engine::Hub::at(&self.url))
    }

    async fn acquire(&self) -> Result<(), Error> {
        self.engine().acquire(MODEL, &|_| {}).await.map(drop)
    }

    fn starts(&self) -> Vec<usize> {
        self.starts.lock().unwrap().clone()
    }
}

fn serve(
    mut stream: TcpStream,
    files: &BTreeMap<String, Vec<u8>>,
    faults: &[Fault],
    starts: &Mutex<Vec<usize>>,
) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head
        .first()
        .and_then(|line| line.split(' ').nth(1))
        .unwrap_or_default();
    let range = head.iter().find_map(|line| {
        line.strip_prefix("range: bytes=")?
            .strip_suffix('-')?
            .parse()
            .ok()
    });
    let fault = path.ends_with(WEIGHTS).then(|| {
        let mut starts = starts.lock().unwrap();
        starts.push(range.unwrap_or(0));
        faults.get(starts.len() - 1).copied()
    });
    let fault = fault.flatten();
    let (status, mut body) = match path.strip_prefix("/lab/tiny/resolve/main/") {
        Some(name) => match range.filter(|_| fault != Some(Fault::IgnoreRange)) {
            Some(start) => (206, files[name][start..].to_vec()),
            None => (200, files[name].clone()),
        },
        None if path == "/api/models/lab/tiny/tree/main" => {
            (200, listing(files).to_string().into_bytes())
        }
        None => (404, Vec::new()),
    };
    write!(
        stream,
        "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
        body.len()
    )?;
    match fault {
        Some(Fault::Cut | Fault::Stall) => body.truncate(CUT),
        Some(Fault::Corrupt) => body[CUT] ^= 1,
        _ => {}
    }
    stream.write_all(&body)?;
    if fault == Some(Fault::Stall) {
        std::io::copy(&mut stream, &mut std::io::sink())?;
    }
    Ok(())
}

fn listing(files: &BTreeMap<String, Vec<u8>>) -> Value {
    let entries = files.iter().map(|(name, bytes)| {
        let oid =
            sha1::Sha1::digest([format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat());
        let lfs = name
            .ends_with(".safetensors")
            .then(|| json!({ "oid": hex::encode(sha2::Sha256::digest(bytes)) }));
        json!({ "path": name, "size": bytes.len(), "oid": hex::encode(oid), "lfs": lfs })
    });
    entries.collect()
}

/// The one packed file under `cache`.
fn packed(cache: &Path) -> PathBuf {
    let entry = std::fs::read_dir(cache).unwrap().next().unwrap().unwrap();
    let files = std::fs::read_dir(entry.path())
        .unwrap()
        .map(|file| file.unwrap().path());
    let [file] = files
        .filter(|path| !path.ends_with("lock"))
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    file
}

#[tokio::test]
async fn a_sharded_model_downloads_once_and_then_needs_no_hub() {
    let hub = Hub::serving(&[], |folder| {
        Tiny {
            shards: 2,
            ..Tiny::default()
        }
        .write(folder)
    });
    let engine = hub.engine();
    assert_eq!(
        engine.presence(MODEL),
        Presence::Missing {
            download_bytes: None
        }
    );
    assert!(matches!(
        engine.presence(DEFAULT_MODEL),
        Presence::Missing {
            download_bytes: Some(1..)
        }
    ));
    let stages = Mutex::new(Vec::new());
    engine
        .acquire(MODEL, &|stage| stages.lock().unwrap().push(stage))
        .await
        .unwrap();
    let stages = stages.into_inner().unwrap();
    let [
        ..,
        Preparing::Downloading { done, total },
        Preparing::Converting,
        Preparing::Loading,
    ] = stages[..]
    else {
        panic!("{stages:?}");
    };
    assert_eq!((done, engine.presence(MODEL)), (total, Presence::Ready));
    assert!(packed(hub.cache.path()).is_file());
    Engine::new(hub.cache.path().to_owned(), engine::Hub::at(""))
        .acquire(MODEL, &|_| {})
        .await
        .unwrap();
}

#[tokio::test]
async fn a_cut_download_resumes_or_starts_again_as_it_must() {
    let cases: [(&[Fault], &[usize]); 3] = [
        (&[Fault::Cut], &[0, CUT]),
        (&[Fault::Cut, Fault::IgnoreRange], &[0, CUT]),
        (&[Fault::Cut, Fault::Corrupt], &[0, CUT, 0]),
    ];
    for (faults, starts) in cases {
        let hub = Hub::new(faults);
        assert!(
            matches!(hub.acquire().await, Err(Error::Download(cause)) if cause.contains("broke after 5000"))
        );
        hub.acquire().await.unwrap();
        assert_eq!(hub.starts(), starts);
    }
}

#[tokio::test]
async fn a_corrupt_download_is_never_used() {
    let hub = Hub::new(&[Fault::Corrupt]);
    assert!(
        matches!(hub.acquire().await, Err(Error::Download(cause)) if cause.contains("arrived damaged"))
    );
    assert_ne!(hub.engine().presence(MODEL), Presence::Ready);
    hub.acquire().await.unwrap();
}

#[tokio::test]
async fn a_cancelled_download_keeps_its_bytes() {
    let hub = Hub::new(&[Fault::Stall]);
    let part = hub
        .cache
        .path()
        .join("lab--tiny/download/model.safetensors.part");
    let stalled = async {
        while std::fs::metadata(&part).map_or(0, |about| about.len()) < CUT as u64 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        outcome = hub.acquire() => panic!("{outcome:?}"),
        () = stalled => {}
    }
    hub.acquire().await.unwrap();
    assert_eq!(hub.starts(), [0, CUT]);
}

#[tokio::test]
async fn two_engines_share_one_download() {
    let hub = Hub::new(&[]);
    tokio::try_join!(hub.acquire(), hub.acquire()).unwrap();
    assert_eq!(hub.starts(), [0]);
}

#[tokio::test]
async fn a_model_that_cannot_run_is_refused_before_its_weights() {
    let hub = Hub::serving(&[], |folder| {
        tiny_model::write(folder);
        std::fs::write(folder.join("config.json"), r#"{"model_type": "bert"}"#).unwrap();
    });
    assert!(
        matches!(hub.acquire().await, Err(Error::Unsupported(cause)) if cause.contains("bert"))
    );
    assert!(hub.starts().is_empty());
    let unknown = hub.engine().acquire("lab/other", &|_| {}).await.map(drop);
    assert!(matches!(unknown, Err(Error::Unsupported(cause)) if cause.contains("no public model")));
}

#[tokio::test]
async fn offline_it_says_what_is_missing_and_what_to_do() {
    // A port that is bound but not listening refuses connections, and no other test can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let cache = TempDir::new().unwrap();
    let engine = Engine::new(
        cache.path().to_owned(),
        engine::Hub::at(&format!("http://{}", socket.local_addr().unwrap())),
    );
    let Err(Error::Download(message)) = engine.acquire(MODEL, &|_| {}).await else {
        panic!()
    };
    assert!(
        [MODEL, "cannot be reached", "online", "folder"]
            .iter()
            .all(|part| message.contains(part))
    );
}

#[tokio::test]
async fn a_damaged_download_is_named_and_removed() {
    let hub = Hub::new(&[]);
    hub.acquire().await.unwrap();
    let path = packed(hub.cache.path());
    let good = std::fs::read(&path).unwrap();
    let flips = (0..good.len())
        .step_by(good.len() / 7)
        .chain(good.len() - 16..good.len());
    let flipped = flips.map(|at| [&good[..at], &[good[at] ^ 4], &good[at + 1..]].concat());
    for bad in flipped.chain([0, 3, good.len() / 2].map(|length| good[..length].to_vec())) {
        std::fs::write(&path, bad).unwrap();
        assert!(matches!(hub.acquire().await, Err(Error::Damaged(named)) if named == path));
        assert_ne!(hub.engine().presence(MODEL), Presence::Ready);
    }
    hub.acquire().await.unwrap();
}

#[tokio::test]
async fn a_folder_converts_again_when_its_cache_is_damaged_or_it_changes() {
    let (model, cache) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let convert = async || {
        Engine::new(cache.path().to_owned(), engine::Hub::at(""))
            .acquire(model.path().to_str().unwrap(), &|_| {})
            .await
            .unwrap();
        std::fs::read(packed(cache.path())).unwrap()
    };
    tiny_model::write(model.path());
    let first = convert().await;
    std::fs::write(packed(cache.path()), "damaged").unwrap();
    assert!(convert().await == first);
    Tiny {
        layers: 2,
        ..Tiny::default()
    }
    .write(model.path());
    assert!(convert().await.len() > first.len());
}
