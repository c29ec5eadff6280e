// The split-sum table of the specular lobe.
#include "shared.glsl"

uniform sampler2D brdf_table;

// Its first and last texels hold the ends of both ranges.
vec3 albedosAt(float cosine, float roughness) {
    return textureLod(brdf_table, (vec2(cosine, roughness) * (BRDF_TABLE_SIDE - 1.0) + 0.5) / BRDF_TABLE_SIDE, 0.0).xyz;
}
