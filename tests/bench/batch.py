#!/usr/bin/env python3
"""Times 64 cases behind 8 examples on the embedded model, beside llama-server with 4 slots.

    tests/bench/batch.py target/release/schemalab DATA [--peer 'llama-server -m 360M-q8_0.gguf --port {port}']

DATA has a folder NAME for each set, with NAME.schema.json and train.jsonl. Both get the same requests through
`schemalab test`, at temperature 0 and with every core. Our time includes start-up, and the peer's does not.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from engine import PEER, PROVIDER_VARIABLES, peer

SYSTEM = {"booking": "Extract the booking details from the message.", "recipe": "Extract the ingredients."}
EXAMPLES, CASES = 8, 64


def write_lab(data: Path, name: str, folder: Path) -> Path:
    rows = [json.loads(line) for line in (data / name / "train.jsonl").read_text().splitlines()]
    messages = [{"role": "system", "content": SYSTEM[name]}]
    for row in rows[:EXAMPLES]:
        messages += [{"role": "user", "content": row["input"]}, {"role": "assistant", "content": json.dumps(row["expect"])}]
    request = {"messages": messages, "temperature": 0, "max_tokens": 512, "time_budget_seconds": 600}
    lab = {"version": 1, "request": request, "matching": {"*": {"ignore_case": True}}, "cases": rows[EXAMPLES : EXAMPLES + CASES]}
    (folder / f"{name}.lab.json").write_text(json.dumps(lab))
    return Path(shutil.copy(data / name / f"{name}.schema.json", folder))


def evaluate(label: str, command: list[str], home: Path) -> float:
    variables = {name: value for name, value in os.environ.items() if not name.startswith(PROVIDER_VARIABLES)}
    variables |= {"SCHEMALAB_HOME": str(home), "OPENAI_API_KEY": "dummy-key-for-loopback"}
    started = time.perf_counter()
    timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", str(home / "peak"), *command, "--json"]
    result = json.loads(subprocess.run(timed, env=variables, capture_output=True).stdout)
    seconds, peak = time.perf_counter() - started, int((home / "peak").read_text()) / 1024
    assert result["finished"] == CASES and result["unanswered"] == 0, result
    print(f"{label:24} {seconds:7.1f} s  F1 {result['score']['f1']:.2f}  {peak:5.0f} MiB in Schemalab", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", default=PEER)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in SYSTEM:
            test = [arguments.binary, "test", str(write_lab(arguments.data, name, folder))]
            ours = evaluate(f"{name}, ours", test, folder)
            with peer(f"{arguments.peer} -np 4 -c 8192") as flags:
                theirs = evaluate(f"{name}, llama-server", test + flags, folder)
            print(f"  {theirs / ours:.1f} times faster")


if __name__ == "__main__":
    main()
