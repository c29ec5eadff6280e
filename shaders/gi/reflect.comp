#version 460
// Traces a glossy cone for each pixel of the glossy list, and adds it to the pixel's mean.
layout(local_size_x = 64) in;
#include "gi/list.glsl"
#include "gi/history.glsl"
#include "gi/screen.glsl"
#include "gi/dda.glsl"
#include "include/brdf.glsl"

layout(rgba32ui) uniform readonly uimage2D taps;
layout(rgba32ui) uniform writeonly uimage2D glossy_taps;
layout(rgba32ui) uniform uimage2D glossy_history;

vec3 traceReflection(int level, vec3 cell, vec3 position, vec3 direction, float alpha, float noise) {
    // Each frame's cone is a fraction of the lobe; history and the filter put the lobe together.
    Cone cone = traverseDda(level, cell, position, direction, 0.5 * alpha + 1e-3, FAR, AS_GATHERER);
    float cell_m = cellMetres(cone.level);
    bool has_hit = cone.ending == ENDED_ON_SURFACE;
    float height_m = heightOver(cone.record.y, cone.cell, cone.link, cellsFromMetres(cone.level, position)) * cell_m;
    float on_plane_m = height_m / max(-dot(planeNormal(cone.record.y), direction), 1e-3);
    float distance_m = clamp(on_plane_m, cone.distance_m - 4.0 * cell_m, cone.distance_m + 4.0 * cell_m);

    vec3 hit, marched, confirmed;
    bool is_marched = IS_LAYER == 0 && marchScreen(position, direction, has_hit ? distance_m + 4.0 * cell_m : 1e3, noise, hit);
    is_marched = earlierRadiance(hit, 0.03 * length(hit), true, marched) && is_marched;
    bool is_confirmed = earlierRadiance(position + direction * distance_m, 0.5 * cell_m, true, confirmed) && has_hit;
    return is_marched ? marched : is_confirmed ? confirmed : radianceShown(cone, direction);
}

void main() {
    ivec2 texel;
    if (!ownTexel(GLOSSY_LIST, texel)) return;
    Tap tap = unpackTap(imageLoad(taps, texel), texel);
    Surface surface = unpackSurface(imageLoad(surfaces, tap.pixel));
    vec3 position = positionAt(frame.lens, tap.pixel, tap.depth_m), to_viewer = raisedView(surface.normal, towardsCamera(position));
    float alpha = alphaOf(surface.roughness);

    uint place = hilbertIndex(texel);
    vec2 point = unit(place * ROOTS_STEP + frame.index * R2_STEP);
    vec3 direction = reflect(-to_viewer, sampleVndf(surface.normal, to_viewer, alpha, point));
    float weight = smithG2OverG1(dot(surface.normal, to_viewer), dot(surface.normal, direction), alpha);
    // A normal map can send the ray into its own triangle.
    direction = normalize(direction + surface.flat_normal * max(0.01 - dot(direction, surface.flat_normal), 0.0));
    int level = min(levelAt(position, pixelNoise(texel, frame.index)), LEVELS - 1);
    vec3 cell;
    bool has_cone = findStartCell(level, tap.pixel, position, surface.flat_normal, cell) && weight > 0.0;
    vec3 light = vec3(0.0);
    if (has_cone) light = traceReflection(level, cell, position, direction, alpha, unit((place + frame.index) * GOLDEN_STEP));

    // These are read only now, so that they take no registers from the cone.
    tap = unpackTap(imageLoad(taps, texel), texel);
    History history = unpackHistory(imageLoad(glossy_history, texel));
    // History stays on the surface, but a reflection slides over it as the camera moves. It is
    // kept for as long as that takes to cross the lobe.
    float slide = length(cross(towardsCamera(position), towardsLens(frame.previous, position)));
    history.cones = min(history.cones, min((alpha + frame.pixel_angle) / max(slide, 1e-9), volume.history_cones));
    history.cones += has_cone ? weight : 0.0;
    history.light = mix(history.light, light, has_cone ? weight / history.cones : 0.0);
    // The filter may be a fraction of the lobe wide, and less as the mean settles.
    float blur = history.cones > 0.0 ? max(0.1 * alpha / (frame.pixel_angle * BLOCK * sqrt(history.cones)), 0.02) : 0.0;
    imageStore(glossy_history, texel, packHistory(history));
    imageStore(glossy_taps, texel, packTap(Tap(tap.depth_m, tap.normal, tap.pixel, history.light, vec3(0.0), blur), texel));
}
