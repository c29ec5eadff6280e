"""The add-on: a button that walks the open scene in conelight, which then follows its lamps and objects."""

import shutil
import textwrap
from pathlib import Path
from typing import Any

import bpy

from .live import Link, viewport_camera

# How often a change is passed on.
TICK_S = 0.1


class State:
    link: Link | None = None
    has_moved = False
    was_saved = False
    failure = ""


def _program(context: Any) -> str | None:
    """The one in the preferences, else the one that wrote this add-on, else the one on the PATH."""
    addon = context.preferences.addons.get(__package__)
    if addon and addon.preferences and addon.preferences.program:
        return shutil.which(str(bpy.path.abspath(addon.preferences.program)))
    note = Path(__file__).with_name("program.txt")
    return (note.exists() and shutil.which(note.read_text(encoding="utf-8"))) or shutil.which("conelight")


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__
    # Blender reads its properties from annotations, which are no types.
    __annotations__ = {"program": bpy.props.StringProperty(name="conelight program", subtype="FILE_PATH")}

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "program")


class Walk(bpy.types.Operator):
    """Walk this scene in conelight from the viewport's camera. If it is open there, send all changes"""

    bl_idname = "conelight.walk"
    bl_label = "Walk in Conelight"

    def execute(self, context: Any) -> set[str]:
        try:
            if State.link and State.link.is_open():
                State.link.send_all(context)
            else:
                self._start(context)
        except (OSError, RuntimeError) as error:
            _stop()
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}

    def _start(self, context: Any) -> None:
        _stop()
        program = _program(context)
        if program is None:
            raise FileNotFoundError("conelight was not found; name it in this add-on's preferences")
        areas = [context.area, *(context.screen.areas if context.screen else [])]
        camera = []
        if area := next((it for it in areas if it and it.type == "VIEW_3D"), None):
            region = next(it for it in area.regions if it.type == "WINDOW")
            camera = viewport_camera(context.scene, area.spaces.active, region)
        State.link, State.failure = Link(camera), ""
        State.link.send_all(context)
        State.link.start_viewer(program)
        bpy.app.timers.register(tick, first_interval=TICK_S)


class Panel(bpy.types.Panel):
    bl_idname = "VIEW3D_PT_conelight"
    bl_label = bl_category = "Conelight"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, _context: Any) -> None:
        self.layout.operator(Walk.bl_idname, text="Send All Changes" if State.link else Walk.bl_label, icon="PLAY")
        for line in textwrap.wrap(State.failure, 40):
            self.layout.label(text=line)


def tick() -> float | None:
    """Passes on what has changed, for as long as the viewer is open."""
    link = State.link
    if link is None or not link.is_open():
        State.link, State.failure = None, link.failure() if link else ""
        if link:
            link.close()
        return None
    if State.was_saved:
        link.send_all(bpy.context)
    elif State.has_moved:
        link.send_moves(bpy.context)
    State.was_saved = State.has_moved = False
    return TICK_S


@bpy.app.handlers.persistent
def _note_move(*_: Any) -> None:
    State.has_moved = True


@bpy.app.handlers.persistent
def _note_save(path: str, *_: Any) -> None:
    State.was_saved = State.link is not None and Path(path).parent != State.link.folder


@bpy.app.handlers.persistent
def _stop(*_: Any) -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    if State.link:
        State.link.close()
    State.link = None


CLASSES = (Preferences, Walk, Panel)
HANDLERS = {
    "depsgraph_update_post": _note_move,
    "frame_change_post": _note_move,
    "save_post": _note_save,
    "load_pre": _stop,
}


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    for event, handler in HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    _stop()
    for event, handler in HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    for kind in CLASSES:
        bpy.utils.unregister_class(kind)
