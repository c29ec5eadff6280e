"""Turns the world into `[sky]`: a colour, or a panorama that Cycles renders of its nodes."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..scene_file import LUMENS_PER_WATT, Entry
from ..sockets import Output, output_node, source
from .glb import Array
from .report import Report
from .studio import Studio, pixels, save
from .surfaces import Reader, is_missing

WIDTH, SAMPLES = 1024, 4
# A sun is about a texel wide, so the texels around the brightest one are rendered again.
SUN_TEXELS, SUN_SAMPLES = 6, 512


def _render(scene: Any, samples: int, path: Path) -> Array:
    scene.cycles.samples = samples
    # A `#` in the path would be taken for the frame's number if the render wrote the file itself.
    bpy.ops.render.render(scene=scene.name)
    bpy.data.images["Render Result"].save_render(str(path), scene=scene)
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data = True
    rgba = pixels(image)
    bpy.data.images.remove(image)
    return rgba


def _panorama(world: Any, studio: Studio, path: Path) -> Array:
    studio.clear()
    scene, lens = studio.scene, bpy.data.cameras.new("panorama")
    lens.type, lens.panorama_type = "PANO", "EQUIRECTANGULAR"
    scene.world, scene.camera = world, bpy.data.objects.new("panorama", lens)
    scene.collection.objects.link(scene.camera)
    scene.camera.rotation_euler = (math.pi / 2, 0, -math.pi / 2)
    world.cycles.sampling_method, world.cycles_visibility.camera = "NONE", True
    render = scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = WIDTH, WIDTH // 2, 100
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    rgba = _render(scene, SAMPLES, path)
    y, x = np.unravel_index(rgba[..., :3].sum(2).argmax(), rgba.shape[:2])
    render.use_border = True
    render.border_min_x, render.border_max_x = (x - SUN_TEXELS) / WIDTH, (x + SUN_TEXELS) / WIDTH
    render.border_min_y, render.border_max_y = (y - SUN_TEXELS) * 2 / WIDTH, (y + SUN_TEXELS) * 2 / WIDTH
    render.image_settings.color_mode = "RGBA"
    sun = _render(scene, SUN_SAMPLES, path)
    return np.nan_to_num(np.where(sun[..., 3:] > 0, sun, rgba)).clip(0, None)


def convert(world: Any, studio: Studio, folder: Path, report: Report) -> Entry:
    if world is None or not world.cycles_visibility.diffuse:
        return {"color": [0, 0, 0]}
    lose, output = report.about("world", world.name_full), output_node(world)
    if output is None:
        return {"color": [LUMENS_PER_WATT * channel for channel in world.color]}
    if output.inputs["Volume"].is_linked:
        lose("its volume is left out")
        world.node_tree.links.remove(output.inputs["Volume"].links[0])
    shader = source(output.inputs["Surface"])
    for it in list(shader.upstream()) if isinstance(shader, Output) else []:
        if it.node.type == "TEX_ENVIRONMENT" and is_missing(it.node.image):
            lose(f"its image `{it.node.image.name if it.node.image else it.node.name}` is missing")
        if it.node.type == "LIGHT_PATH":
            lose("the camera sees the sky that lights the scene")
            value = it.node.id_data.nodes.new("ShaderNodeValue").outputs[0]
            value.default_value = it.socket.name == "Is Diffuse Ray"
            for socket in [link.to_socket for link in it.socket.links]:
                it.node.id_data.links.new(value, socket)
    glow = Reader("Is Diffuse Ray", lambda _: None).surface(source(output.inputs["Surface"])).get("emission")
    if glow and not glow.term:
        return {"color": [LUMENS_PER_WATT * max(channel, 0) for channel in glow.factor]}
    report.step("rendering the world")
    save(_panorama(world, studio, folder / "sky.exr"), folder / "sky.exr")
    return {"map": "sky.exr", "color": [LUMENS_PER_WATT] * 3}
