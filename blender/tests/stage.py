"""Builds small scenes, and runs the program that `CONELIGHT` names on them."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import bpy
import numpy as np

WIDTH, HEIGHT = 48, 32


class Stage(unittest.TestCase):
    """An empty scene, whose camera looks down on 6 x 4 m around the origin."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.blend = self.folder / "level" / "level.blend"
        self.blend.parent.mkdir()
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = bpy.context.scene
        self.scene.camera = self.add("Camera", bpy.data.cameras.new("Camera"), (0, 0, 6))
        self.scene.camera.data.lens = 36
        self.scene.render.resolution_x, self.scene.render.resolution_y = WIDTH, HEIGHT

    def add(self, name: str, data: Any, at: Any = (0, 0, 0)) -> Any:
        item = bpy.data.objects.new(name, data)
        item.location = at
        self.scene.collection.objects.link(item)
        return item

    def square(self, name: str, at: Any = (0, 0, 0), side: float = 1, material: Any = None) -> Any:
        bpy.ops.mesh.primitive_plane_add(size=side, location=at)
        item = bpy.context.object
        item.name = name
        if material:
            item.data.materials.append(material)
        return item

    def lamp(self, kind: str, at: Any, **properties: Any) -> Any:
        light = bpy.data.lights.new(kind, kind)
        for key, value in properties.items():
            setattr(light, key, value)
        return self.add(kind, light, at)

    def conelight(self, *arguments: Any) -> str:
        done = subprocess.run([os.environ["CONELIGHT"], *map(str, arguments)], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def save(self) -> Path:
        bpy.ops.wm.save_as_mainfile(filepath=str(self.blend))
        return self.blend

    def info(self, source: Path) -> Any:
        return json.loads(self.conelight("info", source, "--json"))

    def ours(self, source: Path, *flags: Any) -> Any:
        path = self.folder / "ours.exr"
        self.conelight("reference", source, "--size", f"{WIDTH}x{HEIGHT}", "--samples", 32, "-o", path, *flags)
        return self._blocks(path)

    def cycles(self) -> Any:
        self.scene.render.engine, cycles = "CYCLES", self.scene.cycles
        cycles.samples, cycles.use_denoising, cycles.pixel_filter_type = 32, False, "BOX"
        cycles.sample_clamp_indirect, cycles.use_adaptive_sampling = 0, False
        self.scene.render.image_settings.file_format = "OPEN_EXR"
        self.scene.render.filepath = str(self.folder / "cycles.exr")
        bpy.ops.render.render(write_still=True)
        return self._blocks(self.folder / "cycles.exr") * 683

    @staticmethod
    def _blocks(path: Path) -> Any:
        """Means of 4 x 4 pixels."""
        image = bpy.data.images.load(str(path))
        rgba = np.array(image.pixels).reshape(HEIGHT // 4, 4, WIDTH // 4, 4, 4)
        bpy.data.images.remove(image)
        return rgba.mean((1, 3))[..., :3]

    def assert_alike(self, ours: Any, truth: Any, limit: float) -> None:
        """In each square metre or so of the picture, so that no lamp or material hides behind the others."""
        error = abs(ours - truth).reshape(4, 2, 6, 2, 3).mean((1, 3, 4))
        level = truth.reshape(4, 2, 6, 2, 3).mean((1, 3, 4)) + 0.1 * truth.mean()
        self.assertLess((error / level).max(), limit, f"\n{(error / level).round(2)[::-1]}")


def node(tree: Any, kind: str, inputs: dict[Any, Any] | None = None, **properties: Any) -> Any:
    """A new node. An input takes a value, an output, or a node for its first output."""
    new = tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
    for key, value in properties.items():
        setattr(new, key, value)
    for key, value in (inputs or {}).items():
        if isinstance(value, bpy.types.Node | bpy.types.NodeSocket):
            tree.links.new(value.outputs[0] if isinstance(value, bpy.types.Node) else value, new.inputs[key])
        else:
            new.inputs[key].default_value = value
    return new


def shaded(owner: Any, shader: Any) -> Any:
    """Gives a material, a light or a world the node that `shader` makes in its tree."""
    owner.use_nodes = True
    tree = owner.node_tree
    tree.links.new(shader(tree).outputs[0], tree.get_output_node("CYCLES").inputs["Surface"])
    return owner


def material(name: str, shader: Any) -> Any:
    return shaded(bpy.data.materials.new(name), shader)


def glowing(name: str = "glow") -> Any:
    return material(name, lambda tree: node(tree, "Emission", {"Color": (1, 0.5, 0.2, 1), "Strength": 2}))
