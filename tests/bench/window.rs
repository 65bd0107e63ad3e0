//! Times the window. Run it with
//! `xvfb-run -s "-screen 0 1440x900x24 -noreset" cargo bench --bench window [-- FOLDER_OF_LARGE_SCHEMAS]`.
//! A frame here is the app's own work and tessellation, without the graphics driver.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use eframe::egui::{self, Event, Key, Modifiers, pos2, vec2};
use schemalab::provider::keys::Keyring;
use schemalab::run::{median, millis};
use schemalab::schema::print;
use schemalab::store::Home;
use schemalab::ui::{App, Options};
use serde_json::{Value, json};

fn main() {
    let argument = std::env::args()
        .skip(1)
        .find(|argument| argument != "--bench");
    if argument.as_deref() == Some("bare") {
        let viewport = egui::ViewportBuilder::default().with_inner_size([1440.0, 880.0]);
        let options = eframe::NativeOptions {
            viewport,
            ..Default::default()
        };
        return eframe::run_ui_native("Schemalab", options, |ui, _| drop(ui.label("Hello")))
            .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(&path, text))
            .unwrap();
        path
    };
    launch(folder.path());
    stock_editor(&format!("{:#}", wide(6250)));
    for (name, text) in [
        ("25,000 lines", format!("{:#}", wide(6250))),
        ("250,000 lines", format!("{:#}", wide(62_500))),
        ("1 MB on one line", wide(15_000).to_string()),
    ] {
        editing(name, &write("wide.json", &text));
    }
    for large in argument
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap().flatten())
    {
        editing(&large.file_name().to_string_lossy(), &large.path());
    }
    for count in [1000, 10_000] {
        let text = print::pretty(&wide(5));
        for n in 0..count {
            write(&format!("set{count}/s{n}.schema.json"), &text);
        }
        let mut driver = Driver::new(
            &folder.path().join("home"),
            Some(folder.path().join(format!("set{count}"))),
        );
        driver.report(&format!("open a folder of {count} schemas"), vec![]);
    }
    let kinds = [
        ("py", "import os\n".repeat(200)),
        ("ts", "export const a = 1;\n".repeat(200)),
        ("json", json!({"rows": vec![1; 500]}).to_string()),
        ("md", "Text".into()),
        ("yaml", "on: push\n".into()),
    ];
    for n in 0..50_000 {
        let (extension, text) = &kinds[n % kinds.len()];
        write(
            &format!("repository/{}/{}/f{n}.{extension}", n % 50, n % 61),
            if n % 100 == 2 {
                r#"{"type": "string"}"#
            } else {
                text
            },
        );
    }
    Driver::new(
        &folder.path().join("home"),
        Some(folder.path().join("repository")),
    )
    .report("open a repository of 50,000 files", vec![]);
    for pieces in [20_000, 200_000] {
        let provider = json!({"name": "test", "preset": "ollama", "base_url": streaming_server(pieces), "model": "m"});
        write(
            "streamed/settings.json",
            &json!({"version": 1, "providers": [provider]}).to_string(),
        );
        let request = json!({"messages": [{"role": "user", "content": "hi"}], "stream": true});
        write(
            "long.lab.json",
            &json!({"version": 1, "provider": "test", "request": request}).to_string(),
        );
        let mut driver = Driver::new(
            &folder.path().join("streamed"),
            Some(write("long.schema.json", &wide(1).to_string())),
        );
        driver.until(vec![], |app| app.is_idle());
        driver.report(
            &format!("an answer streamed in {pieces} pieces"),
            vec![key(Key::Enter)],
        );
    }
    for count in [10_000, 100_000] {
        let cases: Vec<Value> = (0..count)
            .map(|n| json!({"input": format!("Case number {n}"), "expect": {"f0": "x"}}))
            .collect();
        let home = folder.path().join(format!("home{count}"));
        write(
            &format!("home{count}/settings.json"),
            r#"{"version": 1, "rehearsal_compile_seconds": 0, "prices": {}}"#,
        );
        write(
            "many.lab.json",
            &json!({"version": 1, "provider": "rehearsal", "request": {"max_tokens": 1}, "cases": cases})
                .to_string(),
        );
        let schema = write("many.schema.json", &wide(1).to_string());
        let mut driver = Driver::new(&home, Some(schema));
        driver.report(&format!("open {count} cases"), vec![]);
        driver.report("  show them", vec![key(Key::Num2)]);
        driver.report(
            "  edit one",
            [click(1000.0, 200.0), vec![Event::Text("x".into())]].concat(),
        );
        driver.report("  run them", vec![key(Key::Enter)]);
        driver.report("  filter by a field", click(520.0, 310.0));
        driver.report(
            &format!("  show history with {count} runs"),
            vec![key(Key::Num5)],
        );
        driver.report(
            "  search it",
            [click(300.0, 110.0), vec![Event::Text("number 77".into())]].concat(),
        );
    }
}

