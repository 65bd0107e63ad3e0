#!/usr/bin/env python3
"""Measures how many real schemas pass lint after `fix`, with their fields and types intact.

usage: fix_share.py SCHEMALAB SCHEMAS.jsonl [SCHEMALINT]

Each line of SCHEMAS.jsonl holds an `id` and a `schema`. With SCHEMALINT, the fixes for OpenAI must
pass that checker too. Exits with 1 if the share for OpenAI is below 90%.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

DIALECTS = ["openai", "bedrock", "anthropic", "gemini", "local"]
TARGET = 0.9
Schema = dict[str, Any]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def resolve(root: Any, address: str) -> Any:
    """What a local `$ref` given as a path points to, or None."""
    if address != "#" and not address.startswith("#/"):
        return None
    for step in unquote(address).split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        try:
            root = root[int(step) if isinstance(root, list) else step]
        except (LookupError, TypeError, ValueError):
            return None
    return root


def parts(root: Any, starts: list[Any]) -> list[Schema]:
    """The subschemas that describe one value: through references, unions and allOf."""
    found: dict[int, Schema] = {}
    waiting = list(starts)
    while waiting:
        schema = waiting.pop()
        if isinstance(schema, dict) and id(schema) not in found:
            found[id(schema)] = schema
            if isinstance(schema.get("$ref"), str):
                waiting.append(resolve(root, schema["$ref"]))
            for keyword in ("allOf", "anyOf", "oneOf"):
                waiting.extend(schema.get(keyword, []))
    return list(found.values())


def members(schemas: list[Schema], keyword: str) -> list[Any]:
    values = [schema[keyword] for schema in schemas if keyword in schema]
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def fields(schemas: list[Schema]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for properties in members(schemas, "properties"):
        for name, schema in properties.items():
            if schema is not False:
                found.setdefault(name, []).append(schema)
    return found


def map_values(schemas: list[Schema]) -> list[Any]:
    patterned = [value for patterns in members(schemas, "patternProperties") for value in patterns.values()]
    return patterned + members(schemas, "additionalProperties")


def damage(before: Any, after: Any) -> str | None:
    """The first field or type of `before` that `after` lacks.

    A wrapped root, a map as pairs and a free-form object as a string count as intact. Each
    subschema is compared where it is first reached, so recursion is followed once.
    """
    top = fields(parts(after, [after]))
    is_wrapped = list(top) == ["value"] and "value" not in fields(parts(before, [before]))
    waiting: list[tuple[str, list[Any], list[Any]]] = [("", [before], top["value"] if is_wrapped else [after])]
    seen: set[int] = set()
    for path, old_starts, new_starts in waiting:
        old, new = parts(before, old_starts), parts(after, new_starts)
        fresh = [schema for schema in old if id(schema) not in seen]
        seen.update(map(id, old))
        old_fields, new_fields = fields(fresh), fields(new)
        wanted, got = set(members(fresh, "type")), set(members(new, "type"))
        is_reshaped = "object" in wanted and not fields(old) and bool(got & {"array", "string"})
        lost = wanted - got - {"null"} - ({"object"} if is_reshaped else set())
        if lost - ({"number"} if "integer" in wanted & got else set()):
            return f"{path or '(root)'} is no longer {' or '.join(sorted(lost))}"
        for name, schemas in old_fields.items():
            if name not in new_fields:
                return f"{path}/{name} is gone"
            waiting.append((f"{path}/{name}", schemas, new_fields[name]))
        new_items = members(new, "items") + members(new, "prefixItems")
        if items := members(fresh, "items") + members(fresh, "prefixItems"):
            waiting.append((f"{path}/*", items, new_items))
        if not fields(old) and (values := map_values(fresh)):
            waiting.append((f"{path}/*", values, map_values(new) + fields(parts(after, new_items)).get("value", [])))
    return None


def rejected(binary: str, folder: Path, dialect: str) -> dict[str, str]:
    findings = json.loads(run(binary, "lint", folder, "--dialect", dialect, "--json").stdout)["findings"]
    return {Path(f["file"]).name: f["message"] for f in findings if f["effect"] == "rejected"}


def measure(binary: str, originals: Path, dialect: str, peer: str | None) -> float:
    files = sorted(originals.iterdir())
    fixed = originals.with_name(dialect)
    fixed.mkdir()
    for file in files:
        schema = json.loads(run(binary, "fix", file, "--dialect", dialect, "--json").stdout)["schema"]
        (fixed / file.name).write_text(json.dumps(schema))
    failures = rejected(binary, fixed, dialect)
    by_lint = len(files) - len(failures)
    for file in files:
        if peer and run(peer, "check", "-p", dialect, fixed / file.name).returncode != 0:
            failures.setdefault(file.name, "schemalint reports an error")
        if problem := damage(json.loads(file.read_text()), json.loads((fixed / file.name).read_text())):
            failures.setdefault(file.name, problem)
    for name, problem in sorted(failures.items()):
        print(f"  {dialect}: {name}: {problem}", file=sys.stderr)
    untouched, passed = len(files) - len(rejected(binary, originals, dialect)), len(files) - len(failures)
    checks = "intact and passing schemalint" if peer else "intact"
    print(f"{dialect}: of {len(files)}, {untouched} pass as they are, {by_lint} after fix, {passed} also {checks}")
    return passed / len(files)


def main() -> int:
    if len(sys.argv) not in (3, 4):
        print(__doc__, file=sys.stderr)
        return 2
    binary, cases, peer = sys.argv[1], Path(sys.argv[2]), next(iter(sys.argv[3:]), None)
    with tempfile.TemporaryDirectory() as scratch:
        originals = Path(scratch, "originals")
        originals.mkdir()
        for case in map(json.loads, cases.read_text().splitlines()):
            (originals / f"{case['id'].replace('/', '-')}.schema.json").write_text(json.dumps(case["schema"]))
        shares = {name: measure(binary, originals, name, peer if name == "openai" else None) for name in DIALECTS}
    return int(shares["openai"] < TARGET)


if __name__ == "__main__":
    sys.exit(main())
