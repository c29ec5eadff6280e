"""Writes conelight's scene file, and knows its axes and units."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy  # noqa: F401 (as a Python module, it has to come before mathutils)
from mathutils import Matrix

Entry = dict[str, Any]

# The cd/m² of a radiance of 1 in Cycles.
LUMENS_PER_WATT = 683.0
# The name of the `[[model]]`. A light that it carries is in world coordinates.
ROOT = "Blender scene"


def world_from_blender(scene: Any) -> Any:
    """From Z up and the scene's unit to Y up and metres."""
    metres = 1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length
    return Matrix(((metres, 0, 0, 0), (0, 0, metres, 0), (0, -metres, 0, 0), (0, 0, 0, 1)))


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value) + '"'
    if hasattr(value, "__len__"):
        return "[" + ", ".join(_value(item) for item in value) + "]"
    return f"{value:.9g}" if math.isfinite(value) else "nan"


def _lines(table: Entry, prefix: str) -> Iterator[str]:
    def holds_tables(value: Any) -> bool:
        return isinstance(value, dict) or (isinstance(value, list) and all(isinstance(it, dict) for it in value))

    yield from (f"{key} = {_value(value)}" for key, value in table.items() if not holds_tables(value))
    for key, value in table.items():
        if holds_tables(value):
            for inner in [value] if isinstance(value, dict) else value:
                yield f"\n[{prefix}{key}]" if isinstance(value, dict) else f"\n[[{prefix}{key}]]"
                yield from _lines(inner, f"{prefix}{key}.")


def write(path: Path, entries: Entry) -> None:
    """Replaces the file in one step, unless it already says the same."""
    text = "\n".join(_lines({"version": 1, **entries}, "")) + "\n"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        draft = path.with_suffix(".draft")
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
