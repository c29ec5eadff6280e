//! ufbx's vectors and matrices as glam's.

use glam::{DAffine3, DQuat, DVec3, DVec4, Vec2, Vec3};

pub fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

pub fn uv(ufbx::Vec2 { x, y }: ufbx::Vec2) -> Vec2 {
    Vec2::new(x as f32, y as f32)
}

pub fn rgb(ufbx::Vec4 { x, y, z, .. }: ufbx::Vec4) -> Vec3 {
    DVec3::new(x, y, z).as_vec3()
}

pub fn rotation(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> DQuat {
    DQuat::from_vec4(DVec4::new(x, y, z, w))
}

pub fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}
