//! Fetches a model's files from a Hugging Face hub. A file gets its real name only once its hash is right.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reqwest::{Client, RequestBuilder, Response, StatusCode, header};
use serde::Deserialize;
use sha1::Sha1;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::config::{self, Manifest};
use super::hub::Hub;
use super::{Error, Preparing, Progress, blocking};

const STALL: Duration = Duration::from_secs(60);
const REPORT_EVERY: Duration = Duration::from_millis(50);
const LONGEST_LISTING: usize = 4 << 20;

pub struct Repository {
    hub: Hub,
    id: String,
}

#[derive(Clone, Deserialize)]
struct Listed {
    path: String,
    #[serde(default)]
    size: u64,
    /// The file's Git object id.
    oid: String,
    lfs: Option<Large>,
}

#[derive(Clone, Deserialize)]
struct Large {
    /// SHA-256 of the contents.
    oid: String,
}

impl Repository {
    /// None unless `id` has the form `owner/name`.
    pub fn new(hub: &Hub, id: &str) -> Option<Self> {
        let (owner, name) = id.split_once('/')?;
        let valid = config::is_plain_name(owner) && config::is_plain_name(name);
        valid.then(|| Self {
            hub: hub.clone(),
            id: id.to_owned(),
        })
    }

    pub fn shared_copy(&self) -> Option<PathBuf> {
        self.hub.shared_copy(&self.id)
    }

    pub async fn download(&self, folder: &Path, progress: Progress<'_>) -> Result<(), Error> {
        let client = Client::builder()
            .connect_timeout(Duration::from_secs(15))
            .read_timeout(STALL)
            .no_gzip()
            .build();
        let client = client.map_err(|error| self.unreachable(&error))?;
        let listing = self.list(&client).await?;
        fs::create_dir_all(folder).map_err(Error::at(folder))?;

        // Settings come first, so that a model that cannot run is refused before its weights are fetched.
        let settings = listing
            .iter()
            .filter(|file| config::SETTINGS_FILES.contains(&file.path.as_str()));
        let mut done = 0;
        for file in settings {
            self.fetch(&client, file, folder, &|_| {}).await?;
            done += file.size;
        }
        Manifest::read(folder)?;

        let find = |name: &str| {
            let found = listing.iter().find(|file| file.path == name);
            found.ok_or_else(|| Error::Unsupported(format!("{} has no {name}", self.id)))
        };
        let mut large = vec![find(config::TOKENIZER_FILE)?];
        for name in config::weight_files(folder)? {
            large.push(find(&name)?);
        }
        let total = large
            .iter()
            .fold(done, |total, file| total.saturating_add(file.size));
        for file in large {
            let report = |bytes| {
                progress(Preparing::Downloading {
                    done: done + bytes,
                    total,
                })
            };
            self.fetch(&client, file, folder, &report).await?;
            done += file.size;
        }
        Ok(())
    }

    async fn list(&self, client: &Client) -> Result<Vec<Listed>, Error> {
        let mut response = self
            .send(client.get(format!(
                "{}/api/models/{}/tree/main",
                self.hub.endpoint, self.id
            )))
            .await?;
        let mut body = Vec::new();
        while body.len() < LONGEST_LISTING
            && let Some(chunk) = response
                .chunk()
                .await
                .map_err(|error| self.unreachable(&error))?
        {
            body.extend_from_slice(&chunk);
        }
        serde_json::from_slice(&body).map_err(|_| {
            self.failure(&format!(
                "{} did not answer with a list of files",
                self.hub.endpoint
            ))
        })
    }

