// Draws a box from 36 vertices: into the G-buffer, or with no COLORS into the sun's map.
layout(push_constant) uniform Block { vec4 low, high, color; };

#ifdef VERTEX
layout(location = 0) out vec3 position;
layout(location = 1) flat out vec3 normal;

void main() {
    int face = gl_VertexIndex / 6, axis = face / 2, corner = int[](0, 1, 2, 2, 1, 3)[gl_VertexIndex % 6];
    vec3 at;
    at[axis] = float(face % 2);
    at[(axis + 1) % 3] = float(corner % 2);
    at[(axis + 2) % 3] = float(corner / 2);
    position = mix(low.xyz, high.xyz, at);
    normal = vec3(equal(ivec3(axis), ivec3(0, 1, 2))) * (2.0 * at[axis] - 1.0);
    gl_Position = (COLORS > 0 ? clip_from_level : sun_from_level) * vec4(position, 1.0);
}
#else
layout(location = 0) in vec3 position;
layout(location = 1) flat in vec3 normal;
#if COLORS > 0
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec4 stored_normal;
layout(location = 2) out vec2 motion;
#endif

void main() {
#if COLORS > 0
    vec4 now = steady_clip * vec4(position, 1.0), then = last_steady_clip * vec4(position, 1.0);
    albedo = color;
    stored_normal = vec4(packedNormal(normal), 0.0);
    motion = (then.xy / then.w - now.xy / now.w) * vec2(0.5, 0.5 * Y_SIGN);
#endif
}
#endif
