#version 460
// Writes each pixel's material. Lighting is left to compute passes.
#include "shared.glsl"
#include "include/brdf.glsl"
#include "include/frame.glsl"
#include "include/lobes.glsl"
#include "include/maps.glsl"
#include "include/surface.glsl"

layout(push_constant) uniform MaterialBlock { MaterialFactors material; };
layout(std140) uniform RareBlock { RareFactors rare; };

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
#if HAS_LOBES
layout(location = 2 + HAS_FRESNEL + IS_LAYER) out uvec4 lobes;
#endif
#if HAS_BEND
// In pixels: how far aside what shows through it lies, and how widely that is blurred.
layout(location = 2 + HAS_FRESNEL + IS_LAYER + HAS_LOBES) out vec4 bend;
#endif
#if MOVABLE
layout(location = 7) in vec4 vertex_motion;
layout(location = 2 + HAS_FRESNEL + IS_LAYER + HAS_LOBES + HAS_BEND) out vec4 motion;
#endif

// The other side of cloth is a layer of its own, this much nearer than the side that is seen.
const float BACK_SIDE_DEPTH = 1.0 + 1e-5;

vec3 normalizeOr(vec3 v, vec3 fallback) {
    v /= maxComponent(abs(v));
    return maxComponent(abs(v)) > 0.5 && !any(isnan(v)) ? normalize(v) : fallback;
}

// Tangents come from the derivatives of the texture coordinates, so no mesh needs to bring any.
mat3 tangentFrame(vec3 front, vec2 at) {
    vec2 uv_x = dFdx(at), uv_y = dFdy(at);
    float winding = sign(uv_x.x * uv_y.y - uv_x.y * uv_y.x);
    vec3 along_u = (dFdx(position) * uv_y.y - dFdy(position) * uv_x.y) * winding;
    vec3 along_v = (dFdy(position) * uv_x.x - dFdx(position) * uv_y.x) * winding;
    vec3 right = normalizeOr(along_u - front * dot(along_u, front), vec3(0.0));
    return mat3(right, cross(front, right) * -sign(dot(cross(front, right), along_v)), front);
}

#if IS_RARE
#include "include/rare_factors.glsl"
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
    color *= baseColorTexel(MASKED != 0 && material.blends == 0u);
#endif
#if METALLIC_ROUGHNESS_MAP
    vec4 texel = texture(metallic_roughness_map, uvOf(METALLIC_ROUGHNESS_MAP_SLOT));
    surface.metallic *= texel.b;
    surface.roughness *= texel.g;
#endif
    float side = is_front ? 1.0 : -1.0;
#if NORMAL_MAP
    vec3 tilt = texture(normal_map, uvOf(NORMAL_MAP_SLOT)).xyz * 2.0 - 1.0;
    tilt = vec3(tilt.xy * material.normal_scale, NORMALS_LACK_Z != 0 ? sqrt(saturate(1.0 - dot(tilt.xy, tilt.xy))) : tilt.z);
    surface.normal = normalizeOr(tangentFrame(surface.smooth_normal * side, uvOf(NORMAL_MAP_SLOT)) * tilt, surface.smooth_normal * side) * side;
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
    float cosine = saturate(abs(dot(surface.normal, towardsCamera(position))));
    float reflected = material.is_pbr * maxComponent(schlick(dielectric, cosine));
    Lobes more = plainLobes(surface.roughness);
    vec4 scattered = vec4(0.0);
    vec3 tint = color.rgb;
#if IS_RARE
    more = lobesHere(surface.roughness, tangentFrame(surface.smooth_normal * side, uvOf(int(rare.tangent_slot))));
    scattered = diffuseTransmissionHere();
    tint *= rare.attenuation;
    dielectric.rgb = underFilmHere(dielectric, cosine);
    color.rgb = mix(color.rgb * (1.0 - scattered.a), underFilmHere(vec4(color.rgb, 1.0), cosine), material.is_pbr * surface.metallic);
#endif
#if HAS_LOBES
    lobes = packLobes(more);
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
#if PEELS
    float last_depth = texelFetch(peeled_depth, ivec2(gl_FragCoord.xy), 0).r;
#else
    const float last_depth = FAR;
#endif
    float end_depth = texelFetch(opaque_depth, ivec2(gl_FragCoord.xy), 0).r;
    bool is_back_side = scattered.a > 0.0 && depth * BACK_SIDE_DEPTH < last_depth;
    gl_FragDepth = depth = is_back_side ? depth * BACK_SIDE_DEPTH : depth;
    if (depth >= last_depth || depth < end_depth || (!is_back_side && coverage >= OPAQUE_ALPHA && material.transmission == 0.0)) discard;
    // `Material::transmittance_at` is its twin.
    float non_metal = 1.0 - material.is_pbr * surface.metallic;
    veil = vec4(mix(vec3(1.0), tint * (transmission * non_metal * (1.0 - reflected)), is_back_side ? 0.0 : coverage), coverage);
#if HAS_BEND && IS_RARE
    bend = bendHere(surface, min(metresFromDepth(end_depth), 1e4)) * float(!is_back_side && (is_front || rare.thickness_m == 0.0));
#elif HAS_BEND
    bend = vec4(0.0);
#endif
    color.rgb *= 1.0 - transmission * non_metal;
    if (is_back_side) {
        color.rgb = scattered.rgb * (scattered.a * (1.0 - transmission) * non_metal * (1.0 - material.is_pbr * maxComponent(dielectric.rgb)));
        surface = Surface(color.rgb, 0.0, -surface.smooth_normal, 1.0, -surface.smooth_normal, 1.0, -surface.flat_normal, false);
        emission = vec3(0.0);
        is_front = !is_front;
    }
#endif
    surface.roughness = tracedRoughness(more, surface.roughness);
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
