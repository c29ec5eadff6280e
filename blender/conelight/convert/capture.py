"""Takes the scene as a render engine is given it: with render visibility, render modifiers and all instances."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import lamps
from ..scene_file import Entry, world_from_blender
from .deformation import Deformation, animated_armature
from .report import Report

MAX_SAMPLED_FRAMES = 2400
# With more instances than this, they only follow the object that makes them.
MAX_SAMPLED_INSTANCES = 2000
UNREAD_TYPES = {"CURVES": "hair", "POINTCLOUD": "a point cloud", "VOLUME": "a volume"}
UNREAD_TYPES |= dict.fromkeys(["GPENCIL", "GREASEPENCIL"], "a Grease Pencil drawing")
SIMULATIONS = {"CLOTH", "SOFT_BODY", "FLUID", "OCEAN", "WAVE", "DYNAMIC_PAINT", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
PLACING = ("location", "rotation_", "scale", "delta_", "pose.", "constraints", "[")


@dataclass
class Node:
    """An object, an instance or a bone. Its matrices, one for each sampled frame, are in Blender's world."""

    name: str
    parent: Any
    matrices: list[Any]
    mesh: Any = None
    materials: tuple[Any, ...] = ()
    casts_shadow: bool = True
    is_seen: bool = True
    deformation: Deformation | None = None
    camera: Any = None

    def moves(self) -> bool:
        return any(
            not np.allclose(it, self.matrices[0], atol=1e-6) for it in self.matrices[1:] if it != self.matrices[0]
        )


@dataclass
class Capture:
    # By an object's name, by that and a bone's, or by that and an instance's numbers.
    nodes: dict[Any, Node] = field(default_factory=dict)
    lamps: list[tuple[str, list[Entry]]] = field(default_factory=list)
    times_s: list[float] = field(default_factory=lambda: [0.0])


def _key(instance: Any) -> Any:
    if instance.is_instance:
        return (instance.parent.name_full, tuple(instance.persistent_id), instance.object.name_full)
    return instance.object.name_full


def _curves(owner: Any) -> list[Any]:
    """The F-curves of a data block's action."""
    animation = getattr(owner, "animation_data", None)
    if not animation or not animation.action:
        return []
    action = animation.action
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    bags = (
        strip.channelbag(animation.action_slot) for it in action.layers for strip in it.strips if animation.action_slot
    )
    return [curve for bag in bags if bag for curve in bag.fcurves]


def _report_losses(item: Any, lose: Callable[[str], None]) -> None:
    if item.type in UNREAD_TYPES:
        lose(f"{UNREAD_TYPES[item.type]} is left out")
    if any(it.settings.type == "HAIR" and it.settings.render_type == "PATH" for it in item.particle_systems):
        lose("hair is left out")
    if item.type == "MESH" and (item.is_holdout or item.is_shadow_catcher):
        lose("a holdout or shadow catcher is shown as any other object")
    if item.type == "MESH" and item.visible_camera and not (item.visible_diffuse and item.visible_glossy):
        lose("it bounces light and shows in mirrors, despite its ray visibility")
    source = item.original
    materials = [slot.material.node_tree for slot in source.material_slots if slot.material]
    if (
        any(it.type in SIMULATIONS and it.show_render for it in source.modifiers)
        or any(not curve.data_path.startswith(PLACING) for curve in _curves(source))
        or any(_curves(owner) for owner in (source.data, getattr(source.data, "node_tree", None), *materials))
    ):
        lose("only its place, bones and shape keys are animated")


def _frames(scene: Any) -> list[int]:
    """One loop through the scene's range, from the current frame on."""
    owners = (*bpy.data.objects, *bpy.data.shape_keys, *bpy.data.curves)
    count = scene.frame_end - scene.frame_start + 1
    if not (scene.rigidbody_world or any(it.animation_data for it in owners)):
        return []
    first = (
        scene.frame_current - scene.frame_start if scene.frame_start <= scene.frame_current <= scene.frame_end else 0
    )
    return [scene.frame_start + (first + step) % count for step in range(count)]


