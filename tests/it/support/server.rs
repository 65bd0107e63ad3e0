//! A scripted HTTP server on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Seen {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub text: String,
    pub body: Value,
    /// How many requests came before it.
    pub number: usize,
}

impl Seen {
    pub fn schema(&self) -> &Value {
        &self.body["response_format"]["json_schema"]["schema"]
    }

    pub fn prompt(&self) -> &str {
        self.body["messages"]
            .as_array()
            .and_then(|messages| messages.last()?["content"].as_str())
            .unwrap_or_default()
    }
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// Each is sent as a chunk of its own.
    pub pieces: Vec<Vec<u8>>,
    pub delay: Duration,
    pub ending: Ending,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ending {
    #[default]
    Clean,
    /// The connection closes in mid-body.
    Cut,
    /// Nothing more comes until the client hangs up.
    Stall,
    /// The last piece repeats for ever, with this pause.
    Repeat(Duration),
}

impl Reply {
    pub fn new(status: u16, content_type: &str, pieces: Vec<Vec<u8>>) -> Self {
        Self {
            status,
            headers: vec![("content-type".into(), content_type.into())],
            pieces,
            ..Self::default()
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", vec![body.to_string().into()])
    }

    pub fn chat_body(content: &str, finish_reason: &str) -> Value {
        json!({
            "choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20},
        })
    }

    /// A Chat answer that costs $0.0002 at the tests' price.
    pub fn chat(content: &str) -> Self {
        Self::json(200, &Self::chat_body(content, "stop"))
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"message": message}}))
    }

    pub fn stall() -> Self {
        Self {
            ending: Ending::Stall,
            ..Self::new(200, "application/json", Vec::new())
        }
    }

    pub fn after(self, ms: u64) -> Self {
        Self {
            delay: Duration::from_millis(ms),
            ..self
        }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

#[derive(Default)]
struct Log {
    seen: Mutex<Vec<Seen>>,
    hung_up: AtomicUsize,
}

pub struct Server {
    pub url: String,
    log: Arc<Log>,
}

impl Server {
    pub fn new(script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            log: Arc::default(),
        };
        let (log, script) = (server.log.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, script) = (log.clone(), script.clone());
                std::thread::spawn(move || while serve(&stream, &log, &*script).is_some() {});
            }
        });
        server
    }

    pub fn always(reply: Reply) -> Self {
        Self::new(move |_| reply.clone())
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.log.seen.lock().unwrap().clone()
    }

    pub fn last(&self) -> Seen {
        self.seen().pop().expect("a request")
    }

    /// How many stalled replies the client has hung up on.
    pub fn hung_up(&self) -> usize {
        self.log.hung_up.load(Ordering::SeqCst)
    }

    /// The flags that reach it as `provider`, at $1 in and $5 out.
    pub fn flags(&self, provider: &str) -> String {
        format!(
            "--provider {provider} --base-url {} --model m --price 1,5",
            self.url
        )
    }
}

fn serve(mut stream: &TcpStream, log: &Log, script: &dyn Fn(&Seen) -> Reply) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let headers: HashMap<_, _> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(k, v)| (k.to_lowercase(), v.to_owned()))
        .collect();
    let mut bytes = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    reader.read_exact(&mut bytes).ok()?;
    let (path, text) = (
        head.first()?.split(' ').nth(1)?.to_owned(),
        String::from_utf8(bytes).ok()?,
    );
    let seen = {
        let mut all = log.seen.lock().unwrap();
        let seen = Seen {
            path,
            headers,
            body: serde_json::from_str(&text).unwrap_or_default(),
            text,
            number: all.len(),
        };
        all.push(seen.clone());
        seen
    };
    let reply = script(&seen);
    std::thread::sleep(reply.delay);
    let headers: String = reply
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    stream
        .write_all(
            format!(
                "HTTP/1.1 {} X\r\ntransfer-encoding: chunked\r\n{headers}\r\n",
                reply.status
            )
            .as_bytes(),
        )
        .ok()?;
    let mut chunk = |piece: &[u8]| {
        stream
            .write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat())
            .ok()
    };
    reply
        .pieces
        .iter()
        .filter(|piece| !piece.is_empty())
        .try_for_each(|piece| chunk(piece))?;
    match reply.ending {
        Ending::Clean => chunk(b""),
        Ending::Cut => None,
        Ending::Stall => {
            let _ = reader.read(&mut [0]);
            log.hung_up.fetch_add(1, Ordering::SeqCst);
            None
        }
        Ending::Repeat(pause) => loop {
            std::thread::sleep(pause);
            chunk(reply.pieces.last()?)?;
        },
    }
}
