"""What the conversion tells conelight beside the scene: that it is still at work, and what was lost."""

from collections.abc import Callable
from pathlib import Path

MAX_NAMES = 12


class Report:
    def __init__(self, folder: Path) -> None:
        self._progress = folder / "progress.txt"
        self._losses: dict[str, dict[str, None]] = {}

    def step(self, what: str) -> None:
        """conelight takes Blender to hang once this file stops growing."""
        with self._progress.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{what}\n")

    def about(self, kind: str, name: str) -> Callable[[str], None]:
        """A function that notes a loss of one object or material."""
        return lambda loss: self._losses.setdefault(loss, {}).setdefault(f"{kind} `{name}`")

    def losses(self) -> list[str]:
        lines = []
        for loss, names in self._losses.items():
            more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
            lines.append(f"{', '.join(list(names)[:MAX_NAMES])}{more}: {loss}")
        return lines
