#version 460
// Turns a host's G-buffer into ours.
#include "include/frame.glsl"
#include "include/surface.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform LayoutBlock { HostLayout host; };
uniform sampler2D host_depth, host_normals, host_material, host_motion, host_color, previous_depth;
layout(r32f) uniform writeonly image2D depth;
layout(rgba32ui) uniform writeonly uimage2D surfaces;
layout(rgba16f) uniform writeonly image2D motion;
layout(rgba32f) uniform writeonly image2D previous_hdr;

ivec2 onScreen(ivec2 pixel) { return clamp(pixel, ivec2(0), frame.size - 1); }

float metresAt(ivec2 pixel) {
    float stored = texelFetch(host_depth, onScreen(pixel), 0).r;
    vec3 ray = viewRay(frame.lens, pixel);
#if PARALLEL
    float depth_m = (stored - dot(host.depth_row, vec4(ray - frame.lens.forward, 1.0))) / dot(host.depth_row.xyz, frame.lens.forward);
#else
    float depth_m = host.depth_row.w / (stored - dot(host.depth_row.xyz, ray));
#endif
    return stored != host.sky_depth && pixel == onScreen(pixel) && depth_m > 0.0 && depth_m < FAR ? max(depth_m, NEAR_M) : FAR;
}

// The cases are those of `NormalPacking`.
vec3 normalAt(ivec2 pixel) {
    vec3 normal = texelFetch(host_normals, onScreen(pixel), 0).xyz;
    normal = (NORMAL_PACKING & 1) != 0 ? 2.0 * normal - 1.0 : normal;
#if NORMAL_PACKING >= 2
    normal.z = 1.0 - abs(normal.x) - abs(normal.y);
    normal.xy -= (2.0 * step(0.0, normal.xy) - 1.0) * max(-normal.z, 0.0);
#endif
    normal = mat3(host.scene_from_normal) * normal;
    return dot(normal, normal) > 1e-20 && dot(normal, normal) < FAR ? normalize(normal) : -frame.lens.forward;
}

// What changes linearly across a plane on the screen.
float planar(float depth_m) { return PARALLEL != 0 ? depth_m : 1.0 / depth_m; }

// The way to a neighbour on the same plane, or zero. Of the two sides, that one is taken whose two pixels point best at this one.
vec3 tangentAlong(ivec2 pixel, float depth_m, ivec2 axis, inout vec3 normals, vec3 own) {
    vec2 near_m = vec2(metresAt(pixel - axis), metresAt(pixel + axis)), far_m = vec2(metresAt(pixel - 2 * axis), metresAt(pixel + 2 * axis));
    vec2 misses = abs(2.0 * vec2(planar(near_m.x), planar(near_m.y)) - vec2(planar(far_m.x), planar(far_m.y)) - planar(depth_m));
    // As a share of a pixel's width there.
    misses *= (PARALLEL != 0 ? 1.0 : square(depth_m)) / pixelMetres(depth_m);
    misses = mix(misses, vec2(FAR), equal(near_m, vec2(FAR)));
    for (int side = 0; side < 2; ++side) {
        vec3 other = normalAt(pixel + (2 * side - 1) * axis);
        normals += misses[side] < 1.0 && dot(other, own) > 0.7 ? other : own;
    }
    int side = misses.x < misses.y ? -1 : 1;
    vec3 way = positionAt(frame.lens, pixel + side * axis, side < 0 ? near_m.x : near_m.y) - positionAt(frame.lens, pixel, depth_m);
    return min(misses.x, misses.y) < 0.5 ? way / pixelMetres(depth_m) : vec3(0.0);
}

#if HAS_MOTION
// Hosts know only how a surface has moved across the screen. The last frame's depth there tells the rest.
vec4 motionVector(ivec2 pixel, vec3 position) {
    vec2 way = texelFetch(host_motion, pixel, 0).xy * host.motion_scale - (HAS_JITTER_IN_MOTION != 0 ? vec2(0.0) : frame.jitter_change);
    vec2 from = vec2(pixel) + 0.5 + way;
    vec3 still = project(frame.previous, position);
    float earlier_m = metresFromDepth(texelFetch(previous_depth, onScreen(ivec2(from)), 0).r);
    earlier_m = abs(earlier_m - still.z) < 0.3 ? earlier_m : still.z;
    vec2 within = from - floor(from) - 0.5;
    vec3 aside = (frame.previous.per_column * within.x + frame.previous.per_row * within.y) * (PARALLEL != 0 ? 1.0 : earlier_m);
    // 16-bit vectors are this far off.
    bool has_moved = frame.has_history != 0u && still.z > 0.0 && distance(from, still.xy) > 0.05 + 0.002 * length(way) && length(way) < 1e5;
    return has_moved ? vec4(positionAt(frame.previous, ivec2(floor(from)), earlier_m) + aside - position, 1.0) : vec4(0.0);
}
#endif

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    float depth_m = metresAt(pixel);
    imageStore(depth, pixel, vec4(depth_m < FAR ? NEAR_M / depth_m : 0.0));
    depth_m = min(depth_m, 1e6);
    vec3 position = positionAt(frame.lens, pixel, depth_m), to_camera = towardsCamera(position), normal = normalAt(pixel), normals = normal;
    vec3 plane = cross(tangentAlong(pixel, depth_m, ivec2(1, 0), normals, normal), tangentAlong(pixel, depth_m, ivec2(0, 1), normals, normal));
    // The mean of the neighbours stands for the vertices' normal.
    vec3 smooth_normal = normalize(normals);
    plane = dot(plane, plane) > 1e-6 ? normalize(plane) : smooth_normal;
    plane = dot(plane, to_camera) < 0.0 ? -plane : plane;
    // Where the two agree, the normal has less noise than the depth.
    plane = dot(plane, smooth_normal) > 0.995 && dot(smooth_normal, to_camera) > 0.0 ? smooth_normal : plane;

    float roughness = 1.0, metallic = 0.0;
#ifdef ROUGHNESS_CHANNEL
    vec4 material = saturate(texelFetch(host_material, pixel, 0));
    // The cases are those of `RoughnessPacking`.
    roughness = ROUGHNESS_PACKING == 1 ? sqrt(material[ROUGHNESS_CHANNEL]) : ROUGHNESS_PACKING == 2 ? 1.0 - material[ROUGHNESS_CHANNEL] : material[ROUGHNESS_CHANNEL];
#ifdef METALLIC_CHANNEL
    metallic = material[METALLIC_CHANNEL];
#endif
#endif
    imageStore(surfaces, pixel, packSurface(Surface(vec3(1.0), metallic, normal, roughness, smooth_normal, 1.0, plane, false)));
#if HAS_MOTION
    imageStore(motion, pixel, motionVector(pixel, position));
#endif
    vec4 earlier = vec4(0.0, 0.0, 0.0, -FAR);
#if HAS_COLOR
    vec4 color = texelFetch(host_color, pixel, 0);
    float earlier_m = metresFromDepth(texelFetch(previous_depth, pixel, 0).r);
    color.rgb *= host.color_scale;
    if (minComponent(color.rgb) >= 0.0 && luminance(color.rgb) < FAR) earlier = vec4(color.rgb, color.a > 0.5 ? earlier_m : -earlier_m);
#endif
    imageStore(previous_hdr, pixel, earlier);
}
