#version 460
// Picks the pixels to trace for, carries their history over, and lists those that need cones.
#define LISTS_ACCESS
layout(local_size_x = 8, local_size_y = 8) in;
#include "gi/glossy.glsl"
#include "gi/list.glsl"
#include "gi/history.glsl"
#include "gi/screen.glsl"
#include "gi/steady.glsl"

layout(rgba32ui) uniform readonly uimage2D previous_taps;
layout(rgba32ui) uniform readonly uimage2D previous_history;
layout(rgba32ui) uniform readonly uimage2D previous_glossy_history;
layout(rgba32ui) uniform writeonly uimage2D taps;
layout(rgba32ui) uniform writeonly uimage2D diffuse_history;
layout(rgba32ui) uniform writeonly uimage2D glossy_history;
layout(r32ui) uniform writeonly uimage2D cost;

// A pixel with fewer cones than this has just been uncovered, or its light has just changed.
const float FRESH_CONES = 12.0;
// One that slides over the screen by so many pixels a frame settles even while the bounces build up, with this many cones.
// That leaves the frame's cones to those that are uncovered meanwhile.
const float SLIDING_PIXELS = 0.05, SLIDING_CONES = 32.0;
// One that has this share of the longest history, while nothing changes, traces in one frame of four.
const float FULL_HISTORY = 0.9;
// A moving surface remembers its light for as long as it takes to go this far, or at least these frames.
const float REMEMBERED_M = 0.3, MIN_FRAMES = 4.0;

void enlist(uint list, ivec2 texel, uint rests) {
    uint index = atomicAdd(lists[list].w, 1u);
    if (index % LIST_ROW == 0u) atomicAdd(lists[list].y, 1u);
    imageStore(listed, listPlace(list, index), uvec4(uint(texel.x | texel.y << 16) | rests << 30));
}

History plus(History sum, History history, float weight) {
    return History(sum.light + history.light * weight, sum.moment + history.moment * weight, sum.cones + history.cones * weight, sum.from_sky + history.from_sky * weight,
                   sum.offset + history.offset * weight);
}

// Blends those of the four means around `from`, in pixels, that lay on this surface. They have no cones if none did.
//
// Bilinear weights would blur a long history by a little more in every frame. So the mean that lies nearest counts far more,
// and the result remembers how far off it is, which the next frames make up for. Returns whether any lay about as deep.
bool blendHistory(vec2 from, vec3 position, Surface surface, float pixel_m, out History diffuse, out History glossy) {
    // A mean that lies this many texels away counts a quarter.
    const float REACH = 0.3;
    const Tolerance TOLERANCE = Tolerance(0.1, 0.4, 3.5);
    diffuse = glossy = NO_HISTORY;
    vec2 totals = vec2(1e-30);
    bool was_in_view = false;
    for (int corner = 0; corner < 4; ++corner) {
        ivec2 texel = ivec2(floor((from - float(USUAL_PIXEL)) / BLOCK)) + ivec2(corner & 1, corner >> 1);
        ivec2 inside = clamp(texel, ivec2(0), tapCount() - 1);
        Tap tap = unpackTap(imageLoad(previous_taps, inside), inside);
        vec3 earlier = positionAt(frame.previous, tap.pixel, tap.depth_m);
        bool fits = texel == inside && frame.has_history != 0u && likeness(position, surface.flat_normal, surface.smooth_normal, pixel_m, earlier, tap.normal, TOLERANCE) > 0.15;
        was_in_view = was_in_view || (texel == inside && frame.has_history != 0u && distance(position, earlier) < 8.0 * BLOCK * pixel_m);

        History history = unpackHistory(imageLoad(previous_history, inside));
        vec2 apart = (vec2(tap.pixel) - from) / BLOCK;
        history.offset += apart;
        float weight = fits ? 1.0 / square(1.0 + dot(history.offset, history.offset) / square(REACH)) : 0.0;
        // At rest a texel keeps its own mean, wherever that lies.
        weight *= dot(apart, apart) < 1e-4 ? 1e6 : 1.0;
        diffuse = plus(diffuse, history, history.cones > 0.0 ? weight : 0.0);
        totals.x += history.cones > 0.0 ? weight : 0.0;
#if GLOSSY
        history = unpackHistory(imageLoad(previous_glossy_history, inside));
        glossy = plus(glossy, History(history.light, vec3(0.0), history.cones, 0.0, vec2(0.0)), weight);
        totals.y += history.cones > 0.0 ? weight : 0.0;
#endif
    }
    diffuse = plus(NO_HISTORY, diffuse, 1.0 / totals.x);
    glossy = plus(NO_HISTORY, glossy, 1.0 / totals.y);
    return was_in_view;
}

