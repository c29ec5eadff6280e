#version 460
#include "include/frame.glsl"
#include "include/map_attributes.glsl"
#include "include/packing.glsl"

// Each layer of see-through surfaces must find the depths of the one before again, bit for bit.
invariant gl_Position;
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
#if BAKED
layout(location = 3) out vec3 baked_light[2];
layout(location = 5) out vec3 baked_direction[2];
#endif
#if MOVABLE
layout(location = 7) out vec4 vertex_motion;
#endif

#if CROWD
#include "crowds/surface.glsl"
#else
#include "include/instances.glsl"
layout(location = 0) in vec3 positions;
layout(location = 1) in vec3 normals;
#if BAKED
layout(location = 3) in uvec4 vertex_light;
#endif
#if MOVABLE
layout(location = 4) in vec4 motions;
#endif

void readVertex() {
    position = placedFrom(frame.camera, positions);
    normal = placedNormal(normals);
#if MOVABLE
    vertex_motion = motions;
#endif
#if BAKED
    for (int side = 0; side < 2; ++side) {
        baked_light[side] = unpackRgbe(vertex_light[side]);
        baked_direction[side] = 4.0 * unpackSigned(vertex_light[2 + side], 8);
    }
#endif
}
#endif

void main() {
    readVertex();
    passMapAttributes();
    gl_Position = frame.clip_from_relative * vec4(position, 1.0);
}
