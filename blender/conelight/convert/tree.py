"""Writes the captured nodes with their cameras, skins and animation."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .capture import Capture, Node
from .glb import Array, Glb, Json
from .meshes import Meshes
from .report import Report


def _camera(camera: Any, aspect: float, metres: float, lose: Callable[[str], None]) -> Json:
    """`aspect` is the width of the scene's picture over its height."""
    if camera.type not in ("PERSP", "ORTHO") or camera.shift_x or camera.shift_y:
        lose("a shifted or panoramic lens becomes a plain one")
    fits_width = camera.sensor_fit == "HORIZONTAL" or (camera.sensor_fit == "AUTO" and aspect >= 1)
    half = 0.5 / aspect if fits_width else 0.5
    if camera.type == "ORTHO":
        ymag = camera.ortho_scale * half * metres
        return {"type": "orthographic", "orthographic": {"xmag": ymag * aspect, "ymag": ymag, "znear": 0, "zfar": 1e7}}
    sensor = camera.sensor_height if camera.sensor_fit == "VERTICAL" else camera.sensor_width
    return {"type": "perspective", "perspective": {"yfov": 2 * math.atan(sensor * half / camera.lens), "znear": 0.01}}


def _columns(matrix: Any) -> list[float]:
    return [number for column in matrix.col for number in column]


class Tree:
    def __init__(self, glb: Glb, capture: Capture, to_world: Any) -> None:
        self._glb, self._capture, self._to_world = glb, capture, to_world
        self._animation: Json = {"name": "Scene", "channels": [], "samplers": []}

    def write(self, meshes: Meshes, first_camera: str | None, aspect: float, report: Report) -> None:
        # conelight's default view is the first camera.
        nodes = dict(sorted(self._capture.nodes.items(), key=lambda item: item[0] != first_camera))
        indices = {key: self._glb.add("nodes", {"name": node.name}) for key, node in nodes.items()}
        roots: list[int] = []
        for key, node in nodes.items():
            json, parent = self._glb.json["nodes"][indices[key]], None if node.camera else nodes.get(node.parent)
            if parent and any(it.determinant() == 0 for it in parent.matrices[: len(node.matrices)]):
                parent = None
            siblings = self._glb.json["nodes"][indices[node.parent]].setdefault("children", []) if parent else roots
            siblings.append(indices[key])
            self._place(json, indices[key], node, parent)
            if node.camera:
                lens = _camera(node.camera, aspect, self._to_world.median_scale, report.about("camera", node.name))
                json["camera"] = self._glb.add("cameras", lens)
            if node.mesh and (mesh := meshes.add(node)) is not None:
                json["mesh"] = mesh
                self._deform(json, indices[key], node, indices)
        self._glb.add("scenes", {"nodes": roots})
        if self._animation["channels"]:
            self._glb.add("animations", self._animation)

    def _place(self, json: Json, index: int, node: Node, parent: Node | None) -> None:
        if parent:
            above = [it.inverted() for it in parent.matrices[: len(node.matrices)]]
            local = [above[min(at, len(above) - 1)] @ it for at, it in enumerate(node.matrices)]
        else:
            local = [self._to_world @ it for it in node.matrices]
        if not Node(node.name, None, local).moves():
            json["matrix"] = _columns(local[0])
            return
        translations, rotations, scales = (np.array(it) for it in zip(*(it.decompose() for it in local), strict=True))
        # Blender has W first. Of a rotation's two quaternions, each key takes the one nearer to the key before.
        rotations = np.roll(rotations, -1, axis=1)
        rotations[1:] *= np.cumprod(np.where((rotations[1:] * rotations[:-1]).sum(1) < 0, -1, 1))[:, None]
        for path, keys in (("translation", translations), ("rotation", rotations), ("scale", scales)):
            json[path] = keys[0].tolist()
            self._animate(index, path, keys)

    def _deform(self, json: Json, index: int, node: Node, indices: dict[Any, int]) -> None:
        deformation = node.deformation
        if deformation and deformation.joints:
            binds = self._glb.accessor(np.array([_columns(it) for it in deformation.joints.values()]))
            skin = {"joints": [indices[key] for key in deformation.joints], "inverseBindMatrices": binds}
            json["skin"] = self._glb.add("skins", skin)
        if deformation and deformation.offsets:
            json["weights"] = deformation.values[0]
            if len(deformation.values) > 1:
                self._animate(index, "weights", np.array(deformation.values).ravel())

    def _animate(self, index: int, path: str, keys: Array) -> None:
        samplers = self._animation["samplers"]
        self._animation["channels"].append({"sampler": len(samplers), "target": {"node": index, "path": path}})
        times = self._glb.accessor(np.array(self._capture.times_s))
        samplers.append({"input": times, "output": self._glb.accessor(keys)})
