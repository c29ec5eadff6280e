// Places the vertices of the still mesh. Its own have the identity for an instance.
#if INSTANCED
layout(std430) readonly buffer InstanceBlock { mat3x4 instances[]; };

vec3 placedFrom(vec3 origin, vec3 position) {
    mat3x4 rows = instances[gl_InstanceIndex];
    return position * mat3(rows) + (vec3(rows[0].w, rows[1].w, rows[2].w) - origin);
}

// By the cofactors. No instance mirrors.
vec3 placedNormal(vec3 normal) {
    mat3 rows = mat3(instances[gl_InstanceIndex]);
    return normalize(normal * mat3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1])) / dot(rows[0], rows[0]));
}
#else
vec3 placedFrom(vec3 origin, vec3 position) { return position - origin; }
vec3 placedNormal(vec3 normal) { return normal; }
#endif
