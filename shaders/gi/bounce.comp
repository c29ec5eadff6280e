#version 460
// Traces one cone from each element of the listed pages, and adds it to the element's running mean.
#define BOUNCED_ACCESS
#define SHARES_ACCESS
#include "gi/element.glsl"
#include "gi/lamps.glsl"
#include "gi/steady.glsl"

// Cones that are older than this many no longer count.
const float MOST_CONES = 128.0;
// Where the light has changed, the mean keeps this many cones for each frame that it has been steady since.
const float CONES_PER_STEADY_FRAME = 0.5;

void main() {
    Element element = ownElement();
    vec4 mean = imageLoad(bounced_light, element.texel);
    if (!element.exists || (mean.a < 0.0 && hasFinerCells(element))) return;
    vec3 position = metresFromCells(element.level, element.position);
    uint seed = seedOf(element);
    vec3 direction = cosineDirection(element.normal, unit(uvec2(seed, hash(seed)) + element.turn * R2_STEP));
    Walk path = walk(element.level, element.cell, position, direction, volume.spread, FAR);
    vec3 light = radianceSeen(path, direction);
    float from_sky = skyPartOf(light, path, direction);
#if HAS_LAMPS
    vec3 to_lamp;
    light += lampLight(element.level, element.cell, position, element.normal, ~seed + element.turn * GOLDEN_STEP, to_lamp);
#endif
    // One NaN would stay in the mean for good, and spread.
    if (!(luminance(light) < FAR)) return;
    // Early cones saw fewer bounces. With the weight c / (n + c), what is missing of the light shrinks
    // as n^(−c (1 − albedo)), so this c gives 1 / n² on any surface for the least noise.
    float haste = 2.0 / max(1.0 - most(element.albedo), 0.1);
    float cones = min(abs(mean.a), CONES_PER_STEADY_FRAME * steadyFrames(element.level, element.cell));
    float weight = haste / (cones + haste);
    vec3 blended = mix(mean.rgb, light, weight);
    imageStore(bounced_light, element.texel, vec4(blended, min(cones + 1.0, MOST_CONES)));
#if DRIFTS
    from_sky = mix(luminance(mean.rgb) * imageLoad(bounced_shares, element.texel).x, from_sky, weight);
    imageStore(bounced_shares, element.texel, vec4(shareOf(from_sky, blended)));
#endif
}
