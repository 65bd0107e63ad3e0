"""From a class to a green lint and an answer, with real Pydantic and Zod: check_sources.py BINARY NODE_FOLDER.

It also holds `--sdk` to OpenAI's own SDKs. Run it with a Python that has pydantic and openai.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BINARY, NODE_FOLDER = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
MODEL = ["--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--prompt", "Three herons by the weir.", "--max-tokens", "200"]

PYTHON = {
    "pyproject.toml": "",
    "src/birds/__init__.py": "print('starting up')",
    "src/birds/common.py": """
from pydantic import BaseModel, ConfigDict
class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")
""",
    "src/birds/models.py": """
from typing import Literal
from pydantic import Field
from .common import Closed
class Sighting(Closed):
    bird: Literal["heron", "wren"]
    seen: bool = False
""",
    "varied.py": """
from enum import Enum
from typing import Annotated, Literal
from pydantic import BaseModel, Field
class Size(str, Enum):
    small = "small"
class Cat(BaseModel):
    kind: Literal["cat"]
class Dog(BaseModel):
    kind: Literal["dog"]
    size: Size = Field(Size.small, description="How big")
class Home(BaseModel):
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]
    best: Dog = Field(description="The best one")
    name: str | None = None
    next_door: list["Home"] = []
class Street(Home):
    numbers: dict[str, int] = {}
""",
}
TYPESCRIPT = {
    "package.json": "{}",
    "src/kinds.ts": 'export enum Kind { Heron = "heron", Wren = "wren" }',
    "src/models.ts": """
import { z } from "zod";
import { Kind } from "./kinds";
console.log("starting up");
setInterval(() => {}, 1000);
export const Sighting = z.object({
  bird: z.enum(Kind),
  seen: z.boolean().optional(),
});
export type Sighting = z.infer<typeof Sighting>;
""",
    "varied.mjs": """
import { z } from "zod";
const pet = z.discriminatedUnion("kind", [z.object({ kind: z.literal("cat") }), z.object({ kind: z.literal("dog") })]);
export const Dated = z.object({ born: z.date() });
export const Home = z.object({ pet, name: z.string().nullish(), size: z.number().default(1) });
""",
}


def run(status: int, *arguments: str) -> Any:
    done = subprocess.run([BINARY, *arguments, "--json"], stdout=subprocess.PIPE, timeout=1200)
    assert done.returncode == status, done.stdout
    return json.loads(done.stdout)


def enter(project: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    os.chdir(project)


def from_class_to_answer(file: str, fault: str, mended: str) -> None:
    source, lines = f"{file}:Sighting", Path(file).read_text().split("\n")
    [finding] = [found for found in run(1, "lint", source, "--dialect", "openai")["findings"] if found["effect"] == "rejected"]
    assert finding["file"] == file and fault in lines[finding["line"] - 1] and "Sighting.seen" in finding["advice"], finding
    assert "only" in (error := run(2, "lint", f"{file}:Sightings")["error"]["message"]) and error.endswith("Sighting"), error
    run(0, "sync", source, "--to", "schemas/sighting.schema.json")
    Path(file).write_text("\n".join(lines).replace(fault, mended))
    assert run(1, "sync", "--check")["stale"] and run(0, "sync")["updated"]
    run(0, "lint", ".", "--dialect", "openai")
    sent = run(0, "send", source, *MODEL)
    print(source, "got", sent["answer"])
    Path(file).write_text("import not_installed" if file.endswith(".py") else 'import "not_installed";')
    assert "not_installed" in run(2, "sync")["error"]["message"]


def is_as_the_sdk_sends_it(source: str, sdk_command: list[str]) -> None:
    theirs = json.loads(subprocess.run(sdk_command, stdout=subprocess.PIPE, check=True).stdout)
    ours = json.loads(run(0, "export", source, "--as", "schema", "--sdk", "openai")["text"])
    # The Node SDK asks Zod for draft 7.
    assert {**ours, "$schema": ""} == {**theirs, "$schema": ""}, (ours, theirs)
    print(source, "is rewritten as the SDK rewrites it.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SCHEMALAB_HOME"] = f"{folder}/data"
        enter(Path(folder, "python"), PYTHON)
        Path(".venv").symlink_to(sys.prefix)
        from_class_to_answer("src/birds/models.py", "bool = False", "bool")
        for name in ("Home", "Street"):
            script = f"import json, openai, varied; print(json.dumps(openai.pydantic_function_tool(varied.{name})['function']['parameters']))"
            is_as_the_sdk_sends_it(f"varied.py:{name}", [sys.executable, "-c", script])

        enter(Path(folder, "typescript"), TYPESCRIPT)
        Path("node_modules").symlink_to(f"{NODE_FOLDER}/node_modules")
        from_class_to_answer("src/models.ts", ".optional()", ".nullable()")
        assert "/properties/born" in run(2, "lint", "varied.mjs:Dated")["error"]["message"]
        imports = 'import { zodResponseFormat } from "openai/helpers/zod"; import { Home } from "./varied.mjs";'
        script = imports + 'console.log(JSON.stringify(zodResponseFormat(Home, "home").json_schema.schema))'
        is_as_the_sdk_sends_it("varied.mjs:Home", ["node", "--input-type=module", "-e", script])

        enter(Path(folder, "without_tsx"), {"models.ts": TYPESCRIPT["src/models.ts"], "kinds.ts": 'export const Kind = ["wren"] as const;'})
        Path("node_modules").mkdir()
        Path("node_modules/zod").symlink_to(f"{NODE_FOLDER}/node_modules/zod")
        assert "wren" in run(0, "export", "models.ts:Sighting", "--as", "schema")["text"]


if __name__ == "__main__":
    main()
