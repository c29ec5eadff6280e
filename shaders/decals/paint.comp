#version 460
// Paints the decals into the G-buffer. A workgroup does one busy tile. `painter.rs` is its twin.
#include "decals/atlas.glsl"
#include "decals/tiles.glsl"
#include "include/motion.glsl"
#include "include/surface.glsl"

layout(local_size_x = DECAL_TILE, local_size_y = DECAL_TILE) in;
layout(r32ui) uniform readonly uimage3D tile_lists;
layout(r32ui) uniform readonly uimage2D busy_tiles;
layout(std430) readonly buffer WorkBlock { uvec3 paint_groups; uint busy_count; };
layout(rgba32ui) uniform uimage2D surfaces;
layout(rg32ui) uniform uimage2D glow;

// Keeps a footprint finite on a surface that is seen edge-on.
const float MIN_VIEW_COSINE = 0.01;

// Returns the first decal of `entry`, and moves on to the next. The list has ended once `entry` is 0.
uint takeDecal(inout ivec3 at, inout uint entry) {
    uint index = (entry >> DECALS_PER_ENTRY) * DECALS_PER_ENTRY + uint(max(findLSB(entry), 0));
    entry &= entry - 1u;
    bool is_spent = entry << 32u - DECALS_PER_ENTRY == 0u;
    at.z += int(is_spent);
    entry = is_spent ? imageLoad(tile_lists, at).x : entry;
    return index;
}

// How much a decal covers, before its map.
float weightOf(DecalBox decal, vec3 local, vec3 normal) {
    vec2 to_edge_m = decal.half_size.xy - abs(local.xy);
    float inside_m = decal.is_round != 0u
        ? (1.0 - length(local.xy / decal.half_size.xy)) * min(decal.half_size.x, decal.half_size.y)
        : min(to_edge_m.x, to_edge_m.y);
    vec3 ramps = smoothstep(0.0, 1.0, vec3(inside_m / max(decal.feather_m, 1e-6),
                                           (1.0 - abs(local.z) / decal.half_size.z) / DECAL_DEPTH_FADE,
                                           (dot(normal, normalize(decal.to_front)) - decal.gone_cosine) * decal.per_cosine));
    return decal.opacity * ramps.x * ramps.y * ramps.z;
}

// `steps` lead from `local` to what the next column and the next row would show of the same plane.
Footprint footprintOn(DecalBox decal, vec2 local, mat2 steps) {
    const vec2 DOWNWARDS = vec2(1.0, -1.0);
    vec2 size_m = 2.0 * decal.half_size.xy, at_m = decal.half_size.xy + local * DOWNWARDS;
    vec2 first_m = decal.border_m.xy, last_m = decal.border_m.zw;
    // For the first border, the middle and the last border.
    mat3x2 starts_m = mat3x2(vec2(0.0), first_m, size_m - last_m);
    mat3x2 spans_m = mat3x2(first_m, size_m - first_m - last_m, last_m);
    mat3x2 shares = mat3x2(decal.border_share.xy, 1.0 - decal.border_share.xy - decal.border_share.zw, decal.border_share.zw);
    vec2 uv = vec2(0.0), per_metre = vec2(0.0);
    for (int part = 0; part < 3; ++part) {
        vec2 span_m = max(spans_m[part], 1e-6);
        uv += saturate((at_m - starts_m[part]) / span_m) * shares[part];
        per_metre = mix(per_metre, DOWNWARDS * shares[part] / span_m, greaterThan(at_m, starts_m[part]));
    }
    return Footprint(uv, steps[0] * per_metre, steps[1] * per_metre);
}

vec3 alongSurface(vec3 axis, vec3 normal) {
    vec3 flattened = axis - normal * dot(axis, normal);
    return flattened * inversesqrt(max(dot(flattened, flattened), 1e-30));
}

