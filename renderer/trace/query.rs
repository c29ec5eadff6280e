//! A scene's surfaces, still and movable, for rays and overlap queries.

use std::cell::OnceCell;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::rays::Rays;
use crate::scene::{Bounds, Mesh, ObjectPose, Scene, intersect};

/// Where a ray meets a surface.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RayHit {
    /// The name of its node in the model, which may be empty.
    pub object: String,
    /// Its name, which may be empty too.
    pub material: String,
    /// The door that it is part of.
    pub door: Option<String>,
    /// Whether it is part of a movable object.
    pub is_movable: bool,
    /// In world coordinates.
    pub position: DVec3,
    /// Of unit length, on the side that is seen.
    pub normal: Vec3,
    /// From where the ray starts.
    pub distance_m: f32,
    /// Linear, with the texture.
    pub base_color: Vec3,
}

struct Posed {
    pose: ObjectPose,
    bounds: Bounds,
    /// Made when something first comes near.
    positions: OnceCell<Vec<Vec3>>,
}

/// The triangles of a scene, to pick and to collide with. Crowds are left out.
///
/// Movable objects are as at time 0 until [`Renderer::pose_query`](crate::Renderer::pose_query).
pub struct SceneQuery {
    scene: Arc<Scene>,
    still: Arc<Rays<Arc<Scene>>>,
    objects: Vec<Posed>,
}

impl SceneQuery {
    /// Shares the index of `earlier` if the still surfaces are the same, and otherwise takes a while.
    pub fn new(scene: Arc<Scene>, earlier: Option<&Self>) -> Self {
        // Hashed in any case, so that the thread that draws finds it done.
        let hash = scene.surface_hash();
        let still = match earlier.filter(|earlier| earlier.scene.surface_hash() == hash) {
            Some(earlier) => earlier.still.clone(),
            None => Arc::new(Rays::new(scene.clone())),
        };
        let mut query = Self { scene, still, objects: Vec::new() };
        query.pose(query.scene.first_poses());
        query
    }

    /// The scene that they are of.
    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    pub(crate) fn pose(&mut self, poses: Vec<ObjectPose>) {
        let mut earlier = std::mem::take(&mut self.objects).into_iter();
        for (object, pose) in self.scene.objects.iter().zip(poses) {
            let resting = earlier.next().filter(|posed| posed.pose == pose);
            let moved = || Posed { bounds: object.bounds(&pose), pose, positions: OnceCell::new() };
            self.objects.push(resting.unwrap_or_else(moved));
        }
    }

    /// The triangles that may touch a box around a point in the world, relative to that point.
    pub fn triangles_around(&self, centre: DVec3, half_size: Vec3) -> Vec<[Vec3; 3]> {
        let centre = centre - self.scene.origin;
        let bounds = Bounds { min: centre.as_vec3() - half_size, max: centre.as_vec3() + half_size };
        let mut found = Vec::new();
        let mut add = |corners: [Vec3; 3]| {
            if Bounds::around(corners).overlaps(&bounds) {
                found.push(corners.map(|corner| (corner.as_dvec3() - centre).as_vec3()));
            }
        };
        self.still.triangles_near(&bounds, |triangle| add(self.scene.mesh.corners(triangle)));
        for object in (0..self.objects.len()).filter(|&object| self.objects[object].bounds.overlaps(&bounds))
        {
            self.triangles_of(object).for_each(&mut add);
        }
        found
    }

    /// The first surface that a camera would see along a ray in world coordinates.
    pub fn cast(&self, origin: DVec3, direction: Vec3) -> Option<RayHit> {
        let scene = &*self.scene;
        let (origin, direction) = ((origin - scene.origin).as_vec3(), direction.try_normalize()?);
        let still = self.still.nearest_seen(origin, direction);
        let mut nearest = still
            .map(|hit| (hit.distance, hit.weights, None, hit.triangle, scene.mesh.corners(hit.triangle)));
        for (object, Posed { bounds, .. }) in self.objects.iter().enumerate() {
            let off_the_ray = (bounds.centre() - origin).reject_from_normalized(direction);
            if off_the_ray.length() > bounds.size().length() / 2.0 {
                continue;
            }
            for (triangle, corners) in self.triangles_of(object).enumerate() {
                if let Some((distance, weights)) = intersect(origin, direction, corners)
                    && nearest.is_none_or(|(least, ..)| distance < least)
                    && self.shows(object, triangle, corners, direction)
                {
                    nearest = Some((distance, weights, Some(&scene.objects[object]), triangle, corners));
                }
            }
        }
        let (distance_m, weights, object, triangle, [a, b, c]) = nearest?;
        let mesh: &Mesh = object.map_or(&scene.mesh, |object| &object.mesh);
        let material = mesh.material(triangle) as usize;
        let normal = (b - a).cross(c - a).normalize_or(-direction);
        Some(RayHit {
            object: object.map_or_else(|| scene.node_name_of(triangle), |object| &object.name).into(),
            material: scene.materials[material].name.clone(),
            door: object.and_then(|object| scene.door_of(object)).map(Into::into),
            is_movable: object.is_some(),
            position: (origin + direction * distance_m).as_dvec3() + scene.origin,
            normal: normal * -normal.dot(direction).signum(),
            distance_m,
            base_color: scene.materials[material]
                .base_color_at(&scene.textures, &mesh.lookup(triangle, weights))
                .truncate(),
        })
    }

    /// Whether a camera that looks along `direction` sees a triangle of an object, which now has these corners.
    fn shows(&self, index: usize, triangle: usize, [a, b, c]: [Vec3; 3], direction: Vec3) -> bool {
        let object = &self.scene.objects[index];
        let is_mirrored = object.is_mirrored(object.mesh.triangles[triangle][0], &self.objects[index].pose);
        let is_front = ((b - a).cross(c - a).dot(direction) < 0.0) != is_mirrored;
        is_front || !self.scene.materials[object.mesh.material(triangle) as usize].is_one_sided
    }

    fn triangles_of(&self, index: usize) -> impl Iterator<Item = [Vec3; 3]> {
        let (object, Posed { pose, positions, .. }) = (&self.scene.objects[index], &self.objects[index]);
        let vertices = 0..object.mesh.positions.len() as u32;
        let positions = positions.get_or_init(|| vertices.map(|at| object.position(at, pose)).collect());
        object.mesh.triangles.iter().map(|triangle| triangle.map(|vertex| positions[vertex as usize]))
    }
}
