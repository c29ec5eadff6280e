#version 460
#include "shared.glsl"

#if MASKED
layout(push_constant) uniform CasterBlock { Caster caster; };
uniform sampler2D base_color_map;
layout(location = 0) in vec2 uv;
#endif

void main() {
#if MASKED
    if (texture(base_color_map, uv).a < caster.alpha_cutoff) discard;
#endif
}
