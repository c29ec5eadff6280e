//! A moving scene as a still one, and the room that its motion takes.

use std::sync::OnceLock;

use glam::DAffine3;

use super::{Carrier, Controls, Lamp, Motion, Track};
use crate::scene::{Bounds, Scene, View};

/// How many moments of each kind the bounds of an animation are taken at.
const BOUNDS_SAMPLES: usize = 128;
/// And at how many angles those of a door. Between two, a half turn bulges by 0.5% of the leaf.
const DOOR_SAMPLES: usize = 16;

impl Scene {
    /// A copy in which objects and lights stand still as they are at a scene time, as if they had
    /// been modelled there. Only lights on the camera still follow it.
    pub fn frozen_at(&self, time_s: f32) -> Scene {
        self.frozen(time_s, &Controls::default(), None)
    }

    /// Whether it has nothing but [`Scene::mesh`] and [`Scene::lights`].
    pub(crate) fn is_still(&self) -> bool {
        !self.has_movers() && self.light_count() == self.lights.len() && self.running_day().is_none()
    }

    /// With a `camera`, in the scene's coordinates, the lights on it are fixed too.
    pub(crate) fn frozen(&self, time_s: f32, controls: &Controls, camera: Option<&View>) -> Scene {
        let mut pose = self.pose(time_s, controls, camera.unwrap_or(&View::at_origin()));
        let mut scene = self.clone();
        self.objects
            .iter()
            .zip(&pose.objects)
            .for_each(|(object, pose)| object.add_posed(pose, &mut scene.mesh));
        self.dressing.crowds.add_posed(time_s, &mut scene.mesh);
        let mut dressing = self.dressing.frozen_at(time_s);
        dressing.decals.note_still_triangles(self.mesh.triangles.len());

        let mut motion = Motion::default();
        let live_lights = pose.lights.split_off(self.lights.len());
        for (lamp, light) in self.motion.lamps.iter().filter(|lamp| lamp.baked_as.is_none()).zip(live_lights)
        {
            match (lamp.carrier, camera) {
                (Carrier::Camera, None) => {
                    motion.lamps.push(Lamp { carrier: Carrier::Camera, ..Lamp::new(&lamp.name, light) });
                }
                _ => pose.lights.push(light),
            }
        }
        let added = scene.mesh.positions[self.mesh.positions.len()..].iter().copied();
        let bounds = Bounds::around(added.chain([self.bounds.min, self.bounds.max]));
        scene = Scene {
            bounds,
            motion,
            dressing,
            lights: pose.lights,
            bake_file: None,
            surface_hash: OnceLock::new(),
            ..scene
        };
        (scene.node_names, scene.objects) = Default::default();
        scene.stop_day(time_s);
        scene
    }

    /// The box that each object stays in while its animations play and its doors open.
    pub(crate) fn bounds_of_objects(&self) -> Vec<Bounds> {
        let at_times = self.sample_times().into_iter().map(|time_s| (time_s, Controls::default()));
        let at_angles = (0..=DOOR_SAMPLES).map(|step| {
            let doors = self.motion.nodes.iter().enumerate().filter_map(|(index, node)| {
                Some((index, node.swing.as_ref()?.hinge.open_deg * step as f32 / DOOR_SAMPLES as f32))
            });
            let mut controls = Controls::default();
            controls.angles_deg.extend(doors);
            (0.0, controls)
        });
        let scene_from_world = DAffine3::from_translation(-self.origin);
        let mut swept = vec![Bounds::EMPTY; self.objects.len()];
        for (time_s, controls) in at_times.chain(at_angles) {
            let nodes = self.motion.world_from_nodes(time_s, &controls);
            for (object, bounds) in self.objects.iter().zip(&mut swept) {
                *bounds = bounds.union(&object.bounds(&object.pose(time_s, scene_from_world, &nodes)));
            }
        }
        swept
    }

    /// Even steps through the tracks, and the keys, where the extremes usually are.
    fn sample_times(&self) -> Vec<f32> {
        let weights = self.objects.iter().filter_map(|object| object.weights.track.as_ref());
        let tracks: Vec<&Track> =
            self.motion.nodes.iter().flat_map(|node| node.all_tracks()).chain(weights).collect();
        let steps = tracks.iter().flat_map(|track| {
            (0..BOUNDS_SAMPLES).map(|step| track.duration_s() * (step as f32 / BOUNDS_SAMPLES as f32))
        });
        let keys = tracks.iter().flat_map(|track| {
            // At its last key a loop is already back at its first.
            let keys = thinned(&track.times_s).chain(track.times_s.last().copied());
            keys.map(|key_s| if key_s == track.period_s { key_s.next_down().max(0.0) } else { key_s })
        });
        let mut chosen = vec![0.0];
        for mut times in [steps.collect::<Vec<_>>(), keys.collect()] {
            times.sort_by(f32::total_cmp);
            times.dedup();
            chosen.extend(thinned(&times).chain(times.last().copied()));
        }
        chosen
    }
}

fn thinned(times: &[f32]) -> impl Iterator<Item = f32> {
    times.iter().copied().step_by(times.len().div_ceil(BOUNDS_SAMPLES).max(1))
}
