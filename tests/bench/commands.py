"""Times the command line beside its peers: commands.py BINARY [CASES_FOLDER [SCHEMALINT]].

CASES_FOLDER holds real-schemas.jsonl and large/*.json, from JSONSchemaBench. Needs GNU time.
"""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "celsius": {"type": "number"}},
    "required": ["city", "celsius"],
    "additionalProperties": False,
}
USAGE = {"prompt_tokens": 50, "completion_tokens": 10}
PLAIN_LOOP = """
import http.client, json, sys
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
response_format = {"type": "json_schema", "json_schema": {"name": "w", "strict": True, "schema": json.load(open("w.json"))}}
for n in range(1000):
    body = {"model": "m", "messages": [{"role": "user", "content": f"Case {n}"}], "response_format": response_format}
    connection.request("POST", "/chat/completions", json.dumps(body).encode(), {"content-type": "application/json"})
    json.loads(json.load(connection.getresponse())["choices"][0]["message"]["content"])
"""


class Handler(BaseHTTPRequestHandler):
    """Answers at once. The model `slow` compiles each new schema for 2 s, and `stream-N` streams N pieces."""

    protocol_version = "HTTP/1.1"
    compiled: set[str] = set()

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if request["model"] == "slow":
            schema = json.dumps(request["response_format"])
            time.sleep(0.1 if schema in self.compiled else 2.1)
            self.compiled.add(schema)
        if request["model"].startswith("stream-"):
            pieces = ['{"celsius":1,"city":"', *["word "] * int(request["model"][7:]), '"}']
            events: list[object] = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
            events.append({"choices": [{"finish_reason": "stop"}], "usage": USAGE})
            kind, body = "text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events)
        else:
            choice = {"message": {"content": '{"city":"Lyon","celsius":21}'}, "finish_reason": "stop"}
            kind, body = "application/json", json.dumps({"choices": [choice], "usage": USAGE})
        self.wfile.write(f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())


def measure(label: str, command: list[str], runs: int = 7) -> float:
    """Prints the medians of wall time, CPU time and peak memory, and returns the CPU time."""
    samples = []
    for _ in range(runs):
        started = time.perf_counter()
        timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", "peak", *command]
        child = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
        assert os.waitstatus_to_exitcode(status) in (0, 1), f"{label} could not run"
        wall, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
        samples.append((wall * 1000, cpu * 1000, int(Path("peak").read_text()) / 1024))
    wall, cpu, peak = (statistics.median(column) for column in zip(*samples))
    print(f"{label:52} {wall:8.1f} ms wall {cpu:8.1f} ms CPU {peak:6.0f} MiB", flush=True)
    return cpu


def calls(binary: str, port: int) -> None:
    Path("w.json").write_text(json.dumps(SCHEMA))
    route = ["w.json", "--provider", "openai", "--base-url", f"http://127.0.0.1:{port}", "--price", "0.01,0.01", "--json"]
    measure("one send", [binary, "send", *route, "--model", "m", "--prompt", "hi"], 21)
    loop = measure("plain Python loop, 1,000 calls", [sys.executable, "-c", PLAIN_LOOP, str(port)])
    for count in (1000, 10_000):
        Path("cases.csv").write_text("input,expect.city\n" + "".join(f"Case {n},Lyon\n" for n in range(count)))
        test = [binary, "test", *route, "--model", "m", "--cases", "cases.csv", "--jobs", "8"]
        cpu = measure(f"{count:,} cases, 8 at once", test, 7 if count == 1000 else 3)
        print(f"  per 1,000: {cpu * 1000 / count / loop:.2f} times the loop's CPU")
    for count in (20_000, 200_000):
        stream = [binary, "send", *route, "--model", f"stream-{count}", "--prompt", "hi", "--stream"]
        measure(f"an answer streamed in {count:,} pieces", stream, 3)
    warm = [binary, "warm", *route, "--model", "slow", "--cold"]
    estimates = [json.loads(subprocess.run(warm, capture_output=True).stdout)["compile_ms"] for _ in range(3)]
    print("estimates of a 2,000 ms compile:", ", ".join(f"{ms:.0f}" for ms in estimates))


def schemas(binary: str, cases: Path, schemalint: str | None) -> None:
    Path("real").mkdir()
    for number, line in enumerate((cases / "real-schemas.jsonl").read_text().splitlines()):
        Path(f"real/s{number}.json").write_text(json.dumps(json.loads(line)["schema"]))
    lint = [binary, "lint", "real", "--dialect", "openai", "--dialect", "anthropic", "--json"]
    ours = measure("lint 300 schemas, OpenAI and Anthropic", lint, 21)
    if schemalint:
        peer = measure("schemalint, the same", [schemalint, "check", "-p", "openai", "-p", "anthropic", "-f", "json", "real"], 21)
        print(f"  {peer / ours:.2f} times less CPU")
    for path in sorted((cases / "large").iterdir()):
        measure(f"lint {path.name[:24]}, all dialects", [binary, "lint", str(path), "--json"], 3)
        measure(f"fix {path.name[:24]} for OpenAI", [binary, "fix", str(path), "--dialect", "openai"], 3)


def main() -> None:
    binary, *rest = (str(Path(argument).resolve()) for argument in sys.argv[1:])
    ThreadingHTTPServer.request_queue_size = 64
    Handler.log_message = lambda *_: None  # type: ignore[method-assign]
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(HOME=folder, SCHEMALAB_HOME=f"{folder}/data")
        calls(binary, server.server_port)
        if rest:
            schemas(binary, Path(rest[0]), rest[1] if rest[1:] else None)


if __name__ == "__main__":
    main()
