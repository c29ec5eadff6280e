#version 460
#include "shared.glsl"

layout(push_constant) uniform CasterBlock { Caster caster; };
layout(location = 0) in vec3 positions;
#if MASKED
layout(location = 1) in vec2 uvs;
layout(location = 0) out vec2 uv;
#endif

void main() {
    gl_Position = caster.clip_from_relative * vec4(positions - caster.origin, 1.0);
#if MASKED
    uv = uvs;
#endif
}
