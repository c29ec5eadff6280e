#version 460
// Paints the decals into the G-buffer. Each tile first finds those that reach it. `painter.rs` is its twin.
#include "decals/atlas.glsl"
#include "include/frame.glsl"
#include "include/motion.glsl"
#include "include/surface.glsl"

const uint TILE = 16u;
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(push_constant) uniform CountBlock { uint decal_count; };
layout(std430) readonly buffer DecalBlock { DecalBox decals[]; };
uniform sampler2D depth;
layout(rgba32ui) uniform uimage2D surfaces;
layout(rg32ui) uniform uimage2D glow;

// Positive floats order as their bits do.
shared uint nearest_bits, farthest_bits;
shared uint reaching[MAX_DECALS / 32u];

// Keeps a footprint finite on a surface that is seen edge-on.
const float LEAST_VIEW_COSINE = 0.01;

mat3 axesOf(uint index) { return mat3(decals[index].to_right, decals[index].to_top, decals[index].to_front); }

// Whether a decal's box comes within about `radius_m` of the line from `near` to `far`.
bool reaches(uint index, vec3 near, vec3 far, float radius_m) {
    mat3 axes = axesOf(index);
    vec3 half_size = decals[index].half_size + radius_m * vec3(length(axes[0]), length(axes[1]), length(axes[2]));
    vec3 from = (near - decals[index].centre) * axes, way = (far - near) * axes;
    way = mix(way, vec3(1e-12), lessThan(abs(way), vec3(1e-12)));
    vec3 low = (-half_size - from) / way, high = (half_size - from) / way;
    return max(most(min(low, high)), 0.0) <= min(least(max(low, high)), 1.0);
}

// All of the workgroup calls this.
void findDecals(float depth_m) {
    if (gl_LocalInvocationIndex < reaching.length()) reaching[gl_LocalInvocationIndex] = 0u;
    if (gl_LocalInvocationIndex == 0u) {
        nearest_bits = floatBitsToUint(FAR);
        farthest_bits = 0u;
    }
    barrier();
    if (depth_m < FAR) {
        atomicMin(nearest_bits, floatBitsToUint(depth_m));
        atomicMax(farthest_bits, floatBitsToUint(depth_m));
    }
    barrier();
    float near_m = uintBitsToFloat(nearest_bits), far_m = uintBitsToFloat(farthest_bits);
    ivec2 middle = ivec2(gl_WorkGroupID.xy * TILE + TILE / 2u);
    vec3 near = positionAt(frame.lens, middle, near_m), far = positionAt(frame.lens, middle, far_m);
    float radius_m = pixelMetres(far_m) * float(TILE) * sqrt(0.5);
    for (uint index = gl_LocalInvocationIndex; index < decal_count && far_m > 0.0; index += TILE * TILE) {
        if (reaches(index, near, far, radius_m)) atomicOr(reaching[index / 32u], 1u << index % 32u);
    }
    barrier();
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
    uvec4 maps = weight > 0.0 ? decal.maps : uvec4(NO_SHEET);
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
#if PBR
    float roughness = decal.roughness;
#if ROUGHNESS_MAPS
    roughness *= dataAt(maps.z, at).g;
#endif
    surface.roughness = mix(surface.roughness, roughness, decal.roughness < 0.0 ? 0.0 : paint.a);
    surface.metallic = mix(surface.metallic, decal.metallic, decal.metallic < 0.0 ? 0.0 : paint.a);
#if NORMAL_MAPS
    vec3 bend = dataAt(maps.y, at).xyz * 2.0 - 1.0, up = surface.smooth_normal;
    vec3 lean = alongSurface(decal.to_right, up) * bend.x + alongSurface(decal.to_top, up) * bend.y;
    vec3 mapped = normalize(lean * decal.normal_scale + up * bend.z);
    surface.normal = maps.y == NO_SHEET ? surface.normal : normalize(mix(surface.normal, mapped, paint.a));
#endif
#endif
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    float depth_m = all(lessThan(pixel, frame.size)) ? metresFromDepth(texelFetch(depth, pixel, 0).r) : FAR;
    findDecals(depth_m);
    uint word_count = (decal_count + 31u) / 32u, any_reach = 0u;
    for (uint word = 0u; word < word_count; ++word) any_reach |= reaching[word];
    if (depth_m == FAR || any_reach == 0u) return;

    uvec4 bits = imageLoad(surfaces, pixel);
    uvec2 glowing = imageLoad(glow, pixel).xy;
    Surface surface = unpackSurface(bits);
    vec3 emission = unpackRgbe(glowing.x), position = positionAt(frame.lens, pixel, depth_m);
    bool is_movable = wayBackAt(pixel).a != 0.0, is_painted = false;
    // Mips follow the pixel's own plane. Differences with its neighbours would draw a seam along every silhouette.
    vec3 to_camera = towardsCamera(position);
    vec3 slide = to_camera / max(dot(to_camera, surface.flat_normal), LEAST_VIEW_COSINE);
    mat2x3 steps = mat2x3(frame.lens.per_column, frame.lens.per_row) * (pixelMetres(depth_m) / length(frame.lens.per_row));
    steps -= outerProduct(slide, surface.flat_normal * steps);

    for (uint word = 0u; word < word_count; ++word) {
        for (uint left = reaching[word]; left != 0u; left &= left - 1u) {
            uint index = 32u * word + uint(max(findLSB(left), 0));
            DecalBox decal = decals[index];
            mat3 axes = mat3(decal.to_right, decal.to_top, decal.to_front);
            vec3 local = (position - decal.centre) * axes;
            float weight = is_movable && decal.is_on_objects == 0u ? 0.0 : weightOf(decal, local, surface.smooth_normal);
            if (weight > 0.0) {
                apply(decal, weight, footprintOn(decal, local.xy, transpose(mat2x3(axes)) * steps), surface, emission);
                is_painted = true;
            }
        }
    }
    if (is_painted) {
        imageStore(surfaces, pixel, uvec4(packSurface(surface).xy, bits.zw));
        imageStore(glow, pixel, uvec4(packRgbe(emission), glowing.y, 0u, 0u));
    }
}
