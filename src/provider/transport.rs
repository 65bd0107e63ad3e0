//! The one HTTP path to providers. It never retries and never follows a redirect.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Client, Method, Response};
use serde_json::Value;

use super::framing::Framing;
use super::keys::Credentials;
use super::protocol::{Flow, Protocol};
use super::target::is_loopback;
use super::{OnText, Received, failure};
use crate::run::{Cause, Failure, Wire};

pub const MAX_REPLY_BYTES: usize = 32 << 20;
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
    pub protocol: &'static dyn Protocol,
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
    pub fn client(&self, url: &str) -> Result<&Client, Failure> {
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
            whole(response, &mut String::new(), credentials).await
        };
        let fetched = tokio::time::timeout(Duration::from_secs(60), fetch).await;
        let fetched = fetched
            .unwrap_or_else(|_| Err(Failure::new(Cause::Timeout, "No reply came within 60 s.")));
        fetched.map_err(|failure| Failure {
            message: credentials.hide(&failure.message),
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
        let sending = self.send(
            Method::POST,
            post.url,
            post.protocol.headers(),
            post.body,
            post.credentials,
        );
        let response = CONNECT_CLOCK
            .scope(post.connect_clock.clone(), sending)
            .await?;
        let content_type = response
            .headers()
            .get("content-type")
            .and_then(|value| value.to_str().ok());
        // A server may answer a request for a stream in one piece.
        let is_whole = content_type.is_some_and(|kind| {
            kind.starts_with("application/json") || kind.starts_with("text/html")
        });
        if post.stream && response.status().is_success() && !is_whole {
            return stream(response, &post, received, on_text).await;
        }
        let body = whole(response, &mut received.raw, post.credentials).await?;
        post.protocol.decode(&body, &mut received.reply)?;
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

/// The innermost cause, which is the one that says what happened.
pub(super) fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
        error.source()
    });
    causes.last().map(ToString::to_string).unwrap_or_default()
}

fn describe(error: &reqwest::Error) -> String {
    format!("{}.", root_cause(error))
}

/// The next piece of the body, counted against the size limit.
async fn next_piece(response: &mut Response, size: &mut usize) -> Result<Option<Bytes>, Failure> {
    let announced = response.content_length().unwrap_or(0);
    let too_large = || Failure {
        transient: false,
        ..Failure::cut("The reply is larger than the limit of 32 MB.")
    };
    if announced > MAX_REPLY_BYTES as u64 {
        return Err(too_large());
    }
    let piece = response
        .chunk()
        .await
        .map_err(|error| Failure::cut(format!("The reply was cut short: {}", describe(&error))))?;
    *size += piece.as_ref().map_or(0, Bytes::len);
    if *size > MAX_REPLY_BYTES {
        Err(too_large())
    } else {
        Ok(piece)
    }
}

async fn whole(
    mut response: Response,
    raw: &mut String,
    credentials: &Credentials,
) -> Result<Value, Failure> {
    let (mut bytes, mut size) = (Vec::new(), 0);
    while let Some(piece) = next_piece(&mut response, &mut size).await? {
        bytes.extend_from_slice(&piece);
    }
    // Hidden before anything is cut short for a message, which could leave half a key.
    *raw = credentials.hide(&String::from_utf8_lossy(&bytes));
    let status = response.status();
    if !status.is_success() {
        return Err(failure::from_status(
            status.as_u16(),
            response.headers(),
            raw,
        ));
    }
    serde_json::from_str(raw).map_err(|_| Failure {
        status: Some(status.as_u16()),
        transient: false,
        ..Failure::cut(format!(
            "The reply is not JSON. {}",
            failure::unreadable(raw)
        ))
    })
}

async fn stream(
    mut response: Response,
    post: &Post<'_>,
    received: &mut Received,
    on_text: OnText<'_>,
) -> Result<(), Failure> {
    let is_binary = post.wire == Wire::Bedrock;
    let mut framing = if is_binary {
        Framing::binary()
    } else {
        Framing::server_sent()
    };
    let (mut size, mut shown, mut done) = (0, 0, false);
    // The bytes since the last event, where Gemini may put an error with no framing at all.
    let mut since_last_event = Vec::new();
    while !done && let Some(mut piece) = next_piece(&mut response, &mut size).await? {
        since_last_event.push(piece.clone());
        while !done && let Some(event) = framing.next(&mut piece)? {
            since_last_event = vec![piece.clone()];
            let data = post.credentials.hide(&event.data);
            let name = if event.name == "message" {
                String::new()
            } else {
                format!("event: {}\n", event.name)
            };
            received.raw.extend([&name, "data: ", &data, "\n\n"]);
            let reply = &mut received.reply;
            done = data.trim() == "[DONE]" || {
                let broken = |_| {
                    Failure::cut(format!(
                        "The stream holds an event that is not JSON: {}",
                        failure::unreadable(&data)
                    ))
                };
                !data.trim().is_empty()
                    && post.protocol.decode_event(
                        &event.name,
                        &serde_json::from_str(&data).map_err(broken)?,
                        reply,
                    )? == Flow::Done
            };
            if !reply.answer().is_empty() || reply.refusal.is_some() {
                received.first_token.get_or_insert_with(Instant::now);
            }
            let fresh = post
                .credentials
                .settled(reply.answer().get(shown..).unwrap_or_default());
            if !fresh.is_empty() {
                shown += fresh.len();
                on_text(&post.credentials.hide(fresh));
            }
        }
    }
    if done {
        // Reading to the end lets the next call reuse the connection.
        tokio::spawn(tokio::time::timeout(
            Duration::from_millis(250),
            async move { response.chunk().await },
        ));
    } else if let Ok(error) = serde_json::from_str::<Value>(
        &post
            .credentials
            .hide(&String::from_utf8_lossy(&since_last_event.concat())),
    ) && error.get("error").is_some()
    {
        return Err(failure::in_reply("", &error));
    }
    let reply = &received.reply;
    if reply.finish_reason.is_some() && (done || post.protocol.is_whole(reply)) {
        Ok(())
    } else {
        Err(Failure::cut(
            "The stream ended before the reply was complete.",
        ))
    }
}
