#version 460
#include "shared.glsl"

layout(push_constant) uniform CasterBlock { Caster caster; };
layout(location = 0) in vec3 positions;
#if MASKED
#include "include/map_attributes.glsl"
#endif

void main() {
    gl_Position = caster.clip_from_relative * vec4(positions - caster.origin, 1.0);
#if MASKED
    passMapAttributes();
#endif
}
