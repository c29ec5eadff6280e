#version 460
// Traces one cone from each surfel of the listed pages, and adds it to the surfel's running mean.
#define BOUNCED_ACCESS
#define SHARES_ACCESS
#define TRAINS_GUIDES
#include "gi/surfel_cone.glsl"
#include "gi/steady.glsl"

// Cones that are older than this many no longer count.
const float MAX_CONES = 128.0;
// Where the light has changed, the mean keeps this many cones for each frame that it has been steady since.
const float CONES_PER_STEADY_FRAME = 0.125;

void main() {
    Surfel surfel = ownSurfel();
    if (!surfel.exists || (imageLoad(bounced_light, surfel.texel).a < 0.0 && hasFinerCells(surfel))) return;
    vec4 sampled = sampleBounce(surfel, surfel.turn);
    // These are read again, so that they take no registers from the cones.
    vec4 history = imageLoad(bounced_light, surfel.texel);
    vec3 light = sampled.rgb;
    surfel = ownSurfel();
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
    float from_sky = mix(luminance(history.rgb) * imageLoad(bounced_shares, surfel.texel).x, sampled.a, weight);
    imageStore(bounced_shares, surfel.texel, vec4(shareOf(from_sky, blended)));
#endif
}
