// Fills the outputs of `gbuffer.vert` for a vertex of a crowd's member.
#include "crowds/member.glsl"
#include "include/frame.glsl"

#if BAKED
// For each member, RGBE irradiance / π towards +X, -X, +Y, -Y, +Z and -Z, low and then high.
layout(std430) readonly buffer MemberLightBlock { uint member_light[]; };

vec3 lightOn(uint member, vec3 normal, float height) {
    vec3 light = vec3(0.0);
    for (uint axis = 0u; axis < 3u; ++axis) {
        uint side = 12u * member + 2u * axis + uint(normal[axis] < 0.0);
        light += mix(unpackRgbe(member_light[side]), unpackRgbe(member_light[side + 6u]), height) * square(normal[axis]);
    }
    return light;
}
#endif

void readVertex() {
    uint index = member_list[gl_InstanceIndex];
    CrowdMember member = members[index];
    ClipVertex now = vertexAt(member.frame);
    vec3 offset = turned(now.position, member.facing);
    position = placed(member.position + offset, frame.camera);
    normal = mat3(look.for_normals) * turned(now.normal, normalize(member.facing));
    normal = maxComponent(abs(normal)) > 1e-30 ? normalize(normal / maxComponent(abs(normal))) : vec3(0.0, 1.0, 0.0);

    vec3 earlier = turned(vertexAt(member.earlier_frame).position, member.earlier_facing);
    bool rests = member.earlier_frame == member.frame && member.earlier_facing == member.facing;
    vec3 motion_vector = member.earlier_position - member.position + (rests ? vec3(0.0) : earlier - offset);
    vertex_motion = vec4(mat3(look.scene_from_crowd) * motion_vector, MIRRORED != 0 ? -1.0 : 1.0);
#if BAKED
    float height = saturate(((now.position.y - look.bottom) * look.per_height - PROBE_HEIGHT_SHARE) / (1.0 - 2.0 * PROBE_HEIGHT_SHARE));
    for (int side = 0; side < 2; ++side) {
        baked_direction[side] = side == 0 ? normal : -normal;
        baked_light[side] = lightOn(index, baked_direction[side], height);
    }
#endif
}
