#version 460
#include "shared.glsl"

#if MASKED
#include "include/maps.glsl"
layout(push_constant) uniform CasterBlock { Caster caster; };
#endif

// `Material::blocks` is its twin.
void main() {
#if MASKED
    float alpha = caster.holes.alpha * vertexColor().a, passed = caster.holes.passed_share;
#if BASE_COLOR_MAP
    alpha *= texture(base_color_map, uvOf(BASE_COLOR_MAP_SLOT)).a;
#endif
#if TRANSMISSION_MAP
    passed *= texture(transmission_map, uvOf(TRANSMISSION_MAP_SLOT)).r;
#endif
    float coverage = caster.holes.blends != 0u ? alpha : step(caster.holes.alpha_cutoff, alpha);
    if (coverage * (1.0 - passed) < BLOCKING_SHARE) discard;
#endif
}
