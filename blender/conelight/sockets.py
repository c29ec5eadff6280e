"""Follows the links of shader nodes through reroutes, muted nodes and groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy

Color = tuple[float, float, float]

LUMINANCE = (0.2126, 0.7152, 0.0722)


@dataclass(frozen=True)
class Output:
    """A node's output, within the group nodes that lead to it, outermost first."""

    socket: Any
    groups: tuple[Any, ...] = ()

    @property
    def node(self) -> Any:
        return self.socket.node

    def input(self, key: str | int) -> "Output | Color":
        """What feeds an input of its node."""
        return source(self.node.inputs[key], self.groups)

    def upstream(self) -> Iterator["Output"]:
        """Itself, and every output that it depends on."""
        seen, pending = {self}, [self]
        while pending:
            output = pending.pop()
            yield output
            for socket in output.node.inputs:
                found = source(socket, output.groups) if socket.enabled else None
                if isinstance(found, Output) and found not in seen:
                    seen.add(found)
                    pending.append(found)


def grey(value: float) -> Color:
    return (value, value, value)


def _default(socket: Any) -> Color:
    value = getattr(socket, "default_value", 0.0)
    if isinstance(value, int | float):
        return grey(float(value))
    return (value[0], value[1], value[2]) if not isinstance(value, str) and len(value) > 2 else grey(0.0)


def _twin(sockets: Any, of: Any) -> Any:
    return next((socket for socket in sockets if socket.identifier == of.identifier), None)


def group_output(group: Any) -> Any:
    nodes = group.node_tree.nodes if group.node_tree else []
    return next((node for node in nodes if node.type == "GROUP_OUTPUT" and node.is_active_output), None)


def source(socket: Any, groups: tuple[Any, ...] = ()) -> Output | Color:
    """The output that feeds an input, or else its constant value. A shader input with nothing in it is black."""
    found = _follow(socket, groups)
    if socket.type == "VALUE" and not isinstance(found, Output) and len(set(found)) > 1:
        return grey(sum(channel * weight for channel, weight in zip(found, LUMINANCE, strict=True)))
    return found


def _follow(socket: Any, groups: tuple[Any, ...]) -> Output | Color:
    while socket is not None:
        link = next((it for it in socket.links if it.is_valid and not it.is_muted), None) if socket.is_linked else None
        if link is None:
            return _default(socket)
        node, output = link.from_node, link.from_socket
        if node.mute:
            socket = next((it.from_socket for it in node.internal_links if it.to_socket == output), None)
        elif node.type == "REROUTE":
            socket = node.inputs[0]
        elif node.type == "GROUP":
            inner = group_output(node)
            socket, groups = inner and _twin(inner.inputs, output), (*groups, node)
        elif node.type == "GROUP_INPUT" and groups:
            socket, groups = _twin(groups[-1].inputs, output), groups[:-1]
        elif node.type in ("VALUE", "RGB"):
            return _default(output)
        else:
            return Output(output, groups)
    return grey(0.0)


def output_node(owner: Any) -> Any:
    """The node that Cycles reads of a material, a light or a world, if that uses nodes."""
    # From Blender 5 on, only a light can have nodes that it does not use.
    is_switchable = bpy.app.version < (5, 0) or (isinstance(owner, bpy.types.Light) and bpy.app.version < (5, 1))
    if owner.node_tree is None or (is_switchable and not owner.use_nodes):
        return None
    return owner.node_tree.get_output_node("CYCLES")
