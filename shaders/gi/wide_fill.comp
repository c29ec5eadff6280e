#version 460
// Spreads one level's surfels into the dense six-direction volume that the wide tracer filters.
#include "gi/volume.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform LevelBlock { int level; };
layout(rgba16f) uniform writeonly image3D dense;

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    ivec3 texel = texelOf(level, vec3(at) + volume.levels[level].dense_corner);
    uint word = imageLoad(cells, texel).x, first = imageLoad(first_surfels, texel).x;
    for (int link = 0; link < 6; ++link) {
        vec4 face = vec4(0.0);
        if ((word >> link & 1u) != 0u) {
            ivec2 own = surfelOn(uint(link), word, first);
            uvec2 record = imageLoad(radiance, own).xy;
            vec3 leaving = unpackRgbe(record.x);
#if HAS_EMITTERS
            if (isEmitterPlane(record.y)) leaving += emissionOf(imageLoad(surfels, own));
#endif
            face = vec4(min(leaving / volume.dense_unit, 60000.0), float(!isStubPlane(record.y)));
        }
        imageStore(dense, at + ivec3(link, 0, level) * DENSE_SIDE, face);
    }
}