class _Taker:
    def __init__(self, scene: Any, folder: Path, report: Report) -> None:
        self.capture = Capture()
        self._scene, self._folder, self._report = scene, folder, report
        self._frame, self._frames = scene.frame_current, _frames(scene)
        self._meshes: dict[int, Any] = {}
        self._armatures = {it.name_full: found for it in scene.objects if (found := animated_armature(it))}
        for modifier in self._armatures.values():
            modifier.show_render = False

    def take(self, engine: Any, depsgraph: Any) -> None:
        for instance in depsgraph.object_instances:
            self._add(instance, depsgraph)
        for modifier in self._armatures.values():
            rig = modifier.object.evaluated_get(depsgraph)
            for bone in rig.pose.bones:
                node = Node(bone.name, rig.name_full, [rig.matrix_world @ bone.matrix])
                self.capture.nodes[rig.name_full, bone.name] = node
        if len(self._frames) > 1:
            self._sample(engine, depsgraph)
            engine.frame_set(self._frame, 0)
        self._add_lamps(depsgraph)

    def _add(self, instance: Any, depsgraph: Any) -> None:
        item, owner, nodes = instance.object, instance.parent or instance.object, self.capture.nodes
        if instance.is_instance:
            # An instancer that is not itself rendered is not listed.
            nodes.setdefault(owner.name_full, Node(owner.name_full, None, [owner.matrix_world.copy()]))
            node = Node(f"{item.name_full} in {owner.name_full}", owner.name_full, [instance.matrix_world.copy()])
        else:
            node = Node(item.name_full, item.parent and item.parent.name_full, [instance.matrix_world.copy()])
        nodes[_key(instance)] = node
        if item.type == "CAMERA" and not instance.is_instance:
            node.camera = item.original.data
        is_new = item.data is None or item.data.as_pointer() not in self._meshes
        if is_new or not instance.is_instance:
            _report_losses(item, self._report.about("object", item.name_full))
        # Curves, text and metaballs come again as instances of their meshes.
        if item.type != "MESH" or not instance.show_self:
            return
        node.materials = tuple(slot.material and slot.material.original for slot in item.material_slots)
        node.casts_shadow = item.visible_shadow and owner.visible_shadow
        node.is_seen = item.visible_camera and owner.visible_camera
        armature = self._armatures.get(item.name_full)
        if is_new:
            self._report.step(f"reading the mesh of `{item.name_full}`")
            self._meshes[item.data.as_pointer()] = bpy.data.meshes.new_from_object(
                item, preserve_all_data_layers=armature is not None, depsgraph=depsgraph
            )
        node.mesh = self._meshes[item.data.as_pointer()]
        if not instance.is_instance:
            node.deformation = Deformation.of(item, node.mesh, armature, self._report.about("object", item.name_full))

    def _sample(self, engine: Any, depsgraph: Any) -> None:
        nodes, render = self.capture.nodes, self._scene.render
        stride = -(-len(self._frames) // MAX_SAMPLED_FRAMES)
        has_few = len(nodes) - len(depsgraph.objects) <= MAX_SAMPLED_INSTANCES
        for step in range(stride, len(self._frames), stride):
            self._report.step(f"reading frame {self._frames[step]}")
            engine.frame_set(self._frames[step], 0)
            self.capture.times_s.append(step * render.fps_base / render.fps)
            places = {it.name_full: it.matrix_world.copy() for it in depsgraph.objects}
            for instance in depsgraph.object_instances if has_few else []:
                places[_key(instance)] = instance.matrix_world.copy()
                if instance.parent:
                    places[instance.parent.name_full] = instance.parent.matrix_world.copy()
            for rig in {it.object.evaluated_get(depsgraph) for it in self._armatures.values()}:
                places |= {(rig.name_full, it.name): rig.matrix_world @ it.matrix for it in rig.pose.bones}
            for key, node in nodes.items():
                if key in places or has_few or isinstance(key, str):
                    node.matrices.append(places.get(key, node.matrices[-1]))
                if node.deformation:
                    node.deformation.sample(depsgraph)

    def _add_lamps(self, depsgraph: Any) -> None:
        found, to_world = self.capture.lamps, world_from_blender(self._scene)
        for instance in depsgraph.object_instances:
            item, key = instance.object, _key(instance)
            if item.type != "LIGHT" or key not in self.capture.nodes:
                continue
            node, carrier = self.capture.nodes[key], None
            # One that has a parent goes wherever that does, as on a door.
            if node.moves() or node.parent is not None or lamps.needs_carrier(item):
                # Scene files find a carrier by its name, so that has to be one of a kind.
                carrier = f"lamp {len(found)} of {node.name}".strip()
                self.capture.nodes[key, "carrier"] = Node(carrier, key, node.matrices)
            lose = self._report.about("lamp", item.name_full)
            found.append((item.name_full, lamps.convert(item, node.matrices[0], to_world, self._folder, lose, carrier)))


def _keep_from_writing(scene: Any, report: Report) -> None:
    """Turns off all that would write beside the file or run its scripts when a frame is rendered."""
    render = scene.render
    render.use_compositing = render.use_sequencer = render.use_freestyle = render.use_multiview = False
    for item in bpy.data.objects:
        for modifier in item.modifiers:
            cache = getattr(getattr(modifier, "particle_system", modifier), "point_cache", None)
            domain = getattr(modifier, "domain_settings", None)
            if (cache and cache.use_disk_cache and not cache.is_baked) or (domain and domain.cache_type == "REPLAY"):
                modifier.show_render = modifier.show_viewport = False
                report.about("object", item.name_full)("a simulation that is not baked is left out")


def capture(scene: Any, folder: Path, report: Report) -> Capture:
    """Only a render gets the render's own dependency graph, so this starts one that draws nothing."""
    _keep_from_writing(scene, report)
    taker, failures = _Taker(scene, folder, report), list[Exception]()

    class Engine(bpy.types.RenderEngine):
        bl_idname = bl_label = "CONELIGHT_CAPTURE"
        bl_use_shading_nodes_custom = False

        def render(self, depsgraph: Any) -> None:
            try:
                taker.take(self, depsgraph)
            except Exception as error:  # Blender would print it and go on.
                failures.append(error)

    bpy.utils.register_class(Engine)
    layers = [it for it in (bpy.context.view_layer, *scene.view_layers) if it.use] or [bpy.context.view_layer]
    for layer in scene.view_layers:
        layer.use = layer == layers[0]
    scene.render.engine = Engine.bl_idname
    scene.render.resolution_percentage, scene.render.use_border = 1, False
    scene.render.resolution_x = scene.render.resolution_y = 400
    stand_in = None
    if scene.camera is None or scene.camera.type != "CAMERA":
        stand_in = scene.camera = bpy.data.objects.new("stand-in", bpy.data.cameras.new("stand-in"))
        scene.collection.objects.link(stand_in)
    bpy.ops.render.render()
    if failures:
        raise failures[0]
    if stand_in:
        taker.capture.nodes.pop(stand_in.name_full, None)
    return taker.capture
