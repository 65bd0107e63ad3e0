//! The one HTTP path to providers. It never retries and never follows a redirect.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Response, StatusCode};
use serde_json::Value;

use super::keys::Credentials;
use super::stream::Stream;
use super::target::is_loopback;
use super::{MAX_REPLY_BYTES, OnText, Received, failure};
use crate::run::{Cause, Failure};
use crate::wire::Wire;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// How long a call spent opening its connection, which has nothing to do with its schema.
#[derive(Clone, Default)]
pub struct ConnectClock(Arc<AtomicU64>);

impl ConnectClock {
    pub fn elapsed(&self) -> Duration {
        Duration::from_micros(self.0.load(Ordering::Relaxed))
    }
}

tokio::task_local! {
    static CONNECT_CLOCK: ConnectClock;
}

pub struct Post<'a> {
    pub wire: Wire,

    pub url: &'a str,
    pub body: &'a str,
    pub stream: bool,
    pub credentials: &'a Credentials,
    pub connect_clock: ConnectClock,
}

/// Clients are built on first use, since reading the system's certificates is slow.
#[derive(Default)]
pub struct Transport {
    plain_loopback: OnceLock<reqwest::Result<Client>>,
    general: OnceLock<reqwest::Result<Client>>,
}

impl Transport {
    /// Builds the client for `url` ahead of a timed call. If that fails, the call reports it.
    pub fn warm_up(&self, url: &str) {
        self.client(url).ok();
    }

