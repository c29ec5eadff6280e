layout(std140, binding = 0) uniform Uniforms {
    mat4 clip_from_level, level_from_clip, sun_from_level, axes_from_level, world_from_level, steady_clip, last_steady_clip;
    vec4 eye, view_axis, to_sun, sun_lux, sky;
};

vec2 signs(vec2 v) { return 2.0 * step(0.0, v) - 1.0; }

// NORMALS is a `NormalPacking`.
vec3 packedNormal(vec3 normal) {
    normal = normalize(mat3(axes_from_level) * normal);
    if (NORMALS >= 2) {
        normal /= dot(abs(normal), vec3(1.0));
        normal = vec3(normal.z >= 0.0 ? normal.xy : (1.0 - abs(normal.yx)) * signs(normal.xy), 0.0);
    }
    return (NORMALS & 1) != 0 ? 0.5 * normal + 0.5 : normal;
}

vec3 unpackedNormal(vec3 stored) {
    vec3 normal = (NORMALS & 1) != 0 ? 2.0 * stored - 1.0 : stored;
    if (NORMALS >= 2) {
        normal.z = 1.0 - abs(normal.x) - abs(normal.y);
        normal.xy -= signs(normal.xy) * max(-normal.z, 0.0);
    }
    return normalize(normal * mat3(axes_from_level));
}
