"""An empty scene in which Cycles evaluates nodes: it bakes materials, and photographs the world."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .glb import Array
from .signals import Signal

ATLAS = "conelight atlas"
MARGIN_TEXELS = 4
# Enough to smooth the edges of a pattern, in an atlas.
ATLAS_SAMPLES = 4


def pixels(image: Any) -> Array:
    """RGBA rows, from the bottom up."""
    values = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(values)
    return values.reshape(image.size[1], image.size[0], 4)


def save(rgba: Array, path: Path) -> None:
    """Writes the values as they are, to a PNG or an EXR file."""
    is_exr = path.suffix == ".exr"
    image = bpy.data.images.new("saved", rgba.shape[1], rgba.shape[0], alpha=True, float_buffer=is_exr, is_data=True)
    image.pixels.foreach_set(rgba.astype(np.float32).ravel())
    image.filepath_raw, image.file_format = str(path), "OPEN_EXR" if is_exr else "PNG"
    image.save()
    bpy.data.images.remove(image)


def bake_target(material: Any, size: tuple[int, int]) -> Any:
    """Gives a material the node with an empty image that its bakes go into."""
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("baked", *size, alpha=True, float_buffer=True, is_data=True)
    node.image.generated_color = (0, 0, 0, 0)
    node.select, material.node_tree.nodes.active = True, node
    return node


def new_material(shader: str) -> Any:
    material = bpy.data.materials.new(shader)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    tree.links.new(tree.nodes.new(shader).outputs[0], tree.get_output_node("CYCLES").inputs[0])
    return material


class Studio:
    """Its scene has to be the window's while it is used."""

    def __init__(self) -> None:
        self.scene = bpy.data.scenes.new("conelight studio")
        self.scene.render.engine = "CYCLES"
        self.scene.cycles.use_denoising = self.scene.cycles.use_adaptive_sampling = False
        self.scene.cycles.pixel_filter_type = "BOX"
        self._model: Any = None
        # Every material of a baked mesh has to have an image to bake into.
        self._bystander = new_material("ShaderNodeBsdfDiffuse")
        bake_target(self._bystander, (1, 1))

    def _show(self, mesh: Any, matrix: Any) -> None:
        if self._model:
            bpy.data.objects.remove(self._model)
        self._model = bpy.data.objects.new("baked", mesh)
        if matrix is not None:
            self._model.matrix_world = matrix
        self.scene.collection.objects.link(self._model)
        self._model.select_set(True)
        bpy.context.view_layer.objects.active = self._model

    def clear(self) -> None:
        if self._model:
            bpy.data.objects.remove(self._model)
        self._model = None

    def unwrap(self, mesh: Any, side: int) -> None:
        """Gives a mesh the UV map `ATLAS`, in which no two faces overlap."""
        if not mesh.uv_layers:
            # Nodes that ask for the UVs of a mesh that has none get zeros, and not the atlas.
            mesh.uv_layers.new(do_init=False)
        mesh.uv_layers.active = mesh.uv_layers.new(name=ATLAS, do_init=False)
        self._show(mesh, None)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.reveal()
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.uv.smart_project(angle_limit=math.radians(66), island_margin=MARGIN_TEXELS / side, correct_aspect=False)
        bpy.ops.object.mode_set(mode="OBJECT")

    def bake(
        self, signal: Signal, material: Any, mesh: Any, slot: int, matrix: Any, size: tuple[int, int], is_normal: bool
    ) -> Array:
        """RGB rows over the atlas of a mesh's faces in one slot. A normal comes back in tangent space."""
        tree = material.node_tree
        output = tree.get_output_node("CYCLES")
        links = [(link.from_socket, link.to_socket) for socket in output.inputs for link in socket.links]
        for link in [link for socket in output.inputs for link in socket.links]:
            tree.links.remove(link)
        shader = tree.nodes.new("ShaderNodeBsdfDiffuse" if is_normal else "ShaderNodeEmission")
        signal.connect(tree, shader.inputs["Normal" if is_normal else "Color"])
        tree.links.new(shader.outputs[0], output.inputs["Surface"])
        target = bake_target(material, size)
        while len(mesh.materials) <= slot:
            mesh.materials.append(None)
        for index in range(len(mesh.materials)):
            mesh.materials[index] = material if index == slot else self._bystander
        self._show(mesh, matrix)
        self.scene.cycles.samples = 1 if matrix is None else ATLAS_SAMPLES
        kind = "NORMAL" if is_normal else "EMIT"
        bpy.ops.object.bake(type=kind, uv_layer=ATLAS, margin=MARGIN_TEXELS, margin_type="EXTEND", use_clear=False)
        rgba = np.nan_to_num(pixels(target.image))
        bpy.data.images.remove(target.image)
        tree.nodes.remove(target)
        tree.nodes.remove(shader)
        for link in links:
            tree.links.new(*link)
        # The smaller mipmaps blend in what lies between the islands.
        is_covered = rgba[..., 3] > 0
        if is_covered.any():
            rgba[~is_covered] = rgba[is_covered].mean(0)
        return rgba[..., :3]
