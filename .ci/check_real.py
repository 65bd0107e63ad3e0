"""Runs the binary against the real things: check_real.py BINARY LLAMA_SERVER_LAUNCHER.

The 135M model, the window on the X display, a report in Chromium and, where the launcher exists,
llama-server. The launcher takes a model size and a port.
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

BINARY, LAUNCHER = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "It is 18 degrees in Lisbon."


def closed(properties: dict[str, Any]) -> str:
    return json.dumps({"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False})


def run(*arguments: str) -> Any:
    done = subprocess.run([BINARY, *arguments, "--json"], stdout=subprocess.PIPE, timeout=1200)
    assert done.returncode < 2, done.stdout
    return json.loads(done.stdout)


def wait_until(what: str, is_so: Callable[[], object], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)


def xdotool(*arguments: str) -> str:
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()


def model() -> None:
    sent = run("send", "weather.schema.json")
    assert sent["verdict"] == "valid" and sent["timing"]["compile"]["basis"] == "measured", sent
    print("The 135M model answered", sent["answer"])


def verdicts() -> list[str]:
    with closing(sqlite3.connect("data/history.db", timeout=20)) as history:
        return [row[0] for row in history.execute("SELECT verdict FROM runs")]


def open_window() -> subprocess.Popen[bytes]:
    app = subprocess.Popen([BINARY, "weather.schema.json"])
    wait_until("the window shows the schema", lambda: xdotool("search", "--onlyvisible", "--name", "^weather .*Schemalab$"))
    found = xdotool("search", "--name", "Schemalab$")
    xdotool("windowmove", found, "0", "0", "windowfocus", "--sync", found)
    time.sleep(1)
    return app


def cpu_ticks(app: subprocess.Popen[bytes]) -> int:
    return sum(int(field) for field in Path(f"/proc/{app.pid}/stat").read_text().rsplit(") ", 1)[1].split()[11:13])


def is_resting(app: subprocess.Popen[bytes]) -> bool:
    before = cpu_ticks(app)
    time.sleep(2)
    return cpu_ticks(app) - before <= 1


def window() -> None:
    earlier = len(verdicts())
    app = open_window()
    try:
        xdotool("key", "ctrl+Return")
        wait_until("the window has sent the request", lambda: verdicts()[earlier:] == ["valid"])
        xdotool("mousemove", "450", "500", "sleep", "0.5", "click", "1", "sleep", "0.5", "type", " // unsaved")
        wait_until("the edit is kept", lambda: any("// unsaved" in copy.read_text() for copy in Path("data").glob("unsaved/*/edits.json")))
        wait_until("the window rests", lambda: is_resting(app))
        app.kill()
        app.wait()
        app = open_window()
        xdotool("key", "ctrl+s")
        wait_until("the recovered edit is saved", lambda: "// unsaved" in Path("weather.schema.json").read_text())
    finally:
        app.kill()
    print("The window sent a request, rested, and brought an edit back after a kill.")


def report() -> None:
    markup = "</pre><img src=x onerror=document.title=7><script>document.title=7</script>"
    Path("markup.json").write_text(closed({"text": {"type": "string", "const": markup}}))
    run("send", "markup.json", "--provider", "rehearsal", "--compile-time", "0", "--prompt", markup, "--report", "report.html")
    quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
    flags = [*quiet.split(), "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=browser"] + ["--no-sandbox"] * (os.geteuid() == 0)
    browser = [shutil.which("chromium") or "chromium", *flags, "--dump-dom", Path("report.html").resolve().as_uri()]
    page = subprocess.run(browser, capture_output=True, text=True, timeout=120).stdout
    assert "<title>1 run</title>" in page and "<svg" in page and "&lt;img src=x" in page and not re.search("<(img|script)", page), page
    print("Chromium shows a model's markup as text.")


def is_healthy(url: str) -> bool:
    try:
        return bool(urllib.request.urlopen(f"{url}/health", timeout=5))
    except OSError:
        return False


def llama_dialect(url: str) -> None:
    """Holds lint to the server: a rejection is a 400, and an ignored keyword leaves the grammar as it was."""

    def grammar(field: dict[str, Any]) -> str | None:
        body = json.dumps({"prompt": "hi", "n_predict": 1, "json_schema": json.loads(closed({"a": field}))})
        try:
            with urllib.request.urlopen(f"{url}/completion", body.encode(), timeout=300) as reply:
                return str(json.load(reply)["generation_settings"]["grammar"])
        except urllib.error.HTTPError as error:
            assert error.code == 400, error
            return None

    text, whole = {"type": "string"}, {"type": "integer"}
    items, fields = {"type": "array", "items": whole}, {"type": "object", "properties": {"x": whole}}
    probes: list[tuple[dict[str, Any], str, Any]] = [
        *((text, "format", name) for name in ("date", "time", "date-time", "uuid", "email", "uri", "ipv4")),
        *((text, "pattern", pattern) for pattern in ("^[0-9]{3}$", "abc", r"^\p{L}+$")),
        (text, "maxLength", 3),
        ({**text, "pattern": "^a+$"}, "maxLength", 3),
        (text, "not", {"const": "a"}),
        (whole, "minimum", 3),
        (whole, "multipleOf", 3),
        ({"type": "number"}, "minimum", 3),
        (items, "minItems", 2),
        (items, "uniqueItems", True),
        (items, "contains", whole),
        (fields, "minProperties", 1),
        (fields, "patternProperties", {"^z": whole}),
        (fields, "dependentRequired", {"x": ["y"]}),
    ]
    for field, keyword, value in probes:
        compiled = grammar({**field, keyword: value})
        seen = ["rejected"] if compiled is None else ["ignored"] if compiled == grammar(field) else []
        Path("probe.json").write_text(closed({"a": {**field, keyword: value}}))
        effects = [found["effect"] for found in run("lint", "probe.json", "--dialect", "llama-cpp")["findings"]]
        assert effects == seen, (keyword, value, effects, seen)
    print(f"Lint agrees with llama-server on {len(probes)} keywords.")


def llama_server() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    server = subprocess.Popen([LAUNCHER, "135M", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until("llama-server is up", lambda: server.poll() is not None or is_healthy(url), 1200)
        llama_dialect(url)
        route = ["--model", "m", "--price", "0,0", "--time-budget", "300", "--max-tokens", "40"]
        for provider, base in (("openai", f"{url}/v1"), ("openai-responses", f"{url}/v1"), ("anthropic", url)):
            for stream in ([], ["--stream"]):
                greedy = ["--temperature", "0"] * (provider != "anthropic")
                sent = run("send", "weather.schema.json", "--provider", provider, "--base-url", base, *route, *greedy, *stream)
                assert sent["status"] == 200 and sent["answer"] and sent["tokens"]["basis"] == "reported", sent
                # Its other two endpoints speak their wires, and ignore the schema.
                assert provider != "openai" or sent["verdict"] == "valid", sent
        fields = {"eggs": {"type": "integer", "multipleOf": 6, "maximum": 60}, "kilos": {"type": "number", "minimum": 10, "maximum": 20}}
        Path("bounds.json").write_text(closed({"fresh": {"type": "boolean"}, **fields}))
        prompt = "I have 12 fresh eggs that weigh 15 kilos."
        matrix = run("matrix", "bounds.json", "--prompt", prompt, "--provider", "openai", "--base-url", f"{url}/v1", "--temperature", "0", *route)
        found = {(probe["keyword"], probe["on"]): probe["result"] for probe in matrix["keywords"]}
        ignored = [found["multipleOf", "integer"], found["minimum", "number"], found["maximum", "number"]]
        assert ignored == ["ignored"] * 3 and found["maximum", "integer"] == "held", matrix["keywords"]
        envelopes = next(check for check in matrix["checks"] if check["name"] == "chat_vs_responses")
        assert envelopes["result"] == "fail" and "Responses endpoint ignores the schema" in envelopes["evidence"], envelopes
    finally:
        server.kill()
    print("Chat, Responses and Messages ran against llama-server, and the matrix found what it ignores.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["SCHEMALAB_HOME"] = f"{folder}/data"
        Path("weather.schema.json").write_text(closed({"city": {"type": "string", "maxLength": 20}, "celsius": {"type": "integer"}}))
        request = {"messages": [{"role": "user", "content": PROMPT}], "max_tokens": 64}
        Path("weather.lab.json").write_text(json.dumps({"version": 1, "provider": "local", "model": MODEL, "request": request}))
        model()
        window()
        report()
        if Path(LAUNCHER).exists():
            llama_server()
        else:
            print(f"Skipped llama-server: there is no {LAUNCHER}.")


if __name__ == "__main__":
    main()
