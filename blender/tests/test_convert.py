"""A .blend, path traced by conelight, against Cycles' picture of it."""

import math
from typing import Any

import bpy
import numpy as np
from stage import Stage, glowing, material, node, shaded

# Bright along its axis and in its first plane, less so a quarter turn on, and dark in the other two.
IES = """IESNA:LM-63-2002
TILT=NONE
1 -1 1 5 5 1 2 0 0 0
1 1 10
0 22.5 45 67.5 90
0 90 180 270 360
30 50 50 20 0
30 25 25 10 0
30 10 0 0 0
30 10 0 0 0
30 50 50 20 0
"""


class Convert(Stage):
    def test_lamps(self) -> None:
        self.square("floor", side=10, material=material("matte", lambda tree: node(tree, "BsdfDiffuse")))
        warm = self.lamp("POINT", (-2, 1, 0.6), energy=4, shadow_soft_size=0.05)
        if bpy.app.version >= (4, 5):
            warm.data.use_temperature, warm.data.temperature, warm.data.exposure = True, 3000, 1
        self.lamp("SPOT", (0, 1, 1), energy=30, spot_size=1.4, spot_blend=0.5).rotation_euler.y = 0.2
        self.lamp("AREA", (2, 1, 0.6), energy=3, shape="ELLIPSE", size=0.8, size_y=0.2).scale.x = 1.5
        self.lamp("AREA", (-2, -1, 1), energy=2, size=0.7, spread=math.radians(80))
        self.lamp("SUN", (0, 0, 0), energy=0.1).rotation_euler.x = 1
        self.lamp("POINT", (0, 0, 1), energy=500).hide_render = True
        text = bpy.data.texts.new("profile")
        text.write(IES)
        profiled = self.lamp("POINT", (1, -1, 0.7), energy=5)
        profiled.rotation_euler = (0.2, 0, 0.5)
        shaded(
            profiled.data,
            lambda tree: node(
                tree,
                "Emission",
                {"Color": node(tree, "Blackbody", {0: 4000}), "Strength": node(tree, "TexIES", ies=text)},
            ),
        )
        self.assert_alike(self.ours(self.save()), self.cycles(), 0.1)

    def test_materials(self) -> None:
        image = bpy.data.images.new("quarters", 64, 64, alpha=True)
        quarters = np.array([[(1, 0, 0, 1), (0, 1, 0, 1)], [(0, 0, 1, 1), (0, 0, 0, 0)]], float)
        image.pixels = quarters.repeat(32, 0).repeat(32, 1).ravel()
        image.filepath_raw = str(self.folder / "quarters.png")
        image.save()

        def mapped(tree: Any) -> Any:
            placing = {0: node(tree, "UVMap"), 1: (0.2, 0.1, 0), 2: (0, 0, 0.5), 3: (1.2, 0.7, 1)}
            return node(tree, "TexImage", {0: node(tree, "Mapping", placing)}, image=image)

        def grouped(tree: Any) -> Any:
            group = bpy.data.node_groups.new("checks", "ShaderNodeTree")
            group.interface.new_socket("shader", in_out="OUTPUT", socket_type="NodeSocketShader")
            checks = node(group, "TexChecker", {"Color1": (0.9, 0.1, 0.1, 1), "Scale": 2})
            node(group, "NodeGroupOutput", {0: node(group, "BsdfDiffuse", {0: checks})})
            return node(tree, "Group", node_tree=group)

        def cut_out(tree: Any) -> Any:
            texture = node(tree, "TexImage", image=image, interpolation="Closest")
            shaders = {1: node(tree, "BsdfTransparent"), 2: node(tree, "BsdfDiffuse", {0: texture})}
            return node(tree, "MixShader", {0: texture.outputs["Alpha"], **shaders})

        shaders = [
            lambda tree: node(tree, "BsdfDiffuse", {0: mapped(tree)}),
            lambda tree: node(tree, "BsdfDiffuse", {0: node(tree, "Invert", {1: mapped(tree)})}),
            lambda tree: node(tree, "Emission", {0: node(tree, "TexGradient"), 1: 3}),
            lambda tree: node(tree, "Emission", {0: node(tree, "Blackbody", {0: 2500})}),
            lambda tree: node(tree, "MixShader", {1: node(tree, "BsdfDiffuse"), 2: node(tree, "BsdfTranslucent")}),
            lambda tree: node(tree, "BsdfGlass", {0: (0.5, 0.9, 0.9, 1), "Roughness": 0, "IOR": 1.01}),
            lambda tree: node(tree, "BsdfPrincipled", {"Base Color": (0.9, 0.6, 0.2, 1), "Metallic": 1}),
            lambda tree: node(tree, "BsdfPrincipled", {"Roughness": node(tree, "TexNoise"), "Alpha": 0.5}),
            grouped,
            cut_out,
        ]
        for at, shader in enumerate(shaders):
            self.square("tile", (at % 6 - 2.5, at // 6 * 2 - 1.5, 0), 0.98, material(f"{at}", shader))
        self.scene.world = shaded(bpy.data.worlds.new("grey"), lambda tree: node(tree, "Background", {1: 0.3}))
        self.lamp("SUN", (0, 0, 0), energy=2).rotation_euler.x = 1
        self.assert_alike(self.ours(self.save()), self.cycles(), 0.08)
        self.assertEqual(self.info(self.blend)["warnings"], [])

    def test_sky(self) -> None:
        def sky(tree: Any) -> Any:
            return node(tree, "Background", {0: node(tree, "TexSky", sun_elevation=0.6, sun_rotation=0.9)})

        self.scene.world = shaded(bpy.data.worlds.new("day"), sky)
        self.square("floor", side=10, material=material("matte", lambda tree: node(tree, "BsdfDiffuse")))
        self.square("roof", (0.5, 0.5, 1))
        self.assert_alike(self.ours(self.save()), self.cycles(), 0.08)

    def test_glass_that_casts_no_shadow_passes_as_much_light_as_in_cycles(self) -> None:
        self.square("floor", side=10, material=material("matte", lambda tree: node(tree, "BsdfDiffuse")))
        bpy.ops.mesh.primitive_cube_add(location=(-3.2, 0, 1))
        pane = bpy.context.object
        pane.scale, pane.visible_shadow = (0.005, 1, 0.6), False
        pane.data.materials.append(material("glass", lambda tree: node(tree, "BsdfGlass", {"Roughness": 0})))
        self.lamp("SUN", (0, 0, 0)).rotation_euler.y = -1.2
        ours, truth = self.ours(self.save()), self.cycles()
        self.assertAlmostEqual(ours[2:6, :6].mean() / truth[2:6, :6].mean(), 1, delta=0.15)
        self.scene.cycles.blur_glossy = 0
        self.assertLess(self.ours(self.save())[2:6, :6].mean(), 0.7 * truth[2:6, :6].mean())

    def test_instances_libraries_and_animation(self) -> None:
        kit = bpy.data.collections.new("kit")
        checks = material("checks", lambda tree: node(tree, "Emission", {0: node(tree, "TexChecker", {"Scale": 2})}))
        part = self.square("part", material=checks)
        kit.objects.link(part)
        bpy.data.libraries.write(str(self.folder / "kit.blend"), {kit})
        bpy.data.batch_remove([part, kit])
        with bpy.data.libraries.load(str(self.folder / "kit.blend"), link=True) as (_, wanted):
            wanted.collections = ["kit"]
        holder = self.add("holder", None, (-2, 1, 0))
        holder.instance_type, holder.instance_collection = "COLLECTION", wanted.collections[0]

        tree = bpy.data.node_groups.new("scatter", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("geometry", in_out=side, socket_type="NodeSocketGeometry")
        copies = {0: node(tree, "NodeGroupInput"), "Instance": node(tree, "NodeGroupInput"), "Scale": (0.5,) * 3}
        node(tree, "NodeGroupOutput", {0: node(tree, "GeometryNodeInstanceOnPoints", copies)})
        modifier = self.square("scatter", (0, 1, 0), material=glowing()).modifiers.new("scatter", "NODES")
        modifier.node_group, modifier.show_viewport = tree, False
        self.square("hidden", side=5, material=glowing()).hide_render = True

        slider = self.square("slider", (-2, -1, 0))
        self.lamp("AREA", (0, 0, 0.5), energy=3).parent = slider
        rig = self.add("rig", bpy.data.armatures.new("rig"), (2, 0, 0))
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        rig.data.edit_bones.new("bone").tail = (0, 1, 0)
        bpy.ops.object.mode_set(mode="OBJECT")
        flag = self.square("flag", (2, 1, 0), material=glowing())
        flag.vertex_groups.new(name="bone").add([1, 3], 1, "REPLACE")
        flag.modifiers.new("rig", "ARMATURE").object = rig
        flag.shape_key_add()
        key = flag.shape_key_add()
        for point in key.data[:2]:
            point.co.y -= 1
        for frame, amount in ((1, 0), (25, 1)):
            slider.location.x, rig.pose.bones[0].location.x, key.value = 2 * amount - 2, -amount / 2, amount
            for owner, path in ((slider, "location"), (rig.pose.bones[0], "location"), (key, "value")):
                owner.keyframe_insert(path, frame=frame)
        self.scene.frame_end = 30
        self.scene.frame_set(13)
        self.assert_alike(self.ours(self.save()), self.cycles(), 0.1)
        self.scene.frame_set(25)
        self.assert_alike(self.ours(self.blend, "--time", 0.5), self.cycles(), 0.1)

    def test_losses_are_one_warning_and_nothing_is_run_or_written(self) -> None:
        self.square('the "wall"\\', material=material("skin", lambda tree: node(tree, "SubsurfaceScattering")))
        self.add("smoke", bpy.data.volumes.new("smoke"))
        self.lamp("POINT", (0, 0, 1)).name = 'a "lamp"\n[sky]'
        script = bpy.data.texts.new("startup.py")
        script.write(f"open({str(self.blend.with_name('ran'))!r}, 'w')")
        script.use_module = True
        [warning] = self.info(self.save())["warnings"]
        for name in ("material `skin`", "object `smoke`", "scripts"):
            self.assertIn(name, warning)
        self.assertEqual(list(self.blend.parent.iterdir()), [self.blend])

    def test_as_a_model_it_brings_its_world_and_follows_its_images(self) -> None:
        image = bpy.data.images.new("paint", 2, 2)
        image.filepath_raw = str(self.folder / "paint.png")
        image.save()
        self.square("wall", side=2, material=material("paint", lambda tree: node(tree, "TexImage", image=image)))
        self.scene.world = shaded(bpy.data.worlds.new("grey"), lambda tree: node(tree, "Background", {0: (1,) * 4}))
        level = self.folder / "level.toml"
        level.write_text(f"version = 1\n[[model]]\npath = '{self.save()}'\n")
        np.testing.assert_allclose(self.ours(level)[[0, 4], [0, 6]], [[683] * 3, [0] * 3], rtol=0.01, atol=0.01)
        image.pixels = [1] * 16
        image.save()
        level.write_text(level.read_text() + "[sky]\ncolor = [5, 5, 5]\n")
        np.testing.assert_allclose(self.ours(level)[[0, 4], [0, 6]], [[5] * 3, [683] * 3], rtol=0.01)

    def test_blenders_own_gltf(self) -> None:
        self.square("floor", side=10, material=material("matte", lambda tree: node(tree, "BsdfPrincipled")))
        self.square("panel", (-2, 0, 0.01), 2, glowing())
        self.lamp("POINT", (1, 0, 1), energy=100)
        bpy.ops.export_scene.gltf(filepath=str(self.folder / "level.glb"), export_cameras=True, export_lights=True)
        level = self.folder / "level.toml"
        level.write_text("version = 1\n[[model]]\npath = 'level.glb'\n")
        self.assert_alike(self.ours(level), self.cycles(), 0.08)