    async fn fetch(
        &self,
        client: &Client,
        file: &Listed,
        folder: &Path,
        report: &(dyn Fn(u64) + Sync),
    ) -> Result<(), Error> {
        let whole = folder.join(&file.path);
        let part = folder.join(format!("{}.part", file.path));
        if whole.exists() {
            fs::rename(&whole, &part).map_err(Error::at(&whole))?;
        }
        loop {
            let kept = fs::metadata(&part).map_or(0, |about| about.len());
            if kept < file.size || kept == 0 {
                self.receive(client, file, &part, kept, report).await?;
            }
            report(file.size);
            let (listed, path) = (file.clone(), part.clone());
            if blocking(move |cancel| listed.matches(&path, cancel)).await? {
                return fs::rename(&part, &whole).map_err(Error::at(&whole));
            }
            fs::remove_file(&part).map_err(Error::at(&part))?;
            // The fault may lie in what an earlier attempt left, which is worth one fresh start.
            if kept == 0 {
                return Err(
                    self.failure(&format!("{} arrived damaged and was discarded", file.path))
                );
            }
        }
    }

    /// Appends the rest of `file` to the `kept` bytes in `part`.
    async fn receive(
        &self,
        client: &Client,
        file: &Listed,
        part: &Path,
        kept: u64,
        report: &(dyn Fn(u64) + Sync),
    ) -> Result<(), Error> {
        let mut request = client.get(format!(
            "{}/{}/resolve/main/{}",
            self.hub.endpoint, self.id, file.path
        ));
        if kept > 0 {
            request = request.header(header::RANGE, format!("bytes={kept}-"));
        }
        let mut response = self.send(request).await?;
        let mut done = if response.status() == StatusCode::PARTIAL_CONTENT {
            kept
        } else {
            0
        };
        let output = if done > 0 {
            File::options().append(true).open(part)
        } else {
            File::create(part)
        };
        let mut output = output.map_err(Error::at(part))?;
        report(done);
        let mut reported = Instant::now();
        while done < file.size {
            let Ok(Some(chunk)) = response.chunk().await else {
                let cause = format!(
                    "the connection broke after {done} of the {} bytes of {}",
                    file.size, file.path
                );
                return Err(self.failure(&cause));
            };
            output.write_all(&chunk).map_err(Error::at(part))?;
            done += chunk.len() as u64;
            if reported.elapsed() >= REPORT_EVERY {
                report(done.min(file.size));
                reported = Instant::now();
            }
        }
        Ok(())
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        let request = match &self.hub.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        };
        let response = request
            .send()
            .await
            .map_err(|error| self.unreachable(&error))?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => {
                Err(Error::Unsupported(format!(
                    "`{}` is not a folder, and {} has no public model of that name ({status}). Check the \
                     spelling; for a gated model, set HF_TOKEN to a token that may read it",
                    self.id, self.hub.endpoint
                )))
            }
            status => Err(self.failure(&format!("{} answered {status}", self.hub.endpoint))),
        }
    }

    fn unreachable(&self, error: &reqwest::Error) -> Error {
        let cause = crate::store::root_cause(error);
        self.failure(&format!(
            "{} cannot be reached ({cause})",
            self.hub.endpoint
        ))
    }

    fn failure(&self, cause: &str) -> Error {
        Error::Download(format!(
            "The model {} is not on this computer yet, and {cause}. Send again when you are online, and the \
             download will resume. You can also set HF_ENDPOINT to a mirror, or give a model's folder instead.",
            self.id
        ))
    }
}

impl Listed {
    fn matches(&self, path: &Path, cancel: &CancellationToken) -> Result<bool, Error> {
        Ok(match &self.lfs {
            Some(large) => hash(Sha256::new(), path, cancel)? == large.oid,
            None => {
                hash(
                    Sha1::new_with_prefix(format!("blob {}\0", self.size)),
                    path,
                    cancel,
                )? == self.oid
            }
        })
    }
}

fn hash(mut hasher: impl Digest, path: &Path, cancel: &CancellationToken) -> Result<String, Error> {
    let mut file = File::open(path).map_err(Error::at(path))?;
    let mut buffer = vec![0; 1 << 20];
    loop {
        Error::if_cancelled(cancel)?;
        match file.read(&mut buffer).map_err(Error::at(path))? {
            0 => return Ok(hex::encode(hasher.finalize())),
            read => hasher.update(&buffer[..read]),
        }
    }
}
