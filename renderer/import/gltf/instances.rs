//! The copies of a node's mesh that `EXT_mesh_gpu_instancing` places.

use glam::{DAffine3, DQuat, DVec3, Vec3, Vec4};

use super::Result;
use super::accessor::Accessor;
use super::container::Container;
use super::schema::Node;

pub struct Instances<'a> {
    pub count: u32,
    translations: Option<Accessor<'a, 3>>,
    rotations: Option<Accessor<'a, 4>>,
    scales: Option<Accessor<'a, 3>>,
}

impl<'a> Instances<'a> {
    /// A node without the extension has one, where the node is. So has a skinned one, which only joints place.
    pub fn of(container: &'a Container, node: &Node) -> Result<Self> {
        let index =
            |name: &str| node.extensions.instancing.attributes.get(name).filter(|_| node.skin.is_none());
        let translations = index("TRANSLATION").map(|&at| Accessor::new(container, at)).transpose()?;
        let rotations = index("ROTATION").map(|&at| Accessor::new(container, at)).transpose()?;
        let scales = index("SCALE").map(|&at| Accessor::new(container, at)).transpose()?;
        let vectors = [&translations, &scales].into_iter().flatten().map(|all| all.count);
        let counts: Vec<_> = vectors.chain(rotations.as_ref().map(|all| all.count)).collect();
        let count = counts.first().copied().unwrap_or(1);
        if counts.iter().any(|&other| other != count) {
            return Err("its instances' translations, rotations and scales differ in number".into());
        }
        Ok(Self { count, translations, rotations, scales })
    }

    /// `node_from_instance` for each.
    pub fn placements(&self) -> Result<Vec<DAffine3>> {
        let place = |index: u32| {
            let vector =
                |all: &Option<Accessor<3>>| all.as_ref().map(|all| Vec3::from(all.get(index)).as_dvec3());
            let rotation = self.rotations.as_ref().map_or(Vec4::W, |all| all.get(index).into());
            let placement = DAffine3::from_scale_rotation_translation(
                vector(&self.scales).unwrap_or(DVec3::ONE),
                rotation.as_dvec4().try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4),
                vector(&self.translations).unwrap_or_default(),
            );
            match placement.is_finite() && rotation.is_finite() {
                true => Ok(placement),
                false => Err(format!("the transform of its instance {index} is NaN or infinite")),
            }
        };
        (0..self.count).map(place).collect()
    }
}
