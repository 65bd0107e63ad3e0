"""Compares Schemalab's scores with those of AWS's stickler-eval: check_scores.py BINARY.

Both score the same seeded, damaged answers. Each field's five outcomes have to be equal, inside a list too.
"""

import copy
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Optional

from stickler import ComparableField, StructuredModel
from stickler.comparators.exact import ExactComparator

Json = Any
CASES = 300
OUTCOMES = {"tp": "right", "fd": "wrong", "fa": "invented", "fn": "omitted", "tn": "absent"}
ANSWERS: dict[str, Json] = {}


def exact() -> Any:
    return ComparableField(comparator=ExactComparator(), threshold=1.0, default=None)


class Line(StructuredModel):
    # Any pair with something in common is scored field by field, as ours are.
    match_threshold = 0.01
    code: Optional[str] = exact()
    name: Optional[str] = exact()
    count: Optional[int] = exact()


class Order(StructuredModel):
    buyer: Optional[str] = exact()
    total: Optional[int] = exact()
    lines: list[Line] = ComparableField(default=[])


def closed(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


TEXT, NUMBER = {"type": ["string", "null"]}, {"type": ["integer", "null"]}
SCHEMA = closed({"buyer": TEXT, "total": NUMBER, "lines": {"type": "array", "items": closed({"code": TEXT, "name": TEXT, "count": NUMBER})}})


class Answerer(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = {"role": "assistant", "content": json.dumps(ANSWERS[request["messages"][-1]["content"]])}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def label_and_answer(chance: random.Random) -> tuple[Json, Json]:
    """No two values are alike, and an item keeps its code, so that only one pairing is the best."""

    def value(field: str) -> Json:
        number = chance.randrange(1, 10**9)
        return number if field in ("total", "count") else f"{field} {number}"

    def maybe(field: str) -> Json:
        return value(field) if chance.random() < 0.7 else None

    def line() -> Json:
        return {"code": value("code"), "name": value("name"), "count": maybe("count")}

    label: Json = {"buyer": maybe("buyer"), "total": maybe("total"), "lines": [line() for _ in range(chance.randint(2, 6))]}
    answer = copy.deepcopy(label)
    for owner, field in [(answer, "buyer"), (answer, "total")] + [(item, field) for item in answer["lines"] for field in ("name", "count")]:
        if chance.random() < 0.3:
            owner[field] = maybe(field)
    sides: list[Json] = [label["lines"], answer["lines"], []]
    chance.choice(sides).append({field: value(field) for field in ("code", "name", "count")})
    chance.shuffle(answer["lines"])
    return label, answer


def their_outcomes(pairs: list[tuple[Json, Json]]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, answer in pairs:
        fields = Order(**label).compare_with(Order(**answer), include_confusion_matrix=True)["confusion_matrix"]["fields"]
        named = {"buyer": fields["buyer"], "total": fields["total"]} | {f"lines[].{name}": it for name, it in fields["lines"]["fields"].items()}
        for name, figures in named.items():
            counts[name].update({ours: figures["aggregate"][theirs] for theirs, ours in OUTCOMES.items()})
        # It counts an item with no partner once, and we count each of its values.
        unpaired = fields["lines"]["overall"]
        for name in fields["lines"]["fields"]:
            counts[f"lines[].{name}"].update(invented=unpaired["fa"], omitted=unpaired["fn"])
    return counts


def our_outcomes(binary: str, pairs: list[tuple[Json, Json]]) -> Json:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Answerer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    ANSWERS.update({f"order {number}": answer for number, (_, answer) in enumerate(pairs)})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "order.schema.json").write_text(json.dumps(SCHEMA))
        cases = [json.dumps({"input": f"order {number}", "expect": label}) for number, (label, _) in enumerate(pairs)]
        Path(folder, "cases.jsonl").write_text("\n".join(cases))
        route = ["--provider", "openai", "--base-url", f"http://127.0.0.1:{server.server_port}", "--model", "m", "--price", "0,0"]
        variables = {"PATH": os.environ["PATH"], "SCHEMALAB_HOME": f"{folder}/data", "OPENAI_API_KEY": "dummy-key-for-loopback"}
        command = [binary, "test", "order.schema.json", "--cases", "cases.jsonl", "--json", *route]
        return json.loads(subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True).stdout)["outcomes"]


def main() -> None:
    chance = random.Random(1)
    pairs = [label_and_answer(chance) for _ in range(CASES)]
    theirs, ours = their_outcomes(pairs), our_outcomes(sys.argv[1], pairs)
    assert set(ours) == set(theirs), (list(ours), list(theirs))
    for field, counts in theirs.items():
        assert ours[field] == dict(counts), f"{field}: ours {ours[field]}, theirs {dict(counts)}"
    print(f"{sum(sum(counts.values()) for counts in theirs.values())} values in {CASES} answers have the same outcomes")


if __name__ == "__main__":
    main()
