"""Arithmetic on shader inputs, which folds what is constant and otherwise turns into nodes for a bake."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..sockets import Color, Output, grey, group_output

OPERATIONS = {"ADD": operator.add, "MULTIPLY": operator.mul, "DIVIDE": lambda a, b: a / b if b else 0.0}


@dataclass(frozen=True)
class Operation:
    name: str
    operands: tuple["Signal", "Signal"]


@dataclass(frozen=True)
class Signal:
    """A factor, times a term that varies over the surface if there is one."""

    factor: Color
    term: Output | Operation | None = None
    # Whether the term is a colour or vector that is read as a number.
    is_grey: bool = False

    def __add__(self, other: "Signal") -> "Signal":
        if ZERO in (self, other):
            return other if self == ZERO else self
        if (self.term, self.is_grey) == (other.term, other.is_grey):
            return self._scaled("ADD", other)
        return Signal(ONE.factor, Operation("ADD", (self, other)))

    def __sub__(self, other: "Signal") -> "Signal":
        return self + other * constant(-1)

    def __mul__(self, other: "Signal") -> "Signal":
        if other.term is None:
            return self._scaled("MULTIPLY", other)
        return other * self if self.term is None else Signal(ONE.factor, Operation("MULTIPLY", (self, other)))

    def __truediv__(self, other: "Signal") -> "Signal":
        if other.term is None:
            return self._scaled("DIVIDE", other)
        if self.term is None and self == ZERO:
            return ZERO
        return ONE if self == other else Signal(ONE.factor, Operation("DIVIDE", (self, other)))

    def _scaled(self, name: str, other: "Signal") -> "Signal":
        red, green, blue = map(OPERATIONS[name], self.factor, other.factor)
        return Signal((red, green, blue), self.term, self.is_grey) if red or green or blue else ZERO

    def upstream(self) -> Iterator[Output]:
        """Every output that it depends on."""
        if isinstance(self.term, Output):
            yield from self.term.upstream()
        elif self.term:
            for operand in self.term.operands:
                yield from operand.upstream()

    def connect(self, tree: Any, socket: Any) -> None:
        """Feeds an input in a material's own tree."""
        scaled = tree.nodes.new("ShaderNodeVectorMath")
        scaled.operation = "MULTIPLY"
        scaled.inputs[0].default_value, scaled.inputs[1].default_value = ONE.factor, self.factor
        tree.links.new(scaled.outputs[0], socket)
        if isinstance(self.term, Operation):
            node = tree.nodes.new("ShaderNodeVectorMath")
            node.operation = self.term.name
            for operand, inner in zip(self.term.operands, node.inputs, strict=False):
                operand.connect(tree, inner)
            tree.links.new(node.outputs[0], scaled.inputs[0])
        elif self.term:
            output = _led_out(self.term)
            if self.is_grey:
                number = tree.nodes.new("ShaderNodeMath")
                number.inputs[1].default_value = 0
                tree.links.new(output, number.inputs[0])
                output = number.outputs[0]
            tree.links.new(output, scaled.inputs[0])


def _led_out(output: Output) -> Any:
    """Gives each group around an output a socket for it, and returns the outermost."""
    socket = output.socket
    kind = {"VALUE": "NodeSocketFloat", "VECTOR": "NodeSocketVector"}.get(socket.type, "NodeSocketColor")
    for group in reversed(output.groups):
        added = group.node_tree.interface.new_socket("baked", in_out="OUTPUT", socket_type=kind).identifier
        group.node_tree.links.new(socket, next(it for it in group_output(group).inputs if it.identifier == added))
        socket = next(it for it in group.outputs if it.identifier == added)
    return socket


def constant(value: float) -> Signal:
    return Signal(grey(value))


ZERO, ONE = constant(0), constant(1)


def lerp(a: Signal, b: Signal, share: Signal) -> Signal:
    return a if a == b else a * (ONE - share) + b * share
