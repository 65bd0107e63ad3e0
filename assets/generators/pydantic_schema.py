"""Writes the JSON Schema of a Pydantic model. Arguments: FILE NAME RESULT_FILE PROJECT_FOLDER.

The result goes to a file, since the model's module may print.
"""

import importlib
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any


def load(file: Path, project: Path) -> ModuleType:
    """Imports the file as its package would, so that relative and absolute imports both work."""
    above = [folder for folder in file.parents if folder == project or project in folder.parents]
    base = file.parent
    while (base / "__init__.py").exists() and base != base.parent:
        base = base.parent
    # A package needs no __init__.py, so a relative import is the only sign of one.
    if base == file.parent and b"from ." in file.read_bytes():
        base = max([project, *(folder for folder in above if folder.name == "src")], key=lambda folder: len(folder.parts))
        base = base if base != file.parent else base.parent
    sys.path[:1] = [str(base)]
    sys.path.extend(str(folder) for folder in above)
    parts = file.relative_to(base).with_suffix("").parts
    name = ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
    if len(parts) > 1:
        return importlib.import_module(name)
    # By its path, in case it shares its name with a module that is loaded already.
    spec = importlib.util.spec_from_file_location(name if name not in sys.modules else f"{name}_", file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def generate(file: Path, name: str, project: Path) -> dict[str, Any]:
    module = load(file, project)
    import pydantic

    def has_schema(value: object) -> bool:
        is_class = isinstance(value, type) and not value.__module__.startswith(("pydantic.", "typing"))
        has_fields = any(hasattr(value, mark) for mark in ("__fields_set__", "__dataclass_fields__", "__required_keys__"))
        return (is_class and has_fields) or type(value).__name__ == "TypeAdapter"

    model: Any = module
    for part in name.split("."):
        model = getattr(model, part, None)
    if not has_schema(model):
        return {"names": [key for key, value in vars(module).items() if has_schema(value)]}
    if not hasattr(pydantic, "TypeAdapter"):
        return {"schema": model.schema()}
    if hasattr(model, "model_json_schema"):
        return {"schema": model.model_json_schema()}
    return {"schema": (pydantic.TypeAdapter(model) if isinstance(model, type) else model).json_schema()}


def is_users(path: str, project: Path) -> bool:
    return project in Path(path).parents and "site-packages" not in path


def main() -> None:
    file, name, result_file, project = Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4])
    # The module may read its arguments when it is imported.
    sys.argv = [str(file)]
    try:
        result = generate(file, name, project)
    except BaseException as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename, project)]
        place = f" (line {frames[-1].lineno} of {Path(frames[-1].filename).name})" if frames else ""
        result = {"error": f"{type(error).__name__}: {error}{place}"}
    loaded = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    files = [path for path in loaded if isinstance(path, str) and is_users(path, project)]
    Path(result_file).write_text(json.dumps({"outcome": result, "files": files}, default=str), encoding="utf-8")
    # Threads that the module started must not keep it running.
    os._exit(0)


main()
