#!/usr/bin/env python3
"""Checks that exported Pydantic and Zod code runs and judges samples as `schemalab validate` does,
and that exported TypeScript compiles and takes every valid sample.

usage: check_exports.py SCHEMALAB NODE_FOLDER

Run it with a Python that has pydantic and email-validator. NODE_FOLDER is where npm has installed
zod, tsx and typescript. The schemas and samples are in export_cases.json.
"""

import json
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

CASES: dict[str, Any] = json.loads(Path(__file__).with_name("export_cases.json").read_text(encoding="utf-8"))


def output(*command: str | Path, folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def samples(case: dict[str, Any]) -> Iterator[Any]:
    """The listed samples, then the first without each field, and with each field's other values."""
    yield from case["samples"]
    first = case["samples"][0]
    if isinstance(first, dict):
        yield {**first, "unlisted": 1}
        for name in first:
            yield {key: value for key, value in first.items() if key != name}
            values: list[object] = [None, 3, [], *case.get("values", {}).get(name, [])]
            for value in values:
                yield {**first, name: value}


def is_valid(binary: Path, schema: Path, sample: Any) -> bool:
    file = schema.with_name("sample.json")
    file.write_text(json.dumps(sample))
    status = subprocess.run([binary, "validate", schema, file], capture_output=True, check=False).returncode
    if status not in (0, 1):
        sys.exit(f"validate could not run on {schema.name}")
    return status == 0


def pydantic_accepts(model: Any, sample: Any) -> bool:
    try:
        model.model_validate_json(json.dumps(sample))
    except ValidationError:
        return False
    return True


def check(binary: Path, tools: Path, folder: Path, name: str) -> list[str]:
    schema = folder / f"{name}.schema.json"
    schema.write_text(json.dumps(CASES[name]["schema"]))
    for kind, suffix in [("pydantic", ".py"), ("zod", ".zod.ts"), ("typescript", ".types.ts")]:
        code = output(binary, "export", schema, "--as", kind, folder=folder)
        (folder / f"{name}{suffix}").write_text(code, encoding="utf-8")
    root, values = name.capitalize(), list(samples(CASES[name]))
    expected = [is_valid(binary, schema, value) for value in values]
    if all(expected) or not any(expected):
        sys.exit(f"{name} needs both valid and invalid samples")

    model = runpy.run_path(str(folder / f"{name}.py"))[root]
    (folder / f"{name}.run.ts").write_text(
        f'import {{ {root} }} from "./{name}.zod";\n'
        f"const values: unknown[] = JSON.parse({json.dumps(json.dumps(values))});\n"
        f"console.log(JSON.stringify(values.map((value) => {root}.safeParse(value).success)));\n"
    )
    valid = [value for value, fits in zip(values, expected) if fits]
    (folder / f"{name}.use.ts").write_text(
        f'import type {{ {root} }} from "./{name}.types";\nexport const valid: {root}[] = {json.dumps(valid)};\n'
    )
    verdicts = {
        "Pydantic": [pydantic_accepts(model, value) for value in values],
        "Zod": json.loads(output(tools / "tsx", f"{name}.run.ts", folder=folder)),
    }
    print(f"{name}: {len(valid)} valid and {len(values) - len(valid)} invalid samples")
    return [
        f"{name}: {library} {'accepts' if got else 'rejects'} {json.dumps(value)}"
        for library, results in verdicts.items()
        for value, wanted, got in zip(values, expected, results, strict=True)
        if got != wanted
    ]


def main() -> int:
    binary, node = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    tools = node / "node_modules" / ".bin"
    # Inside the npm folder, so that `zod` resolves.
    with tempfile.TemporaryDirectory(dir=node) as scratch:
        folder = Path(scratch)
        problems = [problem for name in CASES for problem in check(binary, tools, folder, name)]
        options = {"strict": True, "noEmit": True, "skipLibCheck": True, "target": "es2022", "module": "preserve"}
        (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
        print("\n".join(problems) or "Pydantic and Zod agree with the schemas on every sample.")
        output(tools / "tsc", folder=folder)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
