"""Makes glTF textures of signals: an image as it is, a tile baked from images, or an atlas baked over a mesh."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..sockets import Color, Output
from .glb import Array, Glb, Json, read
from .signals import ONE, Signal
from .studio import ATLAS, Studio, pixels, save
from .surfaces import image_path

TEXELS_PER_M = 256
MIN_ATLAS_SIDE, MAX_ATLAS_SIDE = 64, 1024
MAX_TILE_SIDE = 2048
# With fewer of its texels partly clear, an alpha channel is a mask.
MAX_CUT_OUT_EDGE = 0.15
WRAP_MODES = {"REPEAT": 10497, "MIRROR": 33648, "EXTEND": 33071, "CLIP": 33071}
NEAREST, LINEAR = 9728, 9729
MEDIA_TYPES = {b"\x89PN": "image/png", b"\xff\xd8\xff": "image/jpeg"}
# Nodes whose outputs depend on nothing but their inputs.
POINTWISE = {
    *("MIX", "MIX_RGB", "MATH", "VECT_MATH", "VALTORGB", "HUE_SAT", "GAMMA", "BRIGHTCONTRAST", "INVERT", "RGBTOBW"),
    *("CURVE_RGB", "CURVE_FLOAT", "CURVE_VEC", "MAP_RANGE", "CLAMP", "BLACKBODY", "WAVELENGTH"),
    *("SEPARATE_COLOR", "COMBINE_COLOR", "SEPXYZ", "COMBXYZ"),
}


@dataclass(frozen=True)
class Lookup:
    """How an image lies on a mesh. A `uv_map` with no name is the one that is active for rendering."""

    uv_map: str = ""
    offset: tuple[float, float] = (0, 0)
    angle: float = 0
    scale: tuple[float, float] = (1, 1)
    extension: str = "REPEAT"
    is_blocky: bool = False

    @staticmethod
    def of(image: Output) -> "Lookup | None":
        """None unless this is an image node that is placed by a UV map, through at most a flat mapping."""
        node = image.node
        if node.type != "TEX_IMAGE" or node.projection != "FLAT" or node.image.source == "TILED":
            return None
        vector, transform = image.input("Vector"), ((0.0, 0.0), 0.0, (1.0, 1.0))
        if isinstance(vector, Output) and vector.node.type == "MAPPING" and vector.node.vector_type == "POINT":
            offset, angles, scale, vector = (vector.input(it) for it in ("Location", "Rotation", "Scale", "Vector"))
            if isinstance(offset, Output) or isinstance(angles, Output) or isinstance(scale, Output):
                return None
            if any(angles[:2]) or not all(scale[:2]) or not isinstance(vector, Output):
                return None
            transform = (offset[:2], angles[2], scale[:2])
        if isinstance(vector, Output) and not (
            vector.node.type in ("UVMAP", "TEX_COORD") and vector.socket.name == "UV"
        ):
            return None
        uv_map = getattr(vector.node, "uv_map", "") if isinstance(vector, Output) else ""
        return Lookup(uv_map, *transform, node.extension, node.interpolation == "Closest")

    def transform(self) -> Json:
        """As `KHR_texture_transform`, whose V runs down."""
        sin, cos = math.sin(self.angle), math.cos(self.angle)
        offset = [self.offset[0] - sin * self.scale[1], 1 - self.offset[1] - cos * self.scale[1]]
        return {"offset": offset, "rotation": self.angle, "scale": self.scale}

    def tile(self) -> Any:
        """A square that shows the image once."""
        corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
        mesh = bpy.data.meshes.new("tile")
        mesh.from_pydata([(*corner, 0) for corner in corners], [], [range(4)])
        undo = Matrix.Diagonal([1 / side for side in self.scale]) @ Matrix.Rotation(-self.angle, 2)
        uvs = [undo @ (Vector(corner) - Vector(self.offset)) for corner in corners]
        for name, points in ((self.uv_map or "UVMap", uvs), (ATLAS, corners)):
            mesh.uv_layers.new(name=name).uv.foreach_set("vector", [number for it in points for number in it])
        return mesh


@dataclass(frozen=True)
class Place:
    """The faces that a material is baked over."""

    mesh: Any
    slot: int
    matrix: Any
    metres: float


@dataclass(frozen=True)
class Texture:
    index: int
    lookup: Lookup
    is_cut_out: bool


def tiling(signals: list[Signal]) -> tuple[Lookup, list[Any]] | None:
    """The lookup and the images, if the signals depend on nothing but images that lie alike."""
    outputs = {it for signal in signals for it in signal.upstream()}
    images = {it for it in outputs if it.node.type == "TEX_IMAGE"}
    lookups = {Lookup.of(it) for it in images} or {Lookup()}
    lookup = lookups.pop()
    if lookups or lookup is None:
        return None
    placing = {it for image in images for it in image.upstream()}
    for output in outputs - placing:
        inputs = (output.input(index) for index in range(len(output.node.inputs)))
        if output.node.type not in POINTWISE or any(it in placing - images for it in inputs):
            return None
    if any(signal.term in placing - images for signal in signals):
        return None
    return lookup, [it.node.image for it in images]


def _srgb(linear: Array) -> Array:
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055)


class Textures:
    def __init__(self, glb: Glb, studio: Studio, folder: Path) -> None:
        self._glb, self._studio, self._scratch = glb, studio, folder / "baked.png"
        # How many were baked over a mesh, and so hold for no other.
        self.atlas_count = 0

    def _add(self, data: bytes, lookup: Lookup, alpha: Array | None) -> Texture:
        wrap = WRAP_MODES[lookup.extension]
        sampler = {"wrapS": wrap, "wrapT": wrap, "magFilter": NEAREST if lookup.is_blocky else LINEAR}
        image = {"bufferView": self._glb.view(data), "mimeType": MEDIA_TYPES[data[:3]]}
        texture = {"source": self._glb.share("images", image), "sampler": self._glb.share("samplers", sampler)}
        is_cut_out = alpha is None or bool(np.mean(abs(alpha - 0.5) < 0.4) < MAX_CUT_OUT_EDGE)
        return Texture(self._glb.share("textures", texture), lookup, is_cut_out)

    def unchanged(self, output: Any, is_srgb: bool, has_alpha: bool = False) -> Texture | None:
        """The file of an image node's colour, if glTF can take it as it is."""
        lookup = Lookup.of(output) if isinstance(output, Output) and output.socket.name == "Color" else None
        if lookup is None:
            return None
        image = output.node.image
        space = image.colorspace_settings
        if image.source != "FILE" or not (space.name == "sRGB" if is_srgb else space.is_data):
            return None
        data = bytes(image.packed_file.data) if image.packed_file else image_path(image).read_bytes()
        if data[:3] not in MEDIA_TYPES:
            return None
        return self._add(data, lookup, pixels(image)[..., 3] if has_alpha else None)

    def baked(
        self, material: Any, place: Place, color: Signal, alpha: Signal = ONE, *, kind: str
    ) -> tuple[Texture | None, Color, float]:
        """A texture, unless it would be even, and what multiplies its colour and its alpha.

        `kind` is "color" for sRGB, "glow" for sRGB of any strength, "data" or "normal".
        """
        tiles = None if kind == "normal" else tiling([color, alpha])
        if tiles:
            lookup, images = tiles
            width, height = (min(max([1] + [it.size[axis] for it in images]), MAX_TILE_SIDE) for axis in (0, 1))
            where = (lookup.tile(), 0, None, (width, height))
        else:
            lookup = Lookup(ATLAS, extension="EXTEND")
            self.atlas_count += 1
            width = height = self._atlas_side(place)
            where = (place.mesh, place.slot, place.matrix, (width, height))
        rgba = np.empty((height, width, 4), np.float32)
        rgba[..., :3] = self._studio.bake(color, material, *where, kind == "normal") if color.term else color.factor
        if alpha.term and alpha != color:
            rgba[..., 3] = self._studio.bake(alpha, material, *where, False)[..., 0]
        else:
            rgba[..., 3] = rgba[..., 0] if alpha.term else alpha.factor[0]
        if kind != "normal" and np.allclose(rgba, rgba[0, 0], atol=1e-4):
            red, green, blue, opacity = rgba[0, 0].tolist()
            return None, (red, green, blue), opacity
        peak = max(float(rgba[..., :3].max()), 1e-6) if kind == "glow" else 1.0
        if kind in ("color", "glow"):
            rgba[..., :3] = _srgb(rgba[..., :3] / peak)
        save(rgba.clip(0, 1), self._scratch)
        data = self._scratch.read_bytes()
        self._scratch.unlink()
        return self._add(data, lookup, rgba[..., 3]), (peak, peak, peak), 1.0

    def _atlas_side(self, place: Place) -> int:
        area_m2 = float(read(place.mesh.polygons, "area").sum()) * (place.matrix.median_scale * place.metres) ** 2
        wanted = min(max(math.sqrt(area_m2) * TEXELS_PER_M, MIN_ATLAS_SIDE), MAX_ATLAS_SIDE)
        side = 1 << round(math.log2(wanted))
        if ATLAS not in place.mesh.uv_layers:
            self._studio.unwrap(place.mesh, side)
        return side
