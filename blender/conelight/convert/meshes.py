"""Writes the captured meshes, each once for all objects that show it alike."""

from collections import Counter
from typing import Any

import numpy as np

from .capture import Node
from .glb import Array, Glb, Json, read
from .materials import Material, Materials
from .report import Report
from .signals import ZERO
from .textures import Place

# A material that depends on where its object stands is baked for each copy of a mesh, up to this many.
MAX_BAKED_COPIES = 32


def _uvs(mesh: Any, name: str) -> Array:
    layer = mesh.uv_layers.get(name) or next((it for it in mesh.uv_layers if it.active_render), None)
    uvs = read(layer.uv, "vector", 2) if layer else np.zeros((len(mesh.loops), 2), np.float32)
    uvs[:, 1] = 1 - uvs[:, 1]
    return uvs


def _colors(mesh: Any, name: str, vertices: Array) -> Array:
    layer = mesh.color_attributes.get(name or mesh.color_attributes.default_color_name)
    if layer is None:
        return np.zeros((len(vertices), 3), np.float32)
    colors = read(layer.data, "color", 4)[:, :3].clip(0, 1)
    return colors[vertices] if layer.domain == "POINT" else colors


class Meshes:
    def __init__(self, glb: Glb, materials: Materials, nodes: list[Node], metres: float, report: Report) -> None:
        self._glb, self._materials, self._metres, self._report = glb, materials, metres, report
        self._copies = Counter(node.mesh for node in nodes)
        self._casters = {it for node in nodes if node.casts_shadow for it in node.materials or [None]}
        self._is_placed = {it: materials.depends_on_place(it) for it in {it for node in nodes for it in node.materials}}
        self._written: dict[Any, int | None] = {}
        # The names of the materials that cast no shadow.
        self.shadowless: dict[str, None] = {}

    def add(self, node: Node) -> int | None:
        """The index of a node's mesh, unless nothing of it is to be seen."""
        lose = self._report.about("object", node.name)
        if not node.is_seen:
            if all(self._materials.surface(it)["emission"] == ZERO for it in node.materials):
                lose("it is hidden from the camera, and is left out with its shadow")
                return None
            lose("it is hidden from the camera, but is shown for the sake of its light")
        is_placed = any(self._is_placed[it] for it in node.materials)
        if is_placed and self._copies[node.mesh] > MAX_BAKED_COPIES:
            lose("its copies share one bake of a material that depends on their place")
            is_placed = False
        key = (node.mesh, node.materials, node.casts_shadow, id(node) if is_placed or node.deformation else None)
        if key not in self._written:
            self._report.step(f"converting the mesh of `{node.name}`")
            primitives = self._primitives(node)
            self._written[key] = self._glb.share("meshes", {"primitives": primitives}) if primitives else None
        return self._written[key]

    def _primitives(self, node: Node) -> list[Json]:
        mesh, sources = node.mesh, node.materials or (None,)
        slots = read(mesh.polygons, "material_index", dtype=np.int32).clip(0, len(sources) - 1)
        shown = [it for it in np.unique(slots).tolist() if self._materials.surface(sources[it])["alpha"] != ZERO]
        # Baking may unwrap the mesh, so it comes before that is read.
        materials = [
            self._materials.convert(sources[it], Place(mesh, it, node.matrices[0], self._metres)) for it in shown
        ]
        triangles = read(mesh.loop_triangles, "loops", 3, np.int32)
        slots = slots[read(mesh.loop_triangle_polygons, "value", dtype=np.int32)]
        return [
            {
                **self._geometry(node, material, triangles[slots == slot].ravel()),
                "material": self._material(node, sources[slot], material),
            }
            for slot, material in zip(shown, materials, strict=True)
        ]

    def _material(self, node: Node, source: Any, material: Material) -> int:
        json, is_caster = material.json, self._materials.casts_shadow(source)
        if not (node.casts_shadow and is_caster):
            # A scene file turns shadows off by a material's name.
            if (is_caster and source in self._casters) or not json["name"].strip():
                json = {**json, "name": f"{json['name']} (no shadow)"}
            json = {**json, "name": json["name"].strip()}
            self.shadowless[json["name"]] = None
        return self._glb.share("materials", json)

    def _geometry(self, node: Node, material: Material, corners: Array) -> Json:
        mesh, deformation = node.mesh, node.deformation
        vertices = read(mesh.loops, "vertex_index", dtype=np.int32)
        of_corners = {"NORMAL": read(mesh.corner_normals, "vector", 3)}
        of_corners |= {f"TEXCOORD_{at}": _uvs(mesh, name) for at, name in enumerate(material.uv_maps)}
        if material.vertex_colors is not None:
            of_corners["COLOR_0"] = _colors(mesh, material.vertex_colors, vertices)
        rows = np.hstack([vertices.view(np.float32)[corners, None], *(it[corners] for it in of_corners.values())])
        _, first, indices = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True)
        kept = corners[first]
        attributes = {name: values[kept] for name, values in of_corners.items()}
        attributes["POSITION"] = read(mesh.vertices, "co", 3)[vertices[kept]]
        primitive: Json = {"indices": self._glb.accessor(indices.astype(np.uint32))}
        if deformation and deformation.influences is not None:
            joints, attributes["WEIGHTS_0"] = deformation.influences[vertices[kept]].swapaxes(0, 1)
            attributes["JOINTS_0"] = joints.astype(np.uint16)
        if deformation and deformation.offsets:
            offsets = [it[vertices[kept]] for it in deformation.offsets.values()]
            attributes["POSITION"] -= np.tensordot(np.array(deformation.values[0], np.float32), offsets, 1)
            primitive["targets"] = [{"POSITION": self._glb.accessor(it)} for it in offsets]
        return {**primitive, "attributes": {name: self._glb.accessor(it) for name, it in attributes.items()}}
