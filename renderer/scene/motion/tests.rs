//! What the passes rely on in a pose, and what a program may do to one.

use std::sync::Arc;

use glam::{DQuat, DVec3, Quat, UVec4, Vec2, Vec3, Vec4};

use super::*;
use crate::scene::{Material, SceneBuilder, Shape};

fn cube() -> Shape {
    Shape::cuboid(-Vec3::ONE, Vec3::ONE)
}

fn pose(scene: &Scene, time_s: f32, controls: &Controls) -> Pose {
    scene.pose(time_s, controls, &View::at_origin())
}

/// A cube at `x` with a movable lamp, above a still cube with a baked one.
fn stage(x: f64) -> (SceneBuilder, ObjectId, LightId) {
    let mut builder = SceneBuilder::new("stage");
    let [first, second] = [0.2, 0.8].map(|grey| builder.material(Material::new(Vec3::splat(grey))));
    let lamp = builder.movable_light("lamp", Light::point(Vec3::new(x as f32, 9.0, 0.0), Vec3::ONE));
    builder.light(Light::point(Vec3::new(x as f32, 5.0, 0.0), Vec3::ONE));
    builder.place(cube(), first, DAffine3::from_translation(DVec3::X * x));
    let shapes = [(cube(), second), (cube(), first)];
    let object = builder.object("box", shapes, DAffine3::from_translation(DVec3::new(x, 3.0, 0.0)));
    (builder, object, lamp)
}

#[test]
fn placements_are_in_world_coordinates_and_poses_in_the_scene_s() {
    let (mut builder, object, lamp) = stage(8000.0);
    builder.blocks_gi(object, false);
    let (scene, mut controls) = (builder.build(), Controls::default());
    assert_eq!((scene.object("box").unwrap(), scene.light("lamp").unwrap()), (object, lamp));
    assert!(scene.objects[0].mesh.materials.is_sorted() && scene.objects[0].blocks_gi == Some(false));
    assert_eq!((scene.mesh.triangles.len(), scene.bounds.max), (12, Vec3::new(1.0, 4.0, 1.0)));

    let placement = DAffine3::from_scale_rotation_translation(
        DVec3::new(-2.0, 1.0, 1.0),
        DQuat::IDENTITY,
        DVec3::new(8000.0001, 7.0, 0.0),
    );
    controls.place(&scene, object, placement).unwrap();
    controls.set_light(&scene, lamp, Light::point(Vec3::new(8002.0, 0.0, 0.0), Vec3::X)).unwrap();
    let posed = pose(&scene, 0.0, &controls);
    assert!(scene.objects[0].bounds(&posed.objects[0]).max.abs_diff_eq(Vec3::new(2.0001, 8.0, 1.0), 1e-6));
    assert_eq!(posed.lights, [scene.lights[0].clone(), Light::point(Vec3::X * 2.0, Vec3::X)]);

    controls.switch_light(&scene, lamp, false).unwrap();
    let frozen = scene.frozen(0.0, &controls, None);
    assert_eq!(
        (frozen.mesh.triangles.len(), frozen.bounds.max.y, frozen.lights[1].intensity),
        (36, 8.0, Vec3::ZERO)
    );
}

