// Clearcoat, sheen and anisotropy. `brdf.rs` in the path tracer is its twin.
#include "include/brdf.glsl"
#include "include/packing.glsl"

struct Lobes {
    // Of the specular lobe below the clearcoat.
    float roughness;
    float clearcoat, clearcoat_roughness;
    vec3 sheen;
    float sheen_roughness;
    // Along the highlight. Its length is the anisotropy.
    vec3 grain;
};

Lobes plainLobes(float roughness) { return Lobes(roughness, 0.0, 0.0, vec3(0.0), 0.0, vec3(0.0)); }

uvec4 packLobes(Lobes lobes) {
    return uvec4(packUnorm4x8(vec4(lobes.roughness, lobes.clearcoat, lobes.clearcoat_roughness, 0.0)),
                 packUnorm4x8(vec4(sqrt(lobes.sheen), lobes.sheen_roughness)), packSigned(lobes.grain, 10), 0u);
}

Lobes unpackLobes(uvec4 bits) {
    vec4 coat = unpackUnorm4x8(bits.x), sheen = unpackUnorm4x8(bits.y);
    return Lobes(coat.x, coat.y, coat.z, sheen.rgb * sheen.rgb, sheen.a, unpackSigned(bits.z, 10));
}

// Along the grain, and across it.
vec2 alphasOf(Lobes lobes) { return mix(vec2(alphaOf(lobes.roughness)), vec2(1.0), vec2(min(dot(lobes.grain, lobes.grain), 1.0), 0.0)); }

// That of the round lobe which is most like the stretched one.
float roundRoughness(Lobes lobes) { return lobes.grain == vec3(0.0) ? lobes.roughness : sqrt(length(alphasOf(lobes)) * sqrt(0.5)); }

// A pixel has one glossy cone, for its smoothest lobe.
float tracedRoughness(Lobes lobes, float roughness) {
    return lobes.clearcoat > 0.0 ? min(roundRoughness(lobes), lobes.clearcoat_roughness) : lobes.grain == vec3(0.0) ? roughness : roundRoughness(lobes);
}

vec3 anisotropicGgx(vec4 fresnel, Lobes lobes, vec3 normal, vec3 to_viewer, vec3 to_light) {
    vec3 along = lobes.grain == vec3(0.0) ? axesAround(normal)[0] : normalize(lobes.grain - normal * dot(lobes.grain, normal));
    mat3 axes = mat3(along, cross(normal, along), normal);
    vec3 view = to_viewer * axes, light = to_light * axes, halfway = normalize(view + light), stretch = vec3(alphasOf(lobes), 1.0);
    float distribution = 1.0 / (PI * stretch.x * stretch.y * square(dot(halfway / stretch, halfway / stretch)));
    float visibility = 0.5 / (max(light.z, 0.0) * length(view * stretch) + max(view.z, MIN_VIEW_COSINE) * length(light * stretch));
    return schlick(fresnel, saturate(dot(halfway, light))) * (distribution * visibility);
}