/// A strict object whose fields take four lines each.
fn wide(fields: usize) -> Value {
    let field = |n| {
        (
            format!("f{n}"),
            json!({"type": "string", "description": format!("What field {n} is for")}),
        )
    };
    json!({"type": "object", "properties": (0..fields).map(field).collect::<Value>(), "additionalProperties": false})
}

/// Streams one long answer, a thousand pieces every 10 ms, and gives its URL.
fn streaming_server(pieces: usize) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let event = |text: &str, end: Option<&str>| {
        format!(
            "data: {}\n\n",
            json!({"choices": [{"delta": {"content": text}, "finish_reason": end}]})
        )
    };
    std::thread::spawn(move || {
        let mut stream = listener.accept()?.0;
        let _request = stream.read(&mut [0; 8192])?;
        write!(
            stream,
            "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n{}",
            event("{\"f0\":\"", None)
        )?;
        for _ in 0..pieces / 1000 {
            stream.write_all(event("word ", None).repeat(1000).as_bytes())?;
            std::thread::sleep(Duration::from_millis(10));
        }
        write!(stream, "{}data: [DONE]\n\n", event("\"}", Some("stop")))?;
        stream.read_to_end(&mut Vec::new())
    });
    url
}

fn key(key: Key) -> Event {
    Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: Modifiers::COMMAND,
    }
}

fn click(x: f32, y: f32) -> Vec<Event> {
    let button = |pressed| Event::PointerButton {
        pos: pos2(x, y),
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    vec![Event::PointerMoved(pos2(x, y)), button(true), button(false)]
}

fn frame(ctx: &egui::Context, events: Vec<Event>, draw: impl FnMut(&mut egui::Ui)) -> f64 {
    let input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(
            pos2(0.0, 0.0),
            vec2(1440.0, 900.0),
        )),
        events,
        ..Default::default()
    };
    let started = Instant::now();
    let mut output = ctx.run_ui(input, draw);
    std::hint::black_box(ctx.tessellate(std::mem::take(&mut output.shapes), 1.0));
    output.drop_without_applying_deltas();
    millis(started.elapsed())
}

struct Driver(egui::Context, App);

impl Driver {
    fn new(home: &Path, path: Option<PathBuf>) -> Self {
        let ctx = egui::Context::default();
        schemalab::ui::install_theme(&ctx);
        let home = Home {
            data: home.to_owned(),
            models: home.join("models"),
        };
        let app = App::new(
            &ctx,
            Options {
                home,
                path,
                keyring: Keyring::in_memory(),
                native_dialogs: false,
            },
        )
        .unwrap();
        Self(ctx, app)
    }

    fn frame(&mut self, events: Vec<Event>) -> f64 {
        frame(&self.0, events, |ui| {
            eframe::App::ui(&mut self.1, ui, &mut eframe::Frame::_new_kittest())
        })
    }

