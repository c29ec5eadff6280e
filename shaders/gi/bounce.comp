#version 460
// Traces one cone from each surfel of the listed pages, and adds it to the surfel's running mean.
#define BOUNCED_ACCESS
#define SHARES_ACCESS
#include "gi/surfel.glsl"
#include "gi/emitters.glsl"
#include "gi/steady.glsl"

// Cones that are older than this many no longer count.
const float MAX_CONES = 128.0;
// Where the light has changed, the mean keeps this many cones for each frame that it has been steady since.
const float CONES_PER_STEADY_FRAME = 0.5;

void main() {
    Surfel surfel = ownSurfel();
    vec4 history = imageLoad(bounced_light, surfel.texel);
    if (!surfel.exists || (history.a < 0.0 && hasFinerCells(surfel))) return;
    vec3 position = metresFromCells(surfel.level, surfel.position);
    uint seed = seedOf(surfel);
    vec3 direction = cosineDirection(surfel.normal, unit(uvec2(seed, hash(seed)) + surfel.turn * R2_STEP));
    Cone path = traverseDda(surfel.level, surfel.cell, position, direction, volume.spread, FAR);
    vec3 light = radianceSeen(path, direction);
    float from_sky = skyPartOf(light, path, direction);
#if HAS_EMITTERS
    vec3 to_emitter;
    light += sampleEmittersRis(surfel.level, surfel.cell, position, surfel.normal, ~seed + surfel.turn * GOLDEN_STEP, to_emitter);
#endif
    // One NaN would stay in the mean for good, and spread.
    if (!(luminance(light) < FAR)) return;
    // Early cones saw fewer bounces. With the weight c / (n + c), what is missing of the light shrinks
    // as n^(−c (1 − albedo)), so this c gives 1 / n² on any surface for the least noise.
    float rate = 2.0 / max(1.0 - maxComponent(surfel.albedo), 0.1);
    float cones = min(abs(history.a), CONES_PER_STEADY_FRAME * steadyFrames(surfel.level, surfel.cell));
    float weight = rate / (cones + rate);
    vec3 blended = mix(history.rgb, light, weight);
    imageStore(bounced_light, surfel.texel, vec4(blended, min(cones + 1.0, MAX_CONES)));
#if SKY_CHANGES
    from_sky = mix(luminance(history.rgb) * imageLoad(bounced_shares, surfel.texel).x, from_sky, weight);
    imageStore(bounced_shares, surfel.texel, vec4(shareOf(from_sky, blended)));
#endif
}