void apply(DecalBox decal, float weight, Footprint at, inout Surface surface, inout vec3 emission) {
    uvec4 maps = decal.maps;
    // Its colour is multiplied by its alpha.
    vec4 paint = vec4(weight);
#if COLOR_MAPS
    paint *= colorAt(maps.x, at);
#endif
    vec3 glowing = paint.rgb;
#if EMISSION_MAPS
    glowing = maps.w == NO_SHEET ? glowing : colorAt(maps.w, at).rgb * paint.a;
#endif
    vec3 color = decal.color * paint.rgb;
    vec3 kept = 1.0 - paint.a + (decal.multiplies != 0u ? color : vec3(0.0));
    surface.base_color = surface.base_color * kept + (decal.multiplies != 0u ? vec3(0.0) : color);
    emission = emission * kept + decal.emission * glowing;
    surface.is_sampled_emitter = surface.is_sampled_emitter || maxComponent(decal.emission * glowing) > 0.0;
#if PBR
    float roughness = decal.roughness;
#if ROUGHNESS_MAPS
    roughness *= dataAt(maps.z, at).g;
#endif
    surface.roughness = mix(surface.roughness, roughness, decal.roughness < 0.0 ? 0.0 : paint.a);
    surface.metallic = mix(surface.metallic, decal.metallic, decal.metallic < 0.0 ? 0.0 : paint.a);
#if NORMAL_MAPS
    vec3 bend = dataAt(maps.y, at).xyz * 2.0 - 1.0, up = surface.smooth_normal;
    vec3 moment = alongSurface(decal.to_right, up) * bend.x + alongSurface(decal.to_top, up) * bend.y;
    vec3 mapped = normalize(moment * decal.normal_scale + up * bend.z);
    surface.normal = maps.y == NO_SHEET ? surface.normal : normalize(mix(surface.normal, mapped, paint.a));
#endif
#endif
}

void main() {
    if (gl_WorkGroupID.y * uint(imageSize(busy_tiles).x) + gl_WorkGroupID.x >= busy_count) return;
    uint tile = imageLoad(busy_tiles, ivec2(gl_WorkGroupID.xy)).x;
    ivec3 at = ivec3(tile & 0xffffu, tile >> 16, 0);
    ivec2 pixel = at.xy * DECAL_TILE + ivec2(gl_LocalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    float depth_m = metresFromDepth(texelFetch(depth, pixel, 0).r);
    if (depth_m == FAR) return;

    uvec4 bits = imageLoad(surfaces, pixel);
    uvec2 glowing = imageLoad(glow, pixel).xy;
    Surface surface = unpackSurface(bits);
    vec3 emission = unpackRgbe(glowing.x), position = positionAt(frame.lens, pixel, depth_m);
    bool is_movable = motionVectorAt(pixel).a != 0.0, is_painted = false;
    // Mips follow the pixel's own plane. Differences with its neighbours would draw a seam along every silhouette.
    vec3 to_camera = towardsCamera(position);
    vec3 slide = to_camera / max(dot(to_camera, surface.flat_normal), MIN_VIEW_COSINE);
    mat2x3 steps = mat2x3(frame.lens.per_column, frame.lens.per_row) * (pixelMetres(depth_m) / length(frame.lens.per_row));
    steps -= outerProduct(slide, surface.flat_normal * steps);

    uint entry = imageLoad(tile_lists, at).x;
    do {
        uint index = takeDecal(at, entry);
        DecalBox decal = decals[index];
        vec3 local = (position - decal.centre) * axesOf(index);
        float weight = is_movable && decal.is_on_objects == 0u ? 0.0 : weightOf(decal, local, surface.smooth_normal);
        if (weight > 0.0) {
            apply(decal, weight, footprintOn(decal, local.xy, transpose(mat2x3(axesOf(index))) * steps), surface, emission);
            is_painted = true;
        }
    } while (entry != 0u);
    if (is_painted) {
        imageStore(surfaces, pixel, uvec4(packSurface(surface).xy, bits.z, bits.w | uint(surface.is_sampled_emitter) << 31));
        imageStore(glow, pixel, uvec4(packRgbe(emission), glowing.y, 0u, 0u));
    }
}