    /// Gives the time until `is_done` has held for two frames, and the slowest frame meanwhile.
    fn until(&mut self, events: Vec<Event>, is_done: fn(&mut App) -> bool) -> (f64, f64) {
        let mut slowest = events
            .into_iter()
            .map(|event| self.frame(vec![event]))
            .fold(0.0, f64::max);
        let (started, mut quiet) = (Instant::now(), 0);
        while quiet < 2 {
            std::thread::sleep(Duration::from_millis(4));
            slowest = slowest.max(self.frame(Vec::new()));
            quiet = if is_done(&mut self.1) { quiet + 1 } else { 0 };
        }
        (millis(started.elapsed()), slowest)
    }

    fn report(&mut self, what: &str, events: Vec<Event>) {
        let (took, slowest) = self.until(events, |app| app.is_idle());
        println!("{what}: all work done in {took:.0} ms, slowest frame {slowest:.1} ms");
    }
}

fn editing(name: &str, path: &Path) {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::new(home.path(), Some(path.to_owned()));
    driver.report(&format!("open {name}"), vec![]);
    for (tab, x) in [("Fields", 382.0), ("Weight", 439.0), ("JSON", 328.0)] {
        driver.report(&format!("  {tab}"), click(x, 66.0));
    }
    driver.until([click(450.0, 140.0), vec![key(Key::End)]].concat(), |app| {
        app.is_idle()
    });
    let (mut frames, mut findings) = (Vec::new(), Vec::new());
    for _ in 0..9 {
        frames.push(driver.frame(vec![Event::Text(" ".into())]));
        findings.push(driver.until(vec![], App::has_current_findings).0);
        driver.until(vec![], |app| app.is_idle());
    }
    println!(
        "  frame after a keystroke {:.2} ms, findings after {:.0} ms (medians)",
        median(&frames).unwrap(),
        median(&findings).unwrap()
    );
    driver.report(
        "  fix for every dialect, with its diff",
        vec![key(Key::Period)],
    );
}

/// With no highlighting, which favours it.
fn stock_editor(text: &str) {
    let (ctx, mut text) = (egui::Context::default(), text.to_owned());
    let mut draw = |ui: &mut egui::Ui| {
        egui::ScrollArea::vertical()
            .show(ui, |ui| ui.code_editor(&mut text).request_focus())
            .inner
    };
    let frames: Vec<f64> = (0..12)
        .map(|_| frame(&ctx, vec![Event::Text(" ".into())], &mut draw))
        .collect();
    println!(
        "stock TextEdit, 25,000 lines: frame after a keystroke {:.2} ms",
        median(&frames[3..]).unwrap()
    );
}

/// eframe shows its window only once the first frame is drawn.
fn launch(home: &Path) {
    let is_shown = || {
        Command::new("xdotool")
            .args(["search", "--onlyvisible", "--name", "Schemalab"])
            .output()
            .unwrap()
            .status
            .success()
    };
    let time = |program: &Path, argument: Option<&str>| {
        let started = Instant::now();
        let mut child = Command::new(program)
            .args(argument)
            .env("SCHEMALAB_HOME", home)
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        while !is_shown() {
            assert!(
                started.elapsed().as_secs() < 20,
                "no window appeared; is there a display?"
            );
            std::thread::sleep(Duration::from_millis(2));
        }
        let took = millis(started.elapsed());
        child.kill().and_then(|()| child.wait()).unwrap();
        std::thread::sleep(Duration::from_millis(100));
        took
    };
    let (bare, own) = (
        std::env::current_exe().unwrap(),
        Path::new(env!("CARGO_BIN_EXE_schemalab")),
    );
    let (bare, own): (Vec<f64>, Vec<f64>) = (0..9)
        .map(|_| (time(&bare, Some("bare")), time(own, None)))
        .unzip();
    println!(
        "launch to first frame: {:.0} ms; bare eframe {:.0} ms (medians)",
        median(&own).unwrap(),
        median(&bare).unwrap()
    );
}