    fn client(&self, url: &str) -> Result<&Client, Failure> {
        let plain = url.starts_with("http:") && is_loopback(url);
        let slot = if plain {
            &self.plain_loopback
        } else {
            &self.general
        };
        let built = slot.get_or_init(|| {
            let timed = tower::util::MapFutureLayer::new(|connecting| {
                let clock = CONNECT_CLOCK.try_get().unwrap_or_default();
                time_connection(connecting, clock)
            });
            let builder = Client::builder()
                .user_agent(concat!("schemalab/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_TIMEOUT)
                .connector_layer(timed);
            if plain {
                builder.no_proxy().tls_certs_only([])
            } else {
                builder
            }
            .build()
        });
        built
            .as_ref()
            .map_err(|error| Failure::new(Cause::Unreachable, describe(error)))
    }

    async fn send(
        &self,
        method: Method,
        url: &str,
        fixed_headers: &[(&str, &str)],
        body: &str,
        credentials: &Credentials,
    ) -> Result<Response, Failure> {
        let mut request = self.client(url)?.request(method.clone(), url);
        let content_type = (method == Method::POST).then_some(("content-type", "application/json"));
        let fixed: Vec<(&str, &str)> = content_type
            .into_iter()
            .chain(fixed_headers.iter().copied())
            .collect();
        for (name, value) in &fixed {
            request = request.header(*name, *value);
        }
        for (name, value) in credentials.headers(method.as_str(), url, &fixed, body)? {
            let unfit = || {
                Failure::new(
                    Cause::Auth,
                    format!("The header {name} holds characters that HTTP does not allow."),
                )
            };
            let mut value = HeaderValue::try_from(value).map_err(|_| unfit())?;
            value.set_sensitive(true);
            request = request.header(HeaderName::try_from(&name).map_err(|_| unfit())?, value);
        }
        if method == Method::POST {
            request = request.body(body.to_owned());
        }
        request.send().await.map_err(|error| {
            if error.is_connect() || error.is_builder() {
                Failure::new(Cause::Unreachable, describe(&error))
            } else {
                Failure::cut(describe(&error))
            }
        })
    }

    /// Fetches a JSON document, such as a list of models.
    pub async fn get(
        &self,
        url: &str,
        headers: &[(&str, &str)],
        credentials: &Credentials,
    ) -> Result<Value, Failure> {
        let fetch = async {
            let response = self
                .send(Method::GET, url, headers, "", credentials)
                .await?;
            let mut raw = String::new();
            read_whole(response, &mut raw, credentials)
                .await?
                .into_json(&raw)
        };
        let fetched = tokio::time::timeout(Duration::from_secs(60), fetch).await;
        let fetched = fetched
            .unwrap_or_else(|_| Err(Failure::new(Cause::Timeout, "No reply came within 60 s.")));
        fetched.map_err(|failure| Failure {
            message: credentials.secrets.hide(&failure.message).into_owned(),
            ..failure
        })
    }

    /// Makes a call. Dropping the future closes the connection.
    pub async fn post(
        &self,
        post: Post<'_>,
        received: &mut Received,
        on_text: OnText<'_>,
    ) -> Result<(), Failure> {
        let codec = post.wire.codec();
        let mut headers = codec.headers().to_vec();
        if post.stream {
            // A proxy that compresses a stream holds it back, which would distort the time to the first token.
            headers.push(("accept-encoding", "identity"));
        }
        let sending = self.send(
            Method::POST,
            post.url,
            &headers,
            post.body,
            post.credentials,
        );
        let response = CONNECT_CLOCK
            .scope(post.connect_clock.clone(), sending)
            .await?;
        if response.status().is_success() && is_stream(&response, post.stream) {
            return read_stream(
                response,
                Stream::new(post.wire, &post.credentials.secrets, received, on_text),
            )
            .await;
        }
        let head = read_whole(response, &mut received.raw, post.credentials).await?;
        let as_answer = |body: Value| codec.decode_error(&body, &mut received.reply);
        if head.status == 400 && serde_json::from_str(&received.raw).is_ok_and(as_answer) {
            return Ok(());
        }
        codec
            .decode(&head.into_json(&received.raw)?, &mut received.reply)
            .map_err(failure::from_fault)?;
        if received.reply.finish_reason.is_none() {
            return Err(Failure {
                transient: false,
                ..Failure::cut("The reply is JSON, but not an answer in this provider's format.")
            });
        }
        Ok(())
    }
}

async fn time_connection<F: Future>(connecting: F, clock: ConnectClock) -> F::Output {
    let started = Instant::now();
    let connection = connecting.await;
    clock
        .0
        .store(started.elapsed().as_micros() as u64, Ordering::Relaxed);
    connection
}

fn describe(error: &reqwest::Error) -> String {
    format!("{}.", crate::store::root_cause(error))
}

/// A server may answer a request for a stream in one piece, or stream unasked.
fn is_stream(response: &Response, was_asked: bool) -> bool {
    let kind = response
        .headers()
        .get("content-type")
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let is_whole = kind.starts_with("application/json") || kind.starts_with("text/html");
    kind.starts_with("text/event-stream") || (was_asked && !is_whole)
}

fn cut_short(error: reqwest::Error) -> Failure {
    Failure::cut(format!("The reply was cut short: {}", describe(&error)))
}

struct Head {
    status: StatusCode,
    headers: HeaderMap,
}

impl Head {
    fn into_json(self, body: &str) -> Result<Value, Failure> {
        if !self.status.is_success() {
            return Err(failure::from_status(
                self.status.as_u16(),
                &self.headers,
                body,
            ));
        }
        serde_json::from_str(body).map_err(|_| Failure {
            status: Some(self.status.as_u16()),
            transient: false,
            ..Failure::cut(format!(
                "The reply is not JSON. {}",
                failure::unreadable(body)
            ))
        })
    }
}

async fn read_whole(
    mut response: Response,
    raw: &mut String,
    credentials: &Credentials,
) -> Result<Head, Failure> {
    if response.content_length() > Some(MAX_REPLY_BYTES as u64) {
        return Err(failure::too_large());
    }
    let mut bytes = Vec::new();
    while let Some(piece) = response.chunk().await.map_err(cut_short)? {
        if bytes.len() + piece.len() > MAX_REPLY_BYTES {
            return Err(failure::too_large());
        }
        bytes.extend_from_slice(&piece);
    }
    // Hidden before anything is cut short for a message, which could leave half a key.
    *raw = credentials
        .secrets
        .hide(&String::from_utf8_lossy(&bytes))
        .into_owned();
    Ok(Head {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
    })
}

async fn read_stream(mut response: Response, mut stream: Stream<'_>) -> Result<(), Failure> {
    while !stream.is_done()
        && let Some(piece) = response.chunk().await.map_err(cut_short)?
    {
        stream.feed(piece)?;
        // A server that never pauses must not keep the time budget, or other calls, from being looked at.
        tokio::task::consume_budget().await;
    }
    if stream.is_done() {
        // Reading to the end lets the next call reuse the connection.
        tokio::spawn(tokio::time::timeout(
            Duration::from_millis(250),
            async move { response.chunk().await },
        ));
    }
    stream.finish()
}
