// Poses a vertex of a crowd's member from its animation texture. Each instance is one member.
#include "shared.glsl"
#include "include/packing.glsl"

layout(std140) uniform LookBlock { CrowdLook look; };
layout(std430) readonly buffer MemberBlock { CrowdMember members[]; };
layout(std430) readonly buffer MemberListBlock { uint member_list[]; };
// A position and a packed normal for each vertex of each frame.
uniform usampler2D animation;

struct ClipVertex {
    vec3 position;
    vec3 normal;
};

uvec4 animationTexel(uint step) {
    uint index = step * look.vertex_count + uint(gl_VertexIndex);
    return texelFetch(animation, ivec2(index % ANIMATION_WIDTH, index / ANIMATION_WIDTH), 0);
}

// `Clip::vertex_at` is its twin.
ClipVertex vertexAt(float frame) {
    uint first = min(uint(frame), look.last_step);
    uvec4 from = animationTexel(first), to = animationTexel(first + 1u);
    float share = frame - float(first);
    return ClipVertex(mix(uintBitsToFloat(from.xyz), uintBitsToFloat(to.xyz), share),
                      mix(unpackSigned(from.w, 10), unpackSigned(to.w, 10), share));
}

// From a clip's axes to its crowd's.
vec3 turned(vec3 v, vec2 facing) {
    return vec3(v.x * facing.y + v.z * facing.x, v.y * length(facing), v.z * facing.y - v.x * facing.x);
}

// From a crowd's coordinates to the scene's, relative to `origin`.
vec3 placed(vec3 position, vec3 origin) {
    return mat3(look.scene_from_crowd) * position + (look.scene_from_crowd[3].xyz - origin);
}
