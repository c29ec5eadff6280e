"""The add-on, installed from the file that `conelight addon` writes."""

import importlib
import time
import tomllib

import bpy
from stage import Stage, glowing, material, node

MODULE = "bl_ext.user_default.conelight"


class Addon(Stage):
    def test_the_viewer_follows_lamps_and_objects_with_no_new_copy(self) -> None:
        package = self.folder / "conelight.zip"
        self.conelight("addon", "-o", package)
        bpy.ops.extensions.package_install_files(filepath=str(package), repo="user_default", enable_on_install=True)
        self.addCleanup(bpy.ops.preferences.addon_disable, module=MODULE)
        addon = importlib.import_module(MODULE)
        viewer = self.folder / "viewer"
        viewer.write_text('#!/bin/sh\necho "$@" > "$0.new"\nmv "$0.new" "$0.txt"\nexec sleep 60\n')
        viewer.chmod(0o755)
        bpy.context.preferences.addons[MODULE].preferences.program = str(viewer)

        self.square("floor", side=10, material=material("matte", lambda tree: node(tree, "BsdfDiffuse")))
        panel, lamp = self.square("panel", (-2, 0, 0.01), material=glowing()), self.lamp("POINT", (0, 0, 1), energy=50)
        self.square("child", (0, 1, 0), 0.5, glowing()).parent = panel
        self.assertEqual(bpy.ops.conelight.walk(), {"FINISHED"})
        link = addon.State.link
        copied = (link.folder / "scene.blend").stat().st_mtime_ns
        self.assertEqual(tomllib.loads(link.scene_file.read_text())["camera"][0]["name"], "viewport")

        panel.location, panel.rotation_euler.z, panel.scale.x, lamp.location.x = (1, -1, 0.01), 0.6, 2, -2
        self.lamp("AREA", (2, 1, 1), energy=10)
        bpy.context.view_layer.update()
        self.assertLess(addon.tick(), 1)
        self.assert_alike(self.ours(link.scene_file, "--camera", "Camera"), self.cycles(), 0.08)
        self.assertEqual((link.folder / "scene.blend").stat().st_mtime_ns, copied)
        self.assertEqual(viewer.with_suffix(".txt").read_text(), f"view {link.scene_file}\n")
        self.assertEqual(bpy.data.filepath, "")

        self.save()
        addon.tick()
        self.assertGreater((link.folder / "scene.blend").stat().st_mtime_ns, copied)
        self.assertNotIn("node", tomllib.loads(link.scene_file.read_text())["model"][0])

        link.close()
        viewer.write_text("#!/bin/sh\necho 'error: no device'\nexit 3\n")
        bpy.ops.conelight.walk()
        while addon.tick():
            time.sleep(0.01)
        self.assertEqual(addon.State.failure, "error: no device")
