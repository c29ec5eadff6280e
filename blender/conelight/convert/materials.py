"""Writes surfaces as glTF materials."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..scene_file import LUMENS_PER_WATT
from ..sockets import Color, Output
from .glb import Json
from .report import Report
from .signals import ONE, ZERO, Signal, constant
from .surfaces import BLACK, Reader, Surface
from .textures import Place, Texture, Textures

# A surface's input: its extension, the start of its keys there, and whether it is a colour.
EXTENSIONS = {
    "specular": ("specular", "specular", False),
    "specular_color": ("specular", "specularColor", True),
    "transmission": ("transmission", "transmission", False),
    "translucency": ("diffuse_transmission", "diffuseTransmission", False),
    "translucent_color": ("diffuse_transmission", "diffuseTransmissionColor", True),
    "coat": ("clearcoat", "clearcoat", False),
    "coat_roughness": ("clearcoat", "clearcoatRoughness", False),
    "sheen": ("sheen", "sheenColor", True),
    "sheen_roughness": ("sheen", "sheenRoughness", False),
}
# By roughness, the albedo of Cycles' sheen over that of glTF's, measured on a black ball under an even sky.
SHEEN_RATIOS = {0.1: 0.09, 0.3: 0.27, 0.5: 0.61, 0.7: 1.08, 0.85: 1.45, 1.0: 1.76}
# Inputs that matter only if another is not zero.
NEEDS = {"translucent_color": "translucency", "coat_roughness": "coat", "sheen_roughness": "sheen"}


@dataclass
class Material:
    """A glTF material, and what it needs of a mesh."""

    json: Json
    uv_maps: list[str] = field(default_factory=list)
    # The name of a colour attribute. An empty one is the default.
    vertex_colors: str | None = None

    def use(self, within: Json, key: str, texture: Texture | None) -> None:
        if texture is None:
            return
        if texture.lookup.uv_map not in self.uv_maps:
            self.uv_maps.append(texture.lookup.uv_map)
        within[key] = {
            "index": texture.index,
            "texCoord": self.uv_maps.index(texture.lookup.uv_map),
            "extensions": {"KHR_texture_transform": texture.lookup.transform()},
        }

    def extension(self, name: str) -> Json:
        extension: Json = self.json.setdefault("extensions", {}).setdefault(f"KHR_materials_{name}", {})
        return extension


def _unit(values: Any) -> list[float]:
    return [min(max(value, 0.0), 1.0) for value in values]


def _channel(signal: Signal, name: str) -> Any:
    """The output that a signal is a channel of, or the grey of."""
    term = signal.term
    if isinstance(term, Output) and term.node.type == "SEPARATE_COLOR":
        return term.input(0) if term.node.mode == "RGB" and term.socket.name == name else None
    return term


def _below_gloss(surface: Surface) -> float:
    """What a base colour is multiplied by, for a room to bounce as much light as it does in Cycles.

    Cycles dims the diffuse lobe by all that the gloss reflects, and glTF only by what it reflects head-on. The gloss's
    mean albedo is as in conelight's `Reflectance::albedo`.
    """
    inputs = {key: it.factor[0] for key, it in surface.items() if not it.term}
    if surface["specular"] == ZERO:
        return 1
    ior, alpha = max(inputs.get("ior", 1.5), 1), min(inputs.get("roughness", 0.5), 1) ** 2
    head_on = min(((ior - 1) / (ior + 1)) ** 2 * inputs.get("specular", 1), 0.5)
    mean = (head_on + (1 - head_on) * (1 - alpha) / 21) * (1 - 0.6 * alpha)
    metallic, transmission = _unit(inputs.get(key, 0) for key in ("metallic", "transmission"))
    return 1 + (head_on - mean) / (1 - head_on) * (1 - metallic) * (1 - transmission)


class Materials:
    def __init__(self, textures: Textures, report: Report) -> None:
        self._textures, self._report = textures, report
        self._surfaces: dict[Any, Surface] = {}
        self._shared: dict[Any, Material] = {}

    def surface(self, material: Any) -> Surface:
        if material not in self._surfaces:
            lose = self._report.about("material", material.name_full if material else "")
            self._surfaces[material] = {**BLACK, **Reader("Is Camera Ray", lose).material(material)}
        return self._surfaces[material]

    @staticmethod
    def casts_shadow(material: Any) -> bool:
        return Reader("Is Shadow Ray", lambda _: None).material(material)["alpha"] != ZERO

    def depends_on_place(self, material: Any) -> bool:
        """Whether it looks different on each copy of a mesh."""
        return any(
            (it.node.type, it.socket.name) in (("NEW_GEOMETRY", "Position"), ("OBJECT_INFO", "Location"))
            or (it.node.type == "TEX_COORD" and it.node.object is not None)
            for signal in self.surface(material).values()
            for it in signal.upstream()
        )

    def convert(self, source: Any, place: Place) -> Material:
        if source in self._shared:
            return self._shared[source]
        name = source.name_full if source else ""
        self._report.step(f"converting the material `{name}`")
        lose = self._report.about("material", name)
        surface, material = self.surface(source), Material({"name": name, "doubleSided": True})
        atlas_count = self._textures.atlas_count
        outputs = [it for signal in surface.values() for it in signal.upstream()]
        if any(it.node.type in ("OBJECT_INFO", "PARTICLE_INFO") and it.socket.name != "Location" for it in outputs):
            lose("what it takes from each object or particle is the same for all")
        self._base(material, source, place, surface)
        self._metallic_roughness(material, source, place, surface)
        self._normal(material, source, place, surface.get("normal", ZERO))
        texture, glow = self._color(source, place, surface["emission"], "glow")
        if (peak := max(glow)) > 0:
            material.json["emissiveFactor"] = _unit(channel / peak for channel in glow)
            material.extension("emissive_strength")["emissiveStrength"] = peak * LUMENS_PER_WATT
            material.use(material.json, "emissiveTexture", texture)
        self._lobes(material, source, place, surface)
        for key in ("ior", "anisotropy", "anisotropy_turns"):
            if surface.get(key, ZERO).term:
                lose("a texture on its IOR or anisotropy is ignored")
        if self._textures.atlas_count == atlas_count:
            self._shared[source] = material
        return material

    def _color(self, source: Any, place: Place, signal: Signal, kind: str) -> tuple[Texture | None, Color]:
        texture = self._textures.unchanged(signal.term, is_srgb=True) if not signal.is_grey else None
        if texture or not signal.term:
            return texture, signal.factor
        return self._textures.baked(source, place, signal, kind=kind)[:2]

    def _base(self, material: Material, source: Any, place: Place, surface: Surface) -> None:
        color, alpha = surface["color"], surface["alpha"]
        term, texture, factor, opacity = color.term, None, color.factor, alpha.factor[0]
        if isinstance(term, Output) and term.node.type == "VERTEX_COLOR" and term.socket.name == "Color":
            material.vertex_colors, color = term.node.layer_name, Signal(color.factor)
        is_own_alpha = isinstance(term, Output) and isinstance(alpha.term, Output) and alpha.term.node == term.node
        if not alpha.term or (is_own_alpha and not alpha.is_grey):
            texture = self._textures.unchanged(color.term, is_srgb=True, has_alpha=bool(alpha.term))
        if texture is None and (color.term or alpha.term):
            texture, factor, opacity = self._textures.baked(source, place, color, alpha, kind="color")
        dimmed = [channel * _below_gloss(surface) for channel in factor]
        pbr = material.json["pbrMetallicRoughness"] = {"baseColorFactor": _unit([*dimmed, opacity])}
        material.use(pbr, "baseColorTexture", texture)
        if opacity < 1:
            material.json["alphaMode"] = "BLEND"
        elif alpha != ONE and texture:
            material.json["alphaMode"] = "MASK" if texture.is_cut_out else "BLEND"

    def _metallic_roughness(self, material: Material, source: Any, place: Place, surface: Surface) -> None:
        roughness, metallic = surface.get("roughness", ONE), surface["metallic"]
        image, texture = _channel(roughness, "Green"), None
        factors = (0.0, roughness.factor[0], metallic.factor[0])
        if metallic == ZERO or (metallic.term and _channel(metallic, "Blue") == image):
            texture = self._textures.unchanged(image, is_srgb=False)
        if texture is None and (roughness.term or metallic.term):
            packed = roughness * Signal((0, 1, 0)) + metallic * Signal((0, 0, 1))
            texture, factors, _ = self._textures.baked(source, place, packed, kind="data")
        pbr = material.json["pbrMetallicRoughness"]
        _, pbr["roughnessFactor"], pbr["metallicFactor"] = _unit(factors)
        material.use(pbr, "metallicRoughnessTexture", texture)

    def _normal(self, material: Material, source: Any, place: Place, normal: Signal) -> None:
        term, texture, scale = normal.term, None, 1.0
        if isinstance(term, Output) and term.node.type == "NORMAL_MAP" and term.node.space == "TANGENT":
            strength = term.input("Strength")
            if not isinstance(strength, Output):
                texture = self._textures.unchanged(term.input("Color"), is_srgb=False)
                scale = strength[0] if texture else 1.0
        if term:
            texture = texture or self._textures.baked(source, place, normal, kind="normal")[0]
            material.use(material.json, "normalTexture", texture)
            material.json["normalTexture"]["scale"] = scale

    def _lobes(self, material: Material, source: Any, place: Place, surface: Surface) -> None:
        def number(key: str, default: float) -> float:
            signal = surface.get(key, constant(default))
            return default if signal.term else signal.factor[0]

        # Blender's level scales the reflectance head-on, as glTF's colour does. Only none at all removes the gloss.
        if surface["specular"] != ZERO:
            tint = surface["specular"] * surface.get("specular_color", ONE)
            surface = {**surface, "specular": ONE, "specular_color": tint}
        ratio = np.interp(number("sheen_roughness", 0.5), list(SHEEN_RATIOS), list(SHEEN_RATIOS.values()))
        surface = {**surface, "sheen": surface["sheen"] * constant(float(ratio))}
        for key, (name, start, is_color) in EXTENSIONS.items():
            if key not in surface or surface[NEEDS.get(key, "alpha")] == ZERO:
                continue
            signal, extension = surface[key], material.extension(name)
            if is_color:
                texture, factor = self._color(source, place, signal, "glow")
            elif signal.term:
                texture, factor, _ = self._textures.baked(source, place, signal, signal, kind="data")
            else:
                texture, factor = None, signal.factor
            extension[f"{start}Factor"] = factor if is_color else _unit(factor)[0]
            material.use(extension, f"{start}Texture", texture)
        material.extension("ior")["ior"] = max(number("ior", 1.5), 1)
        if anisotropy := number("anisotropy", 0):
            angle = number("anisotropy_turns", 0) * math.tau
            material.extension("anisotropy").update(anisotropyStrength=anisotropy, anisotropyRotation=angle)
