#version 460
// Keeps the depth of what is solid, or with TINTS gives the share of light that the rest takes.
#include "shared.glsl"

#if MASKED
#include "include/maps.glsl"
#include "lights/tint_depth.glsl"
layout(push_constant) uniform CasterBlock { Caster caster; };
layout(location = 0) in vec3 from_light;
#endif
#if TINTS
layout(location = 0) out vec4 absorbed;
#endif

// `Material::transmittance_at` is its twin.
void main() {
#if MASKED
    Veil veil = caster.veil;
    vec4 color = veil.base_color * vertexColor();
    vec3 tint = veil.transmission;
#if BASE_COLOR_MAP
    color *= baseColorTexel(veil.blends == 0u);
#endif
#if TRANSMISSION_MAP
    tint *= texture(transmission_map, uvOf(TRANSMISSION_MAP_SLOT)).r;
#endif
#if METALLIC_ROUGHNESS_MAP
    veil.metallic *= texture(metallic_roughness_map, uvOf(METALLIC_ROUGHNESS_MAP_SLOT)).b;
#endif
    tint *= color.rgb * (1.0 - veil.metallic);
    float coverage = veil.blends != 0u ? color.a : step(veil.alpha_cutoff, color.a);
    bool is_solid = coverage >= OPAQUE_ALPHA && maxComponent(tint) == 0.0;
#if TINTS
    vec3 way = caster.is_parallel != 0u ? transpose(caster.clip_from_relative)[2].xyz : from_light;
    vec3 across = cross(dFdx(from_light), dFdy(from_light));
    float grazing = 1.0 - saturate(abs(dot(across, normalize(way))) / max(length(across), 1e-30));
    tint *= 1.0 - mix(veil.fresnel.x, veil.fresnel.y, square(square(grazing)) * grazing);
    absorbed = vec4((1.0 - tint) * coverage, tintDepth(gl_FragCoord.z, caster.is_parallel != 0u));
    if (is_solid || color.a < veil.alpha_cutoff) discard;
#else
    if (!is_solid) discard;
#endif
#endif
}