// The most frames of history that still hold for a surface.
float validFrames(vec3 position, vec3 normal, vec4 motion_vector) {
    float frames = max(REMEMBERED_M / max(length(motion_vector.xyz), 1e-6), MIN_FRAMES);
    // A small object may be alone in its chunk, with no gradient sample, so it asks the next level too.
    int asked = volume.has_recent_change == 0u ? 0 : motion_vector.w > 0.0 ? 2 : 1;
    for (int level = 0; level < LEVELS && asked > 0; ++level) {
        bool holds = levelWeight(level, position) > 0.25;
        // The cell that sees the surface is the one whose chunk measures its gradient.
        vec3 cell = floor(cellsFromMetres(level, position) + normal * (0.5 / maxComponent(abs(normal))));
        frames = min(frames, holds ? steadyFrames(level, cell) : FAR);
        asked -= int(holds);
    }
    return frames;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, tapCount()))) return;
    float depth_m;
    ivec2 pixel = pickPixel(texel, depth_m);
    bool is_surface = depth_m < FAR;
    depth_m = is_surface ? depth_m : 1.0;
    Surface surface = unpackSurface(imageLoad(surfaces, pixel));
    vec3 position = positionAt(frame.lens, pixel, depth_m);
    History diffuse, glossy;
    vec4 motion_vector = motionVectorAt(pixel);
    vec3 earlier = position + motion_vector.xyz;
    vec2 slide = motionOf(earlier, pixel);
    bool was_in_view = blendHistory(vec2(pixel) + slide + 1e-3, earlier, surface, pixelMetres(depth_m), diffuse, glossy);
#if SKY_CHANGES
    // Reflections are taken to have as much of the sky in them as the diffuse light.
    float sky_share = shareOf(diffuse.from_sky, diffuse.light);
    vec3 drift = 1.0 + sky_share * (volume.pixel_sky_scale - 1.0);
    diffuse = History(diffuse.light * drift, diffuse.moment * luminance(drift), diffuse.cones, sky_share * luminance(diffuse.light * volume.pixel_sky_scale), diffuse.offset);
    glossy.light *= drift;
#endif
    float frames = validFrames(position, surface.flat_normal, motion_vector);
    diffuse.cones = min(diffuse.cones, frames * float(volume.cones));
    glossy.cones = min(glossy.cones, frames);

    Tap tap = Tap(depth_m, surface.smooth_normal, pixel, vec3(0.0), vec3(0.0), 0.0);
    imageStore(taps, texel, is_surface ? packTap(withDiffuse(tap, diffuse), texel) : uvec4(0u));
    imageStore(diffuse_history, texel, is_surface ? packHistory(diffuse) : uvec4(0u));
    imageStore(cost, texel, uvec4(0u));
    bool is_traced = is_surface && levelWeight(LEVELS - 1, position) > 0.0;
    float cones = diffuse.cones / float(volume.cones);
    bool is_settled = diffuse.cones >= volume.settled_cones, is_full = diffuse.cones >= FULL_HISTORY * volume.history_cones;
    uint rests = uint(is_settled || (length(slide) > SLIDING_PIXELS && cones >= SLIDING_CONES)) + uint(is_settled && is_full && volume.has_recent_change == 0u);
    bool has_turn = ((uint(texel.x + texel.y + 2 * (texel.y & 1)) + frame.index) & ((1u << rests) - 1u)) == 0u;
    // Among leaves and at edges, many a history lasts for one frame only. That is not worth more cones.
    bool is_fresh = cones < FRESH_CONES && (cones > 0.0 || !was_in_view);
    if (is_traced && has_turn) enlist(is_fresh ? FRESH_LIST : DIFFUSE_LIST, texel, rests);
#if GLOSSY
    bool is_glossy = is_traced && glossyShare(surface) > 0.0;
    imageStore(glossy_history, texel, is_glossy ? packHistory(glossy) : uvec4(0u));
    if (is_glossy) enlist(GLOSSY_LIST, texel, 0u);
#endif
}
