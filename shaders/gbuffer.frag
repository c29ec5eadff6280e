#version 460
// Writes each pixel's material. Lighting is left to compute passes.
#include "shared.glsl"
#include "include/brdf.glsl"
#include "include/frame.glsl"
#include "include/maps.glsl"
#include "include/surface.glsl"

layout(push_constant) uniform MaterialBlock { MaterialFactors material; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
#if BAKED
layout(location = 3) in vec3 baked_light[2];
layout(location = 5) in vec3 baked_direction[2];
#endif
layout(location = 0) out uvec4 surfaces;
// Emission and baked light.
layout(location = 1) out uvec2 glow;
#if HAS_FRESNEL
// What a non-metal reflects: the root of its colour head on, and its share at a grazing angle.
layout(location = 2) out vec4 fresnel;
#endif
#if IS_LAYER
uniform sampler2D opaque_depth;
// That of the layer before this one.
uniform sampler2D peeled_depth;
// The share of the light from behind that gets through, and the share of the pixel that is covered.
layout(location = 2 + HAS_FRESNEL) out vec4 veil;
#endif
#if MOVABLE
layout(location = 7) in vec4 vertex_motion;
layout(location = 2 + HAS_FRESNEL + IS_LAYER) out vec4 motion;
#endif

vec3 normalizeOr(vec3 v, vec3 fallback) {
    v /= maxComponent(abs(v));
    return maxComponent(abs(v)) > 0.5 && !any(isnan(v)) ? normalize(v) : fallback;
}

#if NORMAL_MAP
// Tangents come from the derivatives of the texture coordinates, so no mesh needs to bring any.
vec3 mappedNormal(vec3 front) {
    vec2 at = uvOf(NORMAL_MAP_SLOT), uv_x = dFdx(at), uv_y = dFdy(at);
    float winding = sign(uv_x.x * uv_y.y - uv_x.y * uv_y.x);
    vec3 along_u = (dFdx(position) * uv_y.y - dFdy(position) * uv_x.y) * winding;
    vec3 along_v = (dFdy(position) * uv_x.x - dFdx(position) * uv_y.x) * winding;
    vec3 right = normalizeOr(along_u - front * dot(along_u, front), vec3(0.0));
    vec3 up = cross(front, right) * -sign(dot(cross(front, right), along_v));
    vec3 texel = texture(normal_map, at).xyz * 2.0 - 1.0;
    return normalizeOr((right * texel.x + up * texel.y) * material.normal_scale + front * texel.z, front);
}
#endif

void main() {
    bool is_front = gl_FrontFacing;
#if MOVABLE
    is_front = is_front == (vertex_motion.w > 0.0);
    motion = vec4(clamp(vertex_motion.xyz, -1e4, 1e4), 1.0);
#endif
    Surface surface;
    surface.flat_normal = normalizeOr(cross(dFdy(position), dFdx(position)), towardsCamera(position));
    surface.smooth_normal = normalizeOr(normal, surface.flat_normal);
    surface.smooth_normal *= dot(surface.smooth_normal, surface.flat_normal) < 0.0 ? -1.0 : 1.0;
    surface.normal = surface.smooth_normal;
    surface.metallic = material.metallic;
    surface.roughness = material.roughness;
    surface.occlusion = 1.0;
    surface.is_sampled_emitter = material.is_sampled_emitter != 0u;
    vec4 color = material.base_color * vertexColor();
    vec4 dielectric = vec4(material.reflectance, material.specular);
    vec3 emission = is_front || material.glows_behind != 0u ? material.emission : vec3(0.0);
    emission *= material.is_unlit != 0u ? vertexColor().rgb : vec3(1.0);
#if BASE_COLOR_MAP
    color *= texture(base_color_map, uvOf(BASE_COLOR_MAP_SLOT));
#endif
#if METALLIC_ROUGHNESS_MAP
    vec4 texel = texture(metallic_roughness_map, uvOf(METALLIC_ROUGHNESS_MAP_SLOT));
    surface.metallic *= texel.b;
    surface.roughness *= texel.g;
#endif
#if NORMAL_MAP
    float side = is_front ? 1.0 : -1.0;
    surface.normal = mappedNormal(surface.smooth_normal * side) * side;
#endif
#if OCCLUSION_MAP
    surface.occlusion = mix(1.0, texture(occlusion_map, uvOf(OCCLUSION_MAP_SLOT)).r, material.occlusion_strength);
#endif
#if EMISSION_MAP
    emission *= texture(emission_map, uvOf(EMISSION_MAP_SLOT)).rgb;
#endif
#if SPECULAR_MAP
    dielectric.a *= texture(specular_map, uvOf(SPECULAR_MAP_SLOT)).a;
#endif
#if SPECULAR_COLOR_MAP
    vec4 gloss = texture(specular_color_map, uvOf(SPECULAR_COLOR_MAP_SLOT));
    dielectric.rgb *= gloss.rgb;
    surface.roughness = material.has_gloss_in_alpha != 0u ? mix(1.0, surface.roughness, gloss.a) : surface.roughness;
#endif
    dielectric.rgb = min(dielectric.rgb, 1.0) * dielectric.a;
    float transmission = material.transmission;
#if TRANSMISSION_MAP
    transmission *= texture(transmission_map, uvOf(TRANSMISSION_MAP_SLOT)).r;
#endif
#if HAS_FRESNEL
    fresnel = vec4(sqrt(dielectric.rgb), dielectric.a);
#endif
#if PARALLEL
    // The projection's own depth is linear, and too coarse.
    float depth = gl_FragDepth = NEAR_M / max(dot(position, frame.lens.forward), NEAR_M);
#elif IS_LAYER
    // What a device stores by itself need not be exactly what it tells the shader.
    float depth = gl_FragDepth = gl_FragCoord.z;
#else
    float depth = gl_FragCoord.z;
#endif
#if ONE_SIDED && MOVABLE
    if (!is_front) discard;
#endif
#if MASKED
    if (color.a < material.alpha_cutoff) discard;
#endif
#if IS_LAYER
    float coverage = material.blends != 0u ? color.a : 1.0;
    bool is_peeled = PEELS != 0 && depth >= texelFetch(peeled_depth, ivec2(gl_FragCoord.xy), 0).r;
    bool is_hidden = depth < texelFetch(opaque_depth, ivec2(gl_FragCoord.xy), 0).r;
    if (is_peeled || is_hidden || (coverage >= OPAQUE_ALPHA && material.transmission == 0.0)) discard;
    // `transmittance` in the path tracer's `surface.rs` is its twin.
    transmission *= 1.0 - material.is_pbr * surface.metallic;
    float cosine = saturate(abs(dot(surface.normal, towardsCamera(position))));
    float reflected = material.is_pbr * maxComponent(schlick(dielectric, cosine));
    veil = vec4(mix(vec3(1.0), color.rgb * transmission * (1.0 - reflected), coverage), coverage);
    color.rgb *= 1.0 - transmission;
#endif
    surface.base_color = color.rgb;
    surfaces = packSurface(surface);
#if STYLED
    surfaces = withStyle(surfaces, material.style);
#endif

    vec3 baked = vec3(0.0);
#if BAKED
    vec3 direction = is_front ? baked_direction[0] : baked_direction[1];
    vec3 moment = direction - surface.smooth_normal * dot(direction, surface.smooth_normal);
    baked = (is_front ? baked_light[0] : baked_light[1]) * tiltFactor(moment, surface.smooth_normal, surface.normal);
#endif
    glow = uvec2(packRgbe(emission), packRgbe(baked));
}
