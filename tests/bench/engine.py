#!/usr/bin/env python3
"""Times the embedded model beside llama-server, on schemas that the engine was not tuned to.

    tests/bench/engine.py target/release/schemalab [--peer 'llama-server -m 360M-q8_0.gguf --port {port}']

Both get the same requests through `schemalab send`, at temperature 0 and with every core. The peer is
restarted for each round, so that it never answers from a cache of the very same prompt. It does keep
the system prompt between cases, which a fresh `send` cannot.
"""

import argparse
import contextlib
import http.client
import json
import os
import shlex
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PEER = shlex.quote(str(HERE / "../../../shared/tools/llama-server")) + " --native 360M {port}"
PROVIDER_VARIABLES = ("ANTHROPIC_", "OPENAI_", "AWS_", "GEMINI_", "GOOGLE_")
Json = dict[str, Any]


@dataclass
class Run:
    answer_ms: float
    ready_ms: float
    peak_mib: float
    output_tokens: int
    right_fields: int


@dataclass
class Sender:
    binary: Path
    home: str

    def send(self, task: Json, case: Json, flags: list[str]) -> Run:
        turns = [("system", task["system"]), ("user", case["input"])]
        wrapper = {"name": task["name"], "schema": task["schema"], "strict": True}
        body = {
            "messages": [{"role": role, "content": text} for role, text in turns if text],
            "response_format": {"type": "json_schema", "json_schema": wrapper},
            "temperature": 0,
            "max_tokens": 200,
        }
        request = Path(self.home, "request.json")
        request.write_text(json.dumps(body))
        env = {name: value for name, value in os.environ.items() if not name.startswith(PROVIDER_VARIABLES)}
        env["SCHEMALAB_HOME"] = self.home
        command = [str(self.binary), "send", str(request), "--json", *flags]
        with tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(command, env=env, stdout=output, stderr=subprocess.DEVNULL)
            usage = os.wait4(process.pid, 0)[2]
            wall_ms = (time.perf_counter() - started) * 1000
            output.seek(0)
            printed = output.read()
        if '"choices"' not in printed:
            sys.exit(f"{task['name']} got no answer from {shlex.join(map(str, command))}: {printed}")
        report = json.loads(printed)
        text = report["body"]["choices"][0]["message"]["content"]
        answer = json.loads(text) if report["verdict"] == "valid" else {}
        right = sum(folded(answer.get(field)) == folded(value) for field, value in case["expect"].items())
        total_ms = report["timing"]["total_ms"]
        return Run(total_ms, wall_ms - total_ms, usage.ru_maxrss / 1024, report["tokens"]["output"], right)


def folded(value: object) -> object:
    """The value with its text in lower case."""
    return json.loads(json.dumps(value).lower())


def is_up(port: int) -> bool:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except OSError:
            return False


@contextlib.contextmanager
def peer(command: str) -> Iterator[list[str]]:
    """Runs the peer, and gives the flags that reach it."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    words = shlex.split(command.format(port=port))
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_up(port):
                if server.poll() is not None:
                    sys.exit(f"The peer stopped with status {server.returncode}: {shlex.join(words)}")
                time.sleep(0.1)
            url = f"http://127.0.0.1:{port}/v1"
            yield ["--provider", "openai", "--base-url", url, "--model", "m", "--price", "0,0"]
        finally:
            server.terminate()


def task_ms(rounds: list[list[Run]]) -> float:
    """The geometric mean, over a task's cases, of each one's median time."""
    return statistics.geometric_mean(statistics.median(run.answer_ms for run in case) for case in zip(*rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--peer", default=PEER, help="the command that serves the same model on {port}")
    parser.add_argument("--tasks", type=Path, default=HERE / "engine-tasks.json")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    tasks = json.loads(options.tasks.read_text(encoding="utf-8"))
    ours: dict[str, list[list[Run]]] = {task["name"]: [] for task in tasks}
    theirs: dict[str, list[list[Run]]] = {task["name"]: [] for task in tasks}
    warm_up = {"name": "warm_up", "system": None, "schema": {"type": "object", "additionalProperties": False}}

    with tempfile.TemporaryDirectory() as home:
        sender = Sender(options.binary.resolve(), home)
        for _ in range(options.rounds):
            with peer(options.peer) as peer_flags:
                for runs, flags in [(ours, []), (theirs, peer_flags)]:
                    sender.send(warm_up, {"input": "Hello", "expect": {}}, flags)
                    for task in tasks:
                        runs[task["name"]].append([sender.send(task, case, flags) for case in task["cases"]])

    print("| Task | Schemalab, ms | Peer, ms | Speed-up | Output tokens | Right fields |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in ours:
        mine, other = task_ms(ours[name]), task_ms(theirs[name])
        firsts = [ours[name][0], theirs[name][0]]
        tokens = " and ".join(str(sum(run.output_tokens for run in runs)) for runs in firsts)
        right = " and ".join(str(sum(run.right_fields for run in runs)) for runs in firsts)
        print(f"| {name} | {mine:.0f} | {other:.0f} | {other / mine:.2f}x | {tokens} | {right} |")

    speed_up = statistics.geometric_mean(task_ms(theirs[name]) / task_ms(ours[name]) for name in ours)
    fields = sum(len(case["expect"]) for task in tasks for case in task["cases"])
    scores = [sum(run.right_fields for rounds in side.values() for run in rounds[0]) for side in (ours, theirs)]
    every = [run for rounds in ours.values() for cases in rounds for run in cases]
    print(f"\nSpeed-up by geometric mean: {speed_up:.2f}x (target 2x)")
    print(f"Right fields of {fields}, model-labelled: {scores[0]}, and the peer {scores[1]} (target: no fewer)")
    print(f"Ready, with start and exit: median {statistics.median(run.ready_ms for run in every):.0f} ms (target 500)")
    print(f"Peak memory: {max(run.peak_mib for run in every):.0f} MiB (target 700)")


if __name__ == "__main__":
    main()
