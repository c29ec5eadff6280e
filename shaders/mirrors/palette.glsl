// The surface that a ray has met. See `palette.rs`.
#include "include/packing.glsl"
#include "mirrors/tree.glsl"

layout(std430) readonly buffer MaterialBlock { MirroredMaterial mirrored_materials[]; };
layout(std430) readonly buffer SheetBlock { vec4 sheets[]; };
uniform sampler2D mirrored_atlas;

struct MetSurface {
    // Both face the ray.
    vec3 flat_normal, normal;
    vec3 base_color, emission;
    float metallic, roughness, reflectance;
    // The share of what lies behind that shows, and of the surface's own reflection.
    vec3 passed;
    float coverage;
};

#if HAS_MAPS
// `uvs` has the coordinates of the three corners, and `share` is the part of their triangle's area that a pixel covers.
vec4 mapTexel(MirroredMap map, mat3x2 uvs, vec3 weights, float share) {
    mat2 along = mat2(map.along_u, map.along_v);
    vec2 uv = along * (uvs * weights) + map.offset, size = sheets[map.first_sheet].zw;
    float texels = abs(determinant(along * mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]))) * size.x * size.y * share;
    vec4 sheet = sheets[map.first_sheet + min(uint(0.5 * log2(clamp(texels, 1.0, 1e9)) + 0.5), max(map.mips, 1u) - 1u)];
    uv = mix(mix(uv, fract(uv), equal(map.wrap, vec2(1.0))), 1.0 - abs(2.0 * fract(0.5 * uv) - 1.0), equal(map.wrap, vec2(2.0))) * sheet.zw;
    uv = clamp(map.is_blocky != 0u ? floor(uv) + 0.5 : uv, vec2(0.5), sheet.zw - 0.5);
    return map.mips == 0u ? vec4(1.0) : textureLod(mirrored_atlas, (sheet.xy + uv) / vec2(textureSize(mirrored_atlas, 0)), 0.0);
}
#endif

vec4 vertexColor(uint bits) {
    vec4 color = unpackUnorm4x8(bits);
    return vec4(color.rgb * color.rgb, color.a);
}

// `width_m` is that of a pixel's beam at the hit.
MetSurface surfaceAt(Hit hit, vec3 direction, float width_m) {
    uvec4 triangle = tree_triangles[hit.triangle];
    TreeVertex a = tree_vertices[triangle.x], b = tree_vertices[triangle.y], c = tree_vertices[triangle.z];
    vec3 weights = vec3(1.0 - hit.weights.x - hit.weights.y, hit.weights);
    // A normal turns by the transpose of the inverse, which these rows are the columns of.
    mat3 turn = mat3(prototypeFromScene(hit.instance));
    vec3 area_normal = turn * cross(b.position - a.position, c.position - a.position) / determinant(turn);
    vec3 normal = turn * (mat3(unpackSigned(a.normal, 10), unpackSigned(b.normal, 10), unpackSigned(c.normal, 10)) * weights);
    bool is_front = dot(area_normal, direction) < 0.0;
    MetSurface surface;
    surface.flat_normal = normalize(area_normal / maxComponent(abs(area_normal))) * (is_front ? 1.0 : -1.0);
    surface.normal = dot(normal, normal) > 1e-20 ? normalize(normal) * (dot(normal, surface.flat_normal) < 0.0 ? -1.0 : 1.0) : surface.flat_normal;

#define MATERIAL mirrored_materials[triangle.w]
    vec4 color = MATERIAL.base_color * (mat3x4(vertexColor(a.color), vertexColor(b.color), vertexColor(c.color)) * weights);
    surface.emission = is_front || MATERIAL.glows_behind != 0u ? MATERIAL.emission : vec3(0.0);
#if HAS_MAPS
    float share = square(width_m) / max(abs(dot(area_normal, direction)), 1e-20);
    for (int slot = 0; slot < (maxComponent(surface.emission) > 0.0 ? 2 : 1); ++slot) {
        MirroredMap map = MATERIAL.maps[slot];
        mat3x2 uvs = map.is_second != 0u ? mat3x2(unpackHalf2x16(a.second_uv), unpackHalf2x16(b.second_uv), unpackHalf2x16(c.second_uv)) : mat3x2(a.uv, b.uv, c.uv);
        // A mip would blur a mask's wires to below its cutoff.
        vec4 texel = mapTexel(map, uvs, weights, MATERIAL.alpha_cutoff > 0.0 ? 0.0 : share);
        color *= slot == 0 ? texel : vec4(1.0);
        surface.emission *= slot == 0 ? vec3(1.0) : texel.rgb;
    }
#endif
    surface.metallic = MATERIAL.metallic;
    surface.reflectance = MATERIAL.reflectance;
    surface.roughness = MATERIAL.roughness;
    surface.coverage = MATERIAL.alpha_cutoff < 0.0 ? color.a : step(MATERIAL.alpha_cutoff, color.a);
    surface.passed = mix(vec3(1.0), color.rgb * MATERIAL.tint * ((1.0 - surface.metallic) * (1.0 - surface.reflectance)), surface.coverage);
    surface.base_color = color.rgb * (1.0 - MATERIAL.transmission * (1.0 - surface.metallic));
    return surface;
}
