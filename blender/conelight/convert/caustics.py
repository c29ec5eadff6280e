"""Carries over the light that Cycles adds behind a pane of glass that casts no shadow.

A lamp shines straight through such a pane. With Filter Glossy, Cycles also blurs the pane for indirect rays and lights
each of its faces, so that the lamp arrives a second and a third time. That is no physics, but it is what the artist has
lit the room by. So this measures the surplus in Cycles, and puts spots that give as much on the pane.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..lamps import WHOLE_HEMISPHERE, ies_text, store_profile
from ..scene_file import LUMENS_PER_WATT, Entry, world_from_blender
from ..sockets import LUMINANCE
from .capture import Node
from .glb import Array, read
from .materials import Materials
from .report import Report
from .signals import ONE, ZERO
from .studio import bake_target, new_material, pixels

MAX_PANES = 32
# A mesh with more glass faces is glassware.
MAX_FACES = 2000
# Of a pane, as a share of its shorter side.
MAX_THICKNESS = 0.1
MIN_AREA_M2 = 0.05
# The light is measured and given off this far from the glass, which is past its blinds and bars.
REACH_M = 0.2
METER_SIDE_M = 0.001
HOOD_SIDE_M = 0.02
CELLS_ALONG, METERS_ALONG = 2, 4
# For a meter, and for one of each side together, which bounds the time that many panes take.
SAMPLES, SHARED_SAMPLES = 256, 2048
DECONVOLUTION_STEPS = 400
# A smaller surplus, as a share of the light that passes, is within the noise.
MIN_SURPLUS = 0.15


@dataclass
class Side:
    """One side of a pane. `frame` takes the square from -1 to 1 onto it, with Z pointing away from the glass."""

    name: str
    frame: Any


def _islands(faces: list[Any]) -> list[list[Any]]:
    islands: list[tuple[set[int], list[Any]]] = []
    for face in faces:
        vertices, members = set(face.vertices), [face]
        for touching in [it for it in islands if not it[0].isdisjoint(vertices)]:
            islands.remove(touching)
            vertices, members = vertices | touching[0], members + touching[1]
        islands.append((vertices, members))
    return [members for _, members in islands]


def _sides(node: Node, slots: set[int], metres: float) -> Iterator[Side]:
    faces = [it for it in node.mesh.polygons if it.material_index in slots]
    matrix = np.array(node.matrices[0])
    points = read(node.mesh.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3]
    for island in _islands(faces) if len(faces) <= MAX_FACES else []:
        corners = ([Vector(points[it]) for it in face.vertices[:3]] for face in island)
        a, b, c = max(corners, key=lambda it: (it[1] - it[0]).cross(it[2] - it[0]).length)
        across, normal = (b - a).normalized(), (b - a).cross(c - a).normalized()
        axes = np.array([across, normal.cross(across), normal])
        own = points[[vertex for face in island for vertex in face.vertices]] @ axes.T
        centre, (width, height, thickness) = (own.min(0) + own.max(0)) / 2 @ axes, np.ptp(own, axis=0)
        if thickness < MAX_THICKNESS * min(width, height) and width * height * metres**2 > MIN_AREA_M2:
            margin = REACH_M / metres
            for sign in (1, -1):
                frame = Matrix(
                    (axes * [[sign * (width + margin) / 2], [(height + margin) / 2], [sign]]).T.tolist()
                ).to_4x4()
                frame.translation = centre + axes[2] * sign * (thickness / 2 + margin)
                yield Side(node.name, frame)


def _hemisphere(count: int) -> Array:
    """Directions spread evenly around +Z, on a Fibonacci spiral."""
    z, angle = (np.arange(count) + 0.5) / count, np.arange(count) * math.pi * (3 - math.sqrt(5))
    return np.stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z], 1)


# The ways of the light that the meters face, in a side's frame. The first is straight out of the pane.
WAYS = np.vstack([[0, 0, 1], _hemisphere(24)])


def _cells(frame: Any, count: int) -> list[Any]:
    """The centres of a grid on a side."""
    steps = [(at + 0.5) / count * 2 - 1 for at in range(count)]
    return [frame @ Vector((x, y, 0)) for x in steps for y in steps]


def _squares(scene: Any, points: list[Any], shader: str) -> Any:
    """An object with a face for each four points."""
    mesh = bpy.data.meshes.new("squares")
    mesh.from_pydata(points, [], np.arange(len(points)).reshape(-1, 4).tolist())
    mesh.materials.append(new_material(shader))
    item = bpy.data.objects.new("squares", mesh)
    scene.collection.objects.link(item)
    return item


def _meters(scene: Any, sides: list[Side], metres: float) -> Any:
    """Makes the active object a grid of tiny faces for each side and way, which no ray meets. Returns its image."""
    corners, points, hoods = [(0, 0), (0, 1), (1, 1), (1, 0)], list[Any](), list[Any]()
    square = [Vector((x - 0.5, y - 0.5, 0)) / metres for x, y in corners]
    for side in sides:
        axes, centres = side.frame.to_3x3().normalized(), _cells(side.frame, METERS_ALONG * CELLS_ALONG)
        for way in WAYS:
            turn = axes @ Vector(way).to_track_quat("Z", "Y").to_matrix()
            points += [centre + turn @ it * METER_SIDE_M for centre in centres for it in square]
        # A black hood behind each meter keeps the room's own light from it.
        behind = axes.col[2] * METER_SIDE_M / metres
        hoods += [centre + behind + axes @ it * HOOD_SIDE_M for centre in centres for it in square]
    _squares(scene, hoods, "ShaderNodeHoldout")
    meters = _squares(scene, points, "ShaderNodeBsdfDiffuse")
    meters.visible_diffuse = meters.visible_glossy = meters.visible_transmission = meters.visible_shadow = False
    width, height = (METERS_ALONG * CELLS_ALONG) ** 2, len(sides) * len(WAYS)
    uvs = [((u + x) / width, (v + y) / height) for v in range(height) for u in range(width) for x, y in corners]
    meters.data.uv_layers.new().uv.foreach_set("vector", np.ravel(uvs))
    for item in bpy.context.view_layer.objects:
        item.select_set(item == meters)
    bpy.context.view_layer.objects.active = meters
    return bake_target(meters.data.materials[0], (width, height)).image


def _radiance(image: Any) -> Array:
    """Irradiance over pi, for each side, cell and way."""
    passes = {"DIRECT", "INDIRECT"}
    bpy.ops.object.bake(
        type="DIFFUSE", pass_filter=passes, margin=0, target="IMAGE_TEXTURES", use_selected_to_active=False
    )
    grid = pixels(image)[..., :3].reshape(-1, len(WAYS), CELLS_ALONG, METERS_ALONG, CELLS_ALONG, METERS_ALONG, 3)
    mean: Array = grid.mean((3, 5)).reshape(-1, len(WAYS), CELLS_ALONG**2, 3).swapaxes(1, 2)
    return mean


def _profile(readings: Array) -> bytes:
    """The spread of light that gives the meters these readings, by Richardson-Lucy deconvolution."""
    angles, planes = np.radians(np.arange(0, 91, 5)), np.radians(np.arange(0, 361, 10))
    angle, plane = (it.ravel() for it in np.meshgrid(angles, planes))
    rays = np.stack([np.sin(angle) * np.cos(plane), -np.sin(angle) * np.sin(plane), np.cos(angle)])
    cosines, radiance = (WAYS @ rays).clip(0, 1), np.ones(len(angle))
    for _ in range(DECONVOLUTION_STEPS):
        predicted = cosines @ (radiance * np.sin(angle))
        radiance *= readings.clip(readings[0] / 1000, None) / predicted @ cosines / cosines.sum(0)
    intensities = (radiance * rays[2]).reshape(len(planes), -1)
    return ies_text(angles.tolist(), planes.tolist(), (intensities / intensities.max()).tolist())


def _entries(side: Side, surplus: Array, to_world: Any, folder: Path) -> Iterator[Entry]:
    """A spot for each cell of a side."""
    world = to_world @ side.frame
    across, up, ahead, _ = (it.xyz for it in world.col)
    cell_m = [2 * it.length / CELLS_ALONG for it in (across, up)]
    color = surplus[:, 0].sum(0).clip(0, None)
    for position, readings in zip(_cells(world, CELLS_ALONG), surplus @ LUMINANCE, strict=True):
        if readings[0] > 0:
            yield {
                **WHOLE_HEMISPHERE,
                "position": position,
                "direction": ahead,
                "width_along": across,
                "radius": min(min(cell_m) / 2, 100),
                "profile": store_profile(_profile(readings), folder),
                "lumens": math.pi * readings[0] * LUMENS_PER_WATT * math.prod(cell_m),
                "color": color / color.max(),
            }


def lamps(
    scene: Any, nodes: list[Node], materials: Materials, folder: Path, report: Report
) -> list[tuple[str, list[Entry]]]:
    cycles, to_world = scene.cycles, world_from_blender(scene)
    if not (cycles.caustics_refractive and cycles.blur_glossy):
        return []

    def is_blurred(node: Node, material: Any) -> bool:
        surface = materials.surface(material)
        refracts = surface["transmission"] != ZERO and surface.get("ior") != ONE
        return refracts and not (node.casts_shadow and materials.casts_shadow(material))

    sides, glasses = list[Side](), set()
    for node in nodes:
        slots = {at for at, it in enumerate(node.materials) if is_blurred(node, it)}
        if slots and not node.moves() and len(sides) < 2 * MAX_PANES:
            sides += _sides(node, slots, to_world.median_scale)
            glasses |= {node.materials[at] for at in slots}
    if not (sides := sides[: 2 * MAX_PANES]):
        return []
    report.step("measuring the light behind glass")
    scene.render.engine, cycles.device, cycles.shading_system = "CYCLES", "CPU", False
    cycles.samples = min(SAMPLES, SHARED_SAMPLES // len(sides))
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = 0
    image = _meters(scene, sides, to_world.median_scale)
    shown = _radiance(image)
    trees = [it.node_tree for it in glasses]
    links = [(tree, tree.get_output_node("CYCLES").inputs[0]) for tree in trees]
    shaders = [socket.links[0].from_socket for _, socket in links]
    for tree, socket in links:
        tree.links.new(tree.nodes.new("ShaderNodeBsdfTransparent").outputs[0], socket)
    report.step("measuring the light without glass")
    passed = _radiance(image)
    for (tree, socket), shader in zip(links, shaders, strict=True):
        tree.links.new(shader, socket)

    found, surplus = [], shown - passed
    for pair in range(0, len(sides), 2):
        at = max(pair, pair + 1, key=lambda it: float(surplus[it, :, 0].sum()))
        if surplus[at, :, 0].sum() > MIN_SURPLUS * passed[at, :, 0].sum():
            report.about("object", sides[at].name)(
                "Cycles passes lamps through it more than once, which added lamps imitate; "
                "for physical light, set Filter Glossy to 0"
            )
            found.append((f"{sides[at].name} caustics", list(_entries(sides[at], surplus[at], to_world, folder))))
    return found