#[test]
fn foreign_ids_and_values_that_are_not_finite_are_refused_and_change_nothing() {
    let ((builder, object, lamp), (_, other_object, other_lamp)) = (stage(0.0), stage(0.0));
    let (scene, mut controls) = (builder.build(), Controls::default());
    let bulb = Light::point(Vec3::ZERO, Vec3::ONE);
    for (result, cause) in [
        (controls.place(&scene, other_object, DAffine3::IDENTITY), "another scene"),
        (controls.place(&scene, object, DAffine3::NAN), "cannot place `box`"),
        (controls.swing(&scene, object, 10.0), "it has no hinge"),
        (controls.set_light(&scene, other_lamp, bulb.clone()), "another scene"),
        (controls.switch_light(&scene, other_lamp, false), "another scene"),
        (controls.set_light(&scene, lamp, Light::point(Vec3::NAN, Vec3::ONE)), "cannot stand at"),
        (controls.set_light(&scene, lamp, Light::point(Vec3::ZERO, Vec3::NEG_ONE)), "its intensity"),
        (
            controls.set_light(&scene, lamp, Light::spot(Vec3::ZERO, Vec3::X, Vec3::ONE, 0.0, f32::NAN)),
            "its angles",
        ),
        (
            controls.set_light(
                &scene,
                lamp,
                Light::rectangle(Vec3::ZERO, Vec3::X, Vec2::INFINITY, Vec3::ONE),
            ),
            "its size",
        ),
        (controls.set_light(&scene, lamp, Light::directional(Vec3::X, Vec3::ONE)), "nor a lamp directional"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(pose(&scene, 0.0, &controls), pose(&scene, 0.0, &Controls::default()));
}

#[test]
fn a_program_s_angle_replaces_a_door_s_keys_and_its_lamp_follows() {
    let (mut builder, door, lamp) = stage(0.0);
    let hinge = Hinge { position: DVec3::ZERO, axis: DVec3::Z, open_deg: 90.0 };
    let keys = Track::linear(&[(0.0, [0.0]), (1.0, [45.0])], 0.0);
    let world_from_door = builder.draft.world_from_nodes()[door.node];
    builder.draft.nodes[door.node].hang(hinge, keys, world_from_door);
    builder.draft.lamps[lamp.lamp].carrier = Carrier::Anchor(Anchor::at(door.node));
    let (scene, mut controls) = (builder.build(), Controls::default());
    assert!(controls.swing(&scene, door, f32::NAN).is_err());
    controls.swing(&scene, door, 90.0).unwrap();
    let posed = pose(&scene, 0.5, &controls);
    assert!(scene.objects[0].bounds(&posed.objects[0]).centre().abs_diff_eq(Vec3::X * -3.0, 1e-5));
    assert!(posed.lights[1].position.abs_diff_eq(Vec3::X * -12.0, 1e-5));
}

#[test]
fn between_equal_keys_a_pose_keeps_every_bit() {
    let turned = Quat::from_xyzw(0.1, 0.7, -0.3, 0.6).normalize().to_array();
    for interpolation in [Interpolation::Linear, Interpolation::Cubic] {
        let resting = |value: &[f32]| {
            let slope =
                if interpolation == Interpolation::Cubic { vec![0.0; value.len()] } else { Vec::new() };
            let values = [&slope, value, &slope].concat().repeat(2).into();
            Track { times_s: [0.0, 0.7].into(), values, interpolation, period_s: 0.7 }
        };
        let (rotation, place) = (resting(&turned), resting(&[0.1, 1e3 / 3.0, -7.7]));
        for time_s in (0..100).map(|frame| frame as f32 / 60.0) {
            assert_eq!(
                (rotation.rotation(time_s), place.vector(time_s)),
                (rotation.rotation(0.0), place.vector(0.0))
            );
        }
    }
}

#[test]
fn bounds_hold_a_skinned_and_morphed_object_with_little_to_spare() {
    let mut builder = SceneBuilder::new("worm");
    let (material, shape) = (builder.material(Material::new(Vec3::ONE)), Shape::sphere(Vec3::Y, 1.0));
    let influence = |position: &Vec3| {
        let upper = (2.0 * position.y - 1.5).clamp(0.0, 1.0);
        Influence { joints: UVec4::new(0, 2, 1, 1), weights: Vec4::new(1.0 - upper, upper, 0.0, 0.0) }
    };
    let skin = shape.positions.iter().map(influence).collect();
    let bulge = Morph {
        positions: shape.normals.iter().map(|&normal| normal * 0.2 + Vec3::X).collect(),
        normals: Vec::new(),
    };
    let bend = [0.0, 1.5].map(|angle| (angle, Quat::from_rotation_z(angle).to_array()));
    let tracks = [None, Some(Track::linear(&bend, 0.0)), None];
    let node = builder.draft.add_node(Node { tracks, ..Node::new("spine", Anchor::default()) });
    let unused = Anchor::fixed(DAffine3::from_translation(DVec3::splat(99.0)));
    builder.draft.bodies.push(Body {
        node,
        pieces: vec![Piece {
            skin,
            morphs: [bulge].into(),
            ..Piece::rigid((Arc::new(shape), material, DAffine3::IDENTITY))
        }],
        joints: vec![Anchor::default(), unused, Anchor::at(node)],
        weights: vec![0.0],
        weight_track: Some(Track::linear(&[(0.0, [-1.0]), (1.5, [2.0])], 0.0)),
    });
    let scene = builder.build();
    for time_s in [0.0, 0.3, 0.8, 1.5] {
        let (object, posed) =
            (&scene.objects[0], pose(&scene, time_s, &Controls::default()).objects.remove(0));
        let points = (0..object.mesh.positions.len() as u32).map(|vertex| object.position(vertex, &posed));
        let (exact, quick) = (crate::scene::Bounds::around(points), object.bounds(&posed));
        for corner in [exact.min, exact.max] {
            assert!(
                quick.distance_to(corner) < 1e-5 && scene.bounds.distance_to(corner) < 1e-5,
                "{time_s} s"
            );
        }
        assert!(quick.size().length() < 1.6 * exact.size().length(), "{quick:?} {exact:?}");
    }
}
