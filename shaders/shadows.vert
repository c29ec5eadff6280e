#version 460
#include "shared.glsl"

layout(push_constant) uniform CasterBlock { Caster caster; };
#if CROWD
#include "crowds/member.glsl"
#else
#include "include/instances.glsl"
layout(location = 0) in vec3 positions;
#endif
#if MASKED
#include "include/map_attributes.glsl"
layout(location = 0) out vec3 from_light;
#endif

void main() {
#if CROWD
    CrowdMember member = members[member_list[gl_InstanceIndex]];
    vec3 relative = placed(member.position + turned(vertexAt(member.frame).position, member.facing), caster.origin);
#else
    vec3 relative = placedFrom(caster.origin, positions);
#endif
    gl_Position = caster.clip_from_relative * vec4(relative, 1.0);
#if MASKED
    passMapAttributes();
    from_light = relative;
#endif
}
