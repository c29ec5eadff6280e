"""Armatures and shape keys, as glTF's skins and morph targets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .glb import Array, read

JOINTS_PER_VERTEX = 4


def animated_armature(item: Any) -> Any:
    """An object's Armature modifier, if that is animated. Any other is applied, like all modifiers."""
    for modifier in item.modifiers if item.type == "MESH" else []:
        rig = modifier.object if modifier.type == "ARMATURE" and modifier.show_render else None
        if rig and rig.animation_data and modifier.use_vertex_groups:
            return modifier
    return None


@dataclass
class Deformation:
    item: Any
    # The keys of the nodes that it is bound to, with their inverse bind matrices. The first is the object itself.
    joints: dict[Any, Any] = field(default_factory=dict)
    # A row for each vertex: its joints, then their weights.
    influences: Array | None = None
    # The offsets of each shape key, by its name, and its value in each sampled frame.
    offsets: dict[str, Array] = field(default_factory=dict)
    values: list[list[float]] = field(default_factory=list)

    @staticmethod
    def of(item: Any, mesh: Any, armature: Any, lose: Callable[[str], None]) -> "Deformation | None":
        """`mesh` is that of the evaluated object `item`, without `armature`."""
        deformation = Deformation(item.original)
        if armature:
            deformation._bind(item, mesh, armature.object)
        keys = getattr(item.original.data, "shape_keys", None)
        if keys and keys.animation_data:
            if keys.use_relative and len(keys.reference_key.data) == len(mesh.vertices):
                for key in (it for it in keys.key_blocks[1:] if not it.mute):
                    deformation.offsets[key.name] = read(key.data, "co", 3) - read(key.relative_key.data, "co", 3)
                deformation.values.append([keys.key_blocks[name].value for name in deformation.offsets])
            else:
                lose("shape keys that are absolute, or under a modifier that adds vertices, stand still")
        return deformation if armature or deformation.offsets else None

    def _bind(self, item: Any, mesh: Any, rig: Any) -> None:
        self.joints[item.name_full] = item.matrix_world.inverted_safe() @ item.matrix_world
        numbers = {}
        for group in item.original.vertex_groups:
            bone = rig.data.bones.get(group.name)
            if bone and bone.use_deform:
                numbers[group.index] = len(self.joints)
                rest = rig.matrix_world @ bone.matrix_local
                self.joints[rig.name_full, bone.name] = rest.inverted_safe() @ item.matrix_world
        self.influences = np.zeros((len(mesh.vertices), 2, JOINTS_PER_VERTEX), np.float32)
        for vertex, row in zip(mesh.vertices, self.influences, strict=True):
            bound = [(it.weight, numbers[it.group]) for it in vertex.groups if it.group in numbers and it.weight > 0]
            for place, (weight, joint) in enumerate(sorted(bound, reverse=True)[:JOINTS_PER_VERTEX] or [(1, 0)]):
                row[:, place] = joint, weight
            row[1] /= row[1].sum()

    def sample(self, depsgraph: Any) -> None:
        if self.offsets:
            keys = self.item.data.shape_keys.evaluated_get(depsgraph)
            self.values.append([keys.key_blocks[name].value for name in self.offsets])
