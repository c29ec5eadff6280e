"""Turns Blender's lamps into `[[light]]` entries that shine as they do in Cycles."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Vector

from .scene_file import LUMENS_PER_WATT, ROOT, Entry
from .sockets import Color, Output, output_node, source

# What Cycles' IES node gives for one candela.
IES_STRENGTH_PER_CANDELA = 4 * math.pi / 177.83
IES_HEADER_NUMBERS = 13
# A spot whose cone leaves its profile whole.
WHOLE_HEMISPHERE: Entry = {"type": "spot", "inner_angle": 89, "outer_angle": 90}
# Cycles fades a spot by a smoothstep, and conelight by a square, which passes as much over this share of the band.
SPOT_BAND = 0.75
# An area lamp with less spread becomes a grid of spots, with cells of about this size.
MIN_EVEN_SPREAD = math.radians(175)
CELL_M = 0.4
MAX_CELLS_ALONG = 4
# Narrower beams would show as separate dots.
MIN_SPREAD = math.radians(10)


@dataclass
class Shader:
    """What a lamp's nodes multiply its light by."""

    color: list[float] = field(default_factory=lambda: [1.0, 1.0, 1.0])
    kelvins: float | None = None
    ies: bytes | None = None
    losses: list[str] = field(default_factory=list)

    def multiply(self, by: Output | Color) -> None:
        if not isinstance(by, Output):
            self.color = [own * other for own, other in zip(self.color, by, strict=True)]
            return
        node, factors = by.node, list[Any]()
        if node.type == "EMISSION":
            factors = ["Color", "Strength"]
        elif node.type == "MATH" and node.operation == "MULTIPLY":
            factors = [0, 1]
        elif node.type == "LIGHT_FALLOFF" and by.socket.name == "Quadratic":
            factors = ["Strength"]
        elif node.type == "BLACKBODY" and not isinstance(kelvins := by.input("Temperature"), Output):
            self.kelvins = min(max(kelvins[0], 1000), 40_000)
        elif node.type == "TEX_IES":
            factors, self.ies = ["Strength"], _read_ies(node)
            if not self.ies:
                self.losses.append("its IES file is missing")
            if node.inputs["Vector"].is_linked:
                self.losses.append("the vector of its IES node is ignored")
        else:
            self.losses.append(f"its {node.bl_label} node is ignored")
        for key in factors:
            self.multiply(by.input(key))


def _read_ies(node: Any) -> bytes | None:
    if node.mode == "INTERNAL":
        return str(node.ies.as_string()).encode() if node.ies else None
    path = Path(bpy.path.abspath(node.filepath, library=node.id_data.library))
    return path.read_bytes() if path.is_file() else None


def _mirrored(ies: bytes) -> bytes:
    """Cycles counts a profile's planes clockwise, which matters if it lists them all the way round."""
    head, tilt, rest = ies.partition(b"TILT=NONE")
    words = rest.replace(b",", b" ").split()
    try:
        rows, planes, kind = (int(word) for word in words[3:6])
        start = IES_HEADER_NUMBERS + rows
        angles = [float(word) for word in words[start : start + planes]]
        if kind != 1 or (angles[0], angles[-1]) != (0, 360):
            return ies
    except (ValueError, IndexError):
        return ies
    candelas = [words[start + planes + plane * rows :][:rows] for plane in reversed(range(planes))]
    lines = [words[:start], [b"%g" % (360 - angle) for angle in reversed(angles)], *candelas]
    return b"\n".join([head + tilt, *(b" ".join(line) for line in lines)])


def store_profile(text: bytes, folder: Path) -> str:
    path = folder / f"{hashlib.sha256(text).hexdigest()[:16]}.ies"
    if not path.exists():
        path.write_bytes(text)
    return path.name


def ies_text(angles: list[float], planes: list[float], candelas: list[list[float]]) -> bytes:
    """A profile of type C, with a row of candelas for each plane. Its angles are in radians."""
    rows = [[math.degrees(angle) for angle in row] for row in (angles, planes)] + candelas
    table = "\n".join(" ".join(f"{number:.5f}" for number in row) for row in rows)
    return f"IESNA:LM-63-2002\nTILT=NONE\n1 -1 1 {len(angles)} {len(planes)} 1 2 0 0 0\n1 1 0\n{table}\n".encode()


def _spread_profile(half: float) -> bytes:
    """Cycles dims by tan(half) - tan(angle), which times the cosine goes as sin(half - angle)."""
    angles = [half * step / 32 for step in range(33)]
    return ies_text(angles, [0], [[math.sin(half - angle) for angle in angles]])


