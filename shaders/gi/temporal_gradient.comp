#version 460
// The temporal gradient: traces the same cones from a chunk as last time, and shortens its history by how much they have changed.
#define SHORTENS_HISTORY
#include "gi/surfel_cone.glsl"
#include "gi/steady.glsl"

// For the surfels that are samples: the luminance of their cone, with about the lag that pixels have.
layout(r32f) uniform image2D gradient_samples;
// For each page, the share by which its light has changed.
layout(std430) writeonly buffer ChangeBlock { float changes[]; };

// History that is wrong by a share s may be TOLERANCE / s² frames long. Its lag is then about as
// large as the noise of so few frames after filtering: a tenth keeps 5 frames, and a fifth one.
const float TOLERANCE = 0.05;
// The history that the remembered cones follow when nothing happens.
const float QUIET_FRAMES = 48.0;
// No cone counts as more than this many times its surfel's light.
const float MAX_WEIGHT = 8.0;

shared vec2 sums[PAGE_SURFELS];

void main() {
    Page page = ownPage();
    uint lane = gl_LocalInvocationIndex;
    // Neighbours in the pool are often the two sides of one wall, so a plain stride could sample just one.
    uint first = lane * page.count / PAGE_SURFELS, span = (lane + 1u) * page.count / PAGE_SURFELS - first;
    ivec2 texel = poolTexel(page.first + first + uint(unit(hash(lane + 1u)) * float(span)));
    Surfel surfel = decodeSurfel(page, imageLoad(surfels, texel));
    surfel.texel = texel;
    vec3 light = surfel.is_stub ? vec3(0.0) : sampleBounce(surfel, 0u).rgb;
    float now = luminance(light) < FAR ? luminance(light) : 0.0;
    float before = page.waited == 0u || span == 0u ? now : imageLoad(gradient_samples, texel).x;
    // Each cone counts relative to its own surfel, or a sunlit wall would hide the dark room behind it.
    float level = luminance(imageLoad(bounced_light, texel).rgb) + max(now, before) / MAX_WEIGHT + 1e-20;
    sums[lane] = span == 0u ? vec2(0.0) : vec2(now, before) / level;
    barrier();
    if (lane < 8u) {
        for (uint other = lane + 8u; other < PAGE_SURFELS; other += 8u) sums[lane] += sums[other];
    }
    barrier();
    vec2 total = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
    float change = abs(total.x - total.y) / max(max(total.x, total.y), 1.0);
    float frames = clamp(TOLERANCE / max(square(change), 1e-6), 1.0, 1000.0);

    float pace = volume.has_recent_change != 0u ? float(page.waited) / min(frames, QUIET_FRAMES) : 1.0;
    if (span > 0u) imageStore(gradient_samples, texel, vec4(mix(before, now, min(pace, 1.0))));
    if (lane == 0u) changes[pageIndex()] = volume.has_recent_change != 0u ? change : 0.0;
    if (volume.has_recent_change == 0u) return;
    uvec3 block = (uvec3(page.place) >> uvec3(0, 8, 16) & 255u) + (uvec3(lane) >> uvec3(0, 2, 4) & 3u) * uint(STEADY_CELLS);
    shortenHistory(surfel.level, vec3(block), uint(frames));
}
