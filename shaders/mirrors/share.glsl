#include "shared.glsl"

// How much of a reflection comes from a ray, and not from a glossy cone.
float mirrorShare(float roughness) { return 1.0 - smoothstep(SHARP_ROUGHNESS, MAX_MIRROR_ROUGHNESS, roughness); }