def _area(light: Any, world: Any, frame: Any, lumens: float, folder: Path) -> list[Entry]:
    height = light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size
    # A round one becomes a rectangle of the same area.
    shrink = math.sqrt(math.pi / 4) if light.shape in ("DISK", "ELLIPSE") else 1.0
    sides = [light.size * shrink, height * shrink]
    size_m = [max(side * world.col[axis].xyz.length, 0.001) for axis, side in enumerate(sides)]
    if light.spread >= MIN_EVEN_SPREAD:
        return [{"type": "rectangle", "intensity": lumens / math.pi, "size": size_m}]
    half = max(light.spread, MIN_SPREAD) / 2
    columns, rows = (min(math.ceil(side / CELL_M), MAX_CELLS_ALONG) for side in size_m)
    steradians = math.pi * (1 - half / math.tan(half))
    cell: Entry = {
        **WHOLE_HEMISPHERE,
        "intensity": lumens / steradians / (columns * rows),
        "profile": store_profile(_spread_profile(half), folder),
        "radius": min(size_m[0] / columns / 2, size_m[1] / rows / 2, 100),
    }
    centres = [((x + 0.5) / columns - 0.5, (y + 0.5) / rows - 0.5) for x in range(columns) for y in range(rows)]
    return [{**cell, "position": frame @ Vector((x * sides[0], y * sides[1], 0))} for x, y in centres]


def _bulb(light: Any, metres: float, lumens: float, shader: Shader, folder: Path) -> Entry:
    entry: Entry = {"type": light.type.lower(), "radius": min(light.shadow_soft_size * metres, 100)}
    if light.type == "SPOT":
        outer = light.spot_size / 2
        inner = math.acos(math.cos(outer) + (1 - math.cos(outer)) * light.spot_blend * SPOT_BAND)
        entry |= {"outer_angle": min(math.degrees(outer), 90), "inner_angle": min(math.degrees(min(inner, outer)), 90)}
    if not shader.ies:
        return {**entry, "intensity": lumens / (4 * math.pi)}
    # With no `intensity` a profile has its own candelas, which `color` multiplies.
    shader.color = [channel * lumens / (4 * math.pi) * IES_STRENGTH_PER_CANDELA for channel in shader.color]
    return {**entry, "profile": store_profile(_mirrored(shader.ies), folder)}


def needs_carrier(lamp: Any) -> bool:
    """A point light's profile is turned only by a node that carries it. Without one it keeps its lower half."""
    shader, output = Shader(), output_node(lamp.data)
    if output and lamp.data.type == "POINT":
        shader.multiply(source(output.inputs["Surface"]))
    return bool(shader.ies)


def convert(
    lamp: Any, matrix: Any, to_world: Any, folder: Path, lose: Callable[[str], None], carrier: str | None = None
) -> list[Entry]:
    """The entries for a lamp object at `matrix`, with no names. One that moves rides on the node `carrier`."""
    light, shader, world, metres = lamp.data, Shader(), to_world @ matrix, to_world.median_scale
    shader.multiply(tuple(light.color))
    if getattr(light, "use_temperature", False):
        shader.multiply(tuple(light.temperature_color))
    if output := output_node(light):
        shader.multiply(source(output.inputs["Surface"]))
    watts = light.energy * 2 ** getattr(light, "exposure", 0)
    if not getattr(light, "normalize", True):
        watts *= light.area(matrix_world=matrix)
    if watts < 0 or min(shader.color) < 0:
        lose("negative light is left out")
        return []
    if not (lamp.visible_diffuse or lamp.visible_glossy) or (light.type == "AREA" and _is_portal(light)):
        return []
    if not (lamp.visible_diffuse and lamp.visible_glossy) or lamp.light_linking.receiver_collection:
        lose("it lights every surface, despite its ray visibility or light linking")
    if shader.ies and light.type in ("SUN", "AREA"):
        lose("its IES node is ignored")
    frame = Matrix.Identity(4) if carrier else world
    lumens = watts * LUMENS_PER_WATT * metres**2
    if light.type == "SUN":
        angle = min(math.degrees(light.angle), 90)
        parts: list[Entry] = [{"type": "directional", "intensity": watts * LUMENS_PER_WATT, "angle": angle}]
    elif light.type == "AREA":
        parts = _area(light, world, frame, lumens, folder)
    else:
        parts = [_bulb(light, metres, lumens, shader, folder)]
        if needs_carrier(lamp) and not carrier:
            parts[0] |= WHOLE_HEMISPHERE
    for loss in shader.losses:
        lose(loss)

    across, _, back = (frame.col[axis].xyz.normalized() for axis in range(3))
    if across.cross(back).length < 0.01:
        lose("it is scaled to nothing, and is left out")
        return []
    common: Entry = {"attach": carrier or ROOT, "direction": -back, "color": shader.color}
    if light.type != "SUN":
        # Cycles has a profile's first plane along -Y.
        common |= {"position": frame.translation, "width_along": across if light.type == "AREA" else across.cross(back)}
    if shader.kelvins:
        common["temperature"] = shader.kelvins
    if not light.use_shadow:
        common["casts_shadow"] = False
    return [common | part for part in parts]


def _is_portal(light: Any) -> bool:
    return bool(getattr(getattr(light, "cycles", None), "is_portal", False))


def named(lamps: list[tuple[str, list[Entry]]]) -> list[Entry]:
    """Gives each entry its lamp's name, with a number if that is taken."""
    entries: dict[str, Entry] = {}
    for name, parts in lamps:
        for part in parts:
            free = name.strip() or "lamp"
            while free in entries:
                free = f"{free} {len(entries)}"
            entries[free] = {"name": free, **part}
    return list(entries.values())
