"""Converts a .blend into a scene file with its model, sky and profiles. It changes the open file, and never saves it.

Blender's own glTF exporter is not used: it works from the viewport's state, and drops area lamps and most nodes.
"""

import json
import os
import traceback
from pathlib import Path
from typing import Any

import bpy

from .. import lamps, scene_file
from . import caustics, sky
from .capture import capture
from .glb import Glb
from .materials import Materials
from .meshes import Meshes
from .report import Report
from .studio import Studio
from .textures import Textures
from .tree import Tree

MIN_VERSION = (4, 2)


def _open(path: Path, report: Report) -> None:
    if bpy.app.version < MIN_VERSION:
        raise RuntimeError(f"it is version {bpy.app.version_string}, and 4.2 or later is needed")
    report.step("opening the file")
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    if bpy.app.autoexec_fail:
        report.about("file", path.name)("its scripts and Python drivers are not run")
    for library in bpy.data.libraries:
        if library.is_missing:
            report.about("library", library.filepath)("it is missing")
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def _convert(folder: Path, report: Report) -> None:
    # Baking adds nodes to materials, which linked ones do not allow.
    if bpy.data.libraries:
        bpy.ops.object.make_local(type="ALL")
    scene = bpy.context.scene
    render, to_world = scene.render, scene_file.world_from_blender(scene)
    aspect = render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)
    first_camera = scene.camera and scene.camera.name_full
    report.step("evaluating the scene")
    captured = capture(scene, folder, report)

    glb, studio, shown = Glb(), Studio(), [it for it in captured.nodes.values() if it.mesh]
    materials = Materials(Textures(glb, studio, folder), report)
    captured.lamps += caustics.lamps(scene, shown, materials, folder, report)
    bpy.context.window.scene = studio.scene
    meshes = Meshes(glb, materials, shown, to_world.median_scale, report)
    Tree(glb, captured, to_world).write(meshes, first_camera, aspect, report)
    glb.write(folder / "model.glb")
    entries = {
        "model": [{"path": "model.glb", "name": scene_file.ROOT}],
        "sky": sky.convert(scene.world, studio, folder, report),
        "light": lamps.named(captured.lamps),
        "material": [{"name": name, "casts_shadow": False} for name in meshes.shadowless],
    }
    scene_file.write(folder / "scene.toml", entries)


def main(path: Path, folder: Path) -> None:
    """Writes `scene.toml` and what that names into the folder. `result.json` comes last, and says how it went."""
    report = Report(folder)
    result: dict[str, Any]
    try:
        _open(path, report)
        sources = sorted({os.path.normpath(it) for it in bpy.utils.blend_paths(absolute=True) if it})
        _convert(folder, report)
        result = {"sources": sources, "losses": report.losses()}
    except Exception as error:
        traceback.print_exc()
        result = {"error": str(error).strip().removeprefix("Error: ") or type(error).__name__}
    (folder / "result.json").write_text(json.dumps(result, ensure_ascii=False), encoding="utf-8", errors="replace")
