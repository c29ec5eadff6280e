"""Collects the parts of a binary glTF file."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]

COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
MAX_BYTES = (1 << 32) - 1


class Glb:
    def __init__(self) -> None:
        self.json: Json = {"asset": {"version": "2.0", "generator": "conelight"}}
        self._bytes = bytearray()
        self._shared: dict[Any, int] = {}

    def add(self, kind: str, item: Json) -> int:
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def share(self, kind: str, item: Json) -> int:
        """As `add`, but equal items are stored once."""
        key = (kind, json.dumps(item))
        if key not in self._shared:
            self._shared[key] = self.add(kind, item)
        return self._shared[key]

    def view(self, data: bytes) -> int:
        if data not in self._shared:
            view = {"buffer": 0, "byteOffset": len(self._bytes), "byteLength": len(data)}
            self._shared[data] = self.add("bufferViews", view)
            self._bytes += data + bytes(-len(data) % 4)
        return self._shared[data]

    def accessor(self, rows: Array) -> int:
        rows = rows.reshape(len(rows), -1)
        rows = np.nan_to_num(rows.astype(np.float32)) if rows.dtype.kind == "f" else rows
        accessor = {
            "bufferView": self.view(rows.tobytes()),
            "componentType": COMPONENT_TYPES[rows.dtype.name],
            "type": TYPES[rows.shape[1]],
            "count": len(rows),
            "min": rows.min(0).tolist(),
            "max": rows.max(0).tolist(),
        }
        return self.share("accessors", accessor)

    def write(self, path: Path) -> None:
        buffers = {"buffers": [{"byteLength": len(self._bytes)}]} if self._bytes else {}
        text = json.dumps(self.json | buffers, allow_nan=False).encode()
        chunks: list[tuple[bytes, Any]] = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self._bytes)][
            : 1 + len(buffers)
        ]
        length = 12 + sum(8 + len(data) for _, data in chunks)
        if length > MAX_BYTES:
            raise RuntimeError(f"its meshes and textures have {length} bytes; the limit is {MAX_BYTES}")
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, length))
            for kind, data in chunks:
                file.write(struct.pack("<I4s", len(data), kind))
                file.write(data)


def read(items: Any, attribute: str, width: int = 1, dtype: Any = np.float32) -> Array:
    """An attribute of every item in one of Blender's collections, a row for each."""
    values = np.empty(len(items) * width, dtype)
    items.foreach_get(attribute, values)
    return values.reshape(-1, width) if width > 1 else values
