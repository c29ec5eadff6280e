"""The live link: a copy of the open file, and a small scene file that says what has moved since."""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from . import lamps, scene_file
from .scene_file import Entry

# Blender's viewport shows what a sensor of this width would.
VIEWPORT_SENSOR_MM = 72


def viewport_camera(scene: Any, space: Any, region: Any) -> list[Entry]:
    """The `[[camera]]` of a 3D viewport. One that looks through the scene's camera needs none."""
    if space.region_3d.view_perspective == "CAMERA":
        return []
    eye = scene_file.world_from_blender(scene) @ space.region_3d.view_matrix.inverted()
    half_height_mm = VIEWPORT_SENSOR_MM / 2 * min(region.height / max(region.width, 1), 1)
    fov = math.degrees(2 * math.atan(half_height_mm / space.lens))
    ahead = (eye.to_3x3() @ Vector((0, 0, -1))).normalized()
    return [{"name": "viewport", "fov": fov, "position": eye.translation, "target": eye.translation + ahead}]


def _is_rendered(item: Any, view_layer: Any) -> bool:
    def shown(layer: Any) -> bool:
        collection = layer.collection
        if layer.exclude or collection.hide_render:
            return False
        return collection in item.users_collection or any(shown(child) for child in layer.children)

    return not item.hide_render and shown(view_layer.layer_collection)


class Link:
    """A viewer, and the files that it watches."""

    def __init__(self, camera: list[Entry]) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="conelight-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        self.scene_file = self.folder / "live.toml"
        self._camera = camera
        self._copied: dict[str, Any] = {}
        self._viewer: subprocess.Popen[bytes] | None = None

    def send_all(self, context: Any) -> None:
        """Saves a copy of the open file, which conelight converts."""
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "scene.blend"), copy=True, compress=False)
        self._copied = {it.name_full: it.matrix_world.copy() for it in context.evaluated_depsgraph_get().objects}
        self.send_moves(context)

    def send_moves(self, context: Any) -> None:
        """Writes all lamps, and the places of the objects that are not where the copy has them."""
        depsgraph, to_world = context.evaluated_depsgraph_get(), scene_file.world_from_blender(context.scene)
        lights, moved = [], []
        for instance in depsgraph.object_instances:
            item = instance.object
            if item.type == "LIGHT" and _is_rendered((instance.parent or item).original, context.view_layer):
                is_copied = not instance.is_instance and item.name_full in self._copied
                carrier = item.name_full if is_copied and lamps.needs_carrier(item) else None
                # Converting the copy reports what is lost.
                entries = lamps.convert(item, instance.matrix_world, to_world, self.folder, lambda _: None, carrier)
                lights.append((item.name_full, entries))
        for item in depsgraph.objects:
            if self._has_moved(item) and _is_rendered(item.original, context.view_layer):
                position, rotation, scale = (to_world @ item.matrix_world).decompose()
                degrees = [math.degrees(angle) for angle in rotation.to_euler("XYZ")]
                moved.append({"name": item.name_full, "position": position, "rotation": degrees, "scale": scale})
        model = {"path": "scene.blend", "lights": False, "animation": False, "node": moved}
        scene_file.write(self.scene_file, {"model": [model], "camera": self._camera, "light": lamps.named(lights)})

    def _has_moved(self, item: Any) -> bool:
        """An object that stays while its parent moves has to be held in place too."""
        copied = self._copied.get(item.name_full)
        if copied is None:
            return False
        return bool(copied != item.matrix_world) or (item.parent is not None and self._has_moved(item.parent))

    def start_viewer(self, program: str) -> None:
        environment = {**os.environ, "CONELIGHT_BLENDER": bpy.app.binary_path or sys.executable}
        with (self.folder / "viewer.log").open("wb") as log:
            command = [program, "view", str(self.scene_file)]
            self._viewer = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def is_open(self) -> bool:
        return self._viewer is not None and self._viewer.poll() is None

    def failure(self) -> str:
        """The viewer's last words, if it has ended with an error."""
        if self._viewer is None or not self._viewer.poll():
            return ""
        lines = (self.folder / "viewer.log").read_text(encoding="utf-8", errors="replace").strip().splitlines()
        return lines[-1] if lines else f"conelight ended with status {self._viewer.returncode}"

    def close(self) -> None:
        if self._viewer is not None and self.is_open():
            self._viewer.kill()
            self._viewer.wait()
        self._temporary.cleanup()
