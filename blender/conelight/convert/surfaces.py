"""Reduces a material's tree of shaders to the inputs of one glTF material."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ..sockets import Color, Output, output_node, source
from .signals import ONE, ZERO, Signal, constant, lerp

# An input that is absent does not matter to the surface, and is left out of a mix.
Surface = dict[str, Signal]

LOBES = dict.fromkeys(["emission", "metallic", "transmission", "translucency", "coat", "sheen"], ZERO)
BLACK: Surface = {**LOBES, "alpha": ONE, "color": ZERO, "specular": ZERO}
# What Cycles gives a surface with no material.
PLAIN: Surface = {**BLACK, "color": constant(0.8), "specular": ONE, "roughness": constant(0.5)}
PRINCIPLED = {
    "color": "Base Color",
    "metallic": "Metallic",
    "roughness": "Roughness",
    "ior": "IOR",
    "alpha": "Alpha",
    "transmission": "Transmission Weight",
    "specular_color": "Specular Tint",
    "coat": "Coat Weight",
    "coat_roughness": "Coat Roughness",
    "sheen_roughness": "Sheen Roughness",
    "anisotropy": "Anisotropic",
    "anisotropy_turns": "Anisotropic Rotation",
}
VIEW_DEPENDENT = ("FRESNEL", "LAYER_WEIGHT", "CAMERA", "LIGHT_PATH")
MISSING_IMAGE = constant(0.6)


def image_path(image: Any) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def is_missing(image: Any) -> bool:
    return image is None or (image.source == "FILE" and not image.packed_file and not image_path(image).is_file())


def _mix(a: Surface, b: Surface, share: Signal) -> Surface:
    if share in (ZERO, ONE):
        return a if share == ZERO else b
    alpha = lerp(a["alpha"], b["alpha"], share)
    share = b["alpha"] * share / alpha
    both = {key: lerp(a[key], b[key], share) for key in a.keys() & b.keys()}
    return {**a, **b, **both, "alpha": alpha}


def _add(a: Surface, b: Surface) -> Surface:
    for glow, other in ((a, b), (b, a)):
        if {**glow, "emission": ZERO} == BLACK and other["alpha"] == ONE:
            return {**other, "emission": other["emission"] + glow["emission"]}
    mean = _mix(a, b, constant(0.5))
    return mean | {key: mean[key] * constant(2) for key in mean.keys() & {"color", "translucent_color", "emission"}}


class Reader:
    """Reads shaders as one kind of ray meets them. `ray` names an output of the Light Path node."""

    def __init__(self, ray: str, lose: Callable[[str], None]) -> None:
        self._ray, self._lose = ray, lose

    def material(self, material: Any) -> Surface:
        output = material and output_node(material)
        if not output:
            return {**PLAIN, "color": Signal(tuple(material.diffuse_color[:3]))} if material else PLAIN
        surface, volume, displacement = (source(output.inputs[key]) for key in ("Surface", "Volume", "Displacement"))
        if isinstance(displacement, Output):
            self._lose("its displacement is ignored")
        if isinstance(volume, Output):
            self._lose("its volume is left out")
            if not isinstance(surface, Output):
                return {"alpha": ZERO}
        return self.surface(surface)

    def _signal(self, shader: Output, key: str | int) -> Signal:
        return self._signal_of(shader.input(key), shader.node.inputs[key].type == "VALUE")

    def _signal_of(self, found: Output | Color, is_number: bool) -> Signal:
        if not isinstance(found, Output):
            return Signal(found)
        if found.node.type == "LIGHT_PATH":
            return ONE if found.socket.name == self._ray else ZERO
        if found.node.type == "MATH" and found.node.operation in ("ADD", "MAXIMUM"):
            # The usual way to ask for either of two kinds of ray.
            kinds = {it.node.type for it in found.upstream()}
            if kinds == {"MATH", "LIGHT_PATH"}:
                operands = [self._signal(found, index) for index in (0, 1)]
                if {*operands} <= {ZERO, ONE}:
                    return ONE if ONE in operands else ZERO
        for node in (it.node for it in found.upstream()):
            if node.type == "TEX_IMAGE" and is_missing(node.image):
                self._lose(f"its image `{node.image.name if node.image else node.name}` is missing")
                return ONE if found.socket.name == "Alpha" else MISSING_IMAGE
            if node.type in VIEW_DEPENDENT:
                self._lose(f"its {node.bl_label} node is baked as seen head-on")
            if node.type == "SCRIPT":
                self._lose("its Script node is not run")
        return Signal(ONE.factor, found, is_number and found.socket.type != "VALUE")

    def surface(self, shader: Output | Color) -> Surface:
        if not isinstance(shader, Output) or shader.socket.type != "SHADER":
            return {**BLACK, "emission": self._signal_of(shader, is_number=False)}
        if shader.node.type == "ADD_SHADER":
            return _add(self.surface(shader.input(0)), self.surface(shader.input(1)))
        if shader.node.type == "MIX_SHADER":
            share, a, b = shader.input(0), self.surface(shader.input(1)), self.surface(shader.input(2))
            if (
                isinstance(share, Output)
                and share.node.type in ("FRESNEL", "LAYER_WEIGHT")
                and b.get("metallic") == ONE
            ):
                # A gloss over a base, which is what a glTF material is.
                base = a if a["alpha"] != ZERO else {**PLAIN, "color": ONE, "transmission": ONE}
                return {**base, "specular": ONE, "roughness": b["roughness"]}
            amount = self._signal(shader, 0)
            return _mix(a, b, amount if amount.term else constant(min(max(amount.factor[0], 0), 1)))
        surface = self._closure(shader)
        if "Normal" in shader.node.inputs and (normal := self._signal(shader, "Normal")).term:
            surface["normal"] = normal
        return surface

    def _closure(self, shader: Output) -> Surface:
        def read(key: str) -> Signal:
            return self._signal(shader, key)

        match shader.node.type:
            case "BSDF_PRINCIPLED":
                if read("Subsurface Weight") != ZERO:
                    self._lose("its subsurface scattering is shown as diffuse")
                return {
                    **BLACK,
                    **{key: read(name) for key, name in PRINCIPLED.items()},
                    "specular": read("Specular IOR Level") * constant(2),
                    "sheen": read("Sheen Weight") * read("Sheen Tint"),
                    "emission": read("Emission Color") * read("Emission Strength"),
                }
            case "EMISSION" | "BACKGROUND":
                return {**BLACK, "emission": read("Color") * read("Strength")}
            case "BSDF_DIFFUSE":
                return {**BLACK, "color": read("Color")}
            case "BSDF_GLOSSY" | "BSDF_ANISOTROPIC" | "BSDF_METALLIC":
                color = read("Base Color" if shader.node.type == "BSDF_METALLIC" else "Color")
                return {**BLACK, "color": color, "metallic": ONE, "roughness": read("Roughness")}
            case "BSDF_GLASS" | "BSDF_REFRACTION":
                glass = {"color": read("Color"), "roughness": read("Roughness"), "ior": read("IOR")}
                return {**BLACK, **glass, "transmission": ONE, "specular": constant(shader.node.type == "BSDF_GLASS")}
            case "BSDF_TRANSLUCENT":
                return {"alpha": ONE, "emission": ZERO, "translucency": ONE, "translucent_color": read("Color")}
            case "BSDF_TRANSPARENT" if read("Color") == ONE:
                return {"alpha": ZERO}
            case "BSDF_TRANSPARENT":
                return {**BLACK, "color": read("Color"), "transmission": ONE, "roughness": ZERO, "ior": ONE}
        self._lose(f"its {shader.node.bl_label} node is shown as diffuse")
        return {**BLACK, "color": read("Color") if "Color" in shader.node.inputs else PLAIN["color"]}
