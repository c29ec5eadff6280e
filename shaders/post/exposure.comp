#version 460
// Meters the picture with a histogram, and moves the exposure towards the result. It is one group.
#include "shared.glsl"
#include "include/math.glsl"
#include "include/meters.glsl"

layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform MeterBlock { Meter meter; };
layout(rgba32f) uniform readonly image2D hdr;
// The factor, its logarithm before compensation, and how many frames have been metered.
layout(rgba32f) uniform readonly image2D previous;
layout(rgba32f) uniform writeonly image2D exposure;

const int BINS = 256;
// From 0.000001 to 16,000,000 cd/m².
const float DARKEST_LOG2 = -20.0, BINS_PER_STOP = float(BINS) / 44.0;
// The eye does not quite follow darkness: it lags by this share of the stops below dusk, up to a limit.
const float NIGHT_LAG = 0.4, MAX_NIGHT_STOPS = 2.5;
const ivec2 GRID = ivec2(96, 64);

shared uint histogram[BINS];

void main() {
    histogram[gl_LocalInvocationIndex] = 0u;
    barrier();
    for (int y = int(gl_LocalInvocationID.y); y < GRID.y; y += 16) {
        for (int x = int(gl_LocalInvocationID.x); x < GRID.x; x += 16) {
            vec2 uv = (vec2(x, y) + 0.5) / vec2(GRID);
            float level = luminance(imageLoad(hdr, ivec2(uv * vec2(imageSize(hdr)))).rgb);
            float bin = (log2(level) - DARKEST_LOG2) * BINS_PER_STOP;
            // The middle counts up to three times as much as the corners, and true black not at all.
            uint weight = uint(24.0 - 32.0 * dot(uv - 0.5, uv - 0.5));
            if (level > 0.0) atomicAdd(histogram[clamp(int(bin), 0, BINS - 1)], weight);
        }
    }
    barrier();
    if (gl_LocalInvocationIndex != 0u) return;

    float total = 0.0, below = 0.0, sum = 0.0;
    for (int bin = 0; bin < BINS; ++bin) total += float(histogram[bin]);
    vec2 metered = vec2(METERED_FROM, METERED_TO) * total;
    for (int bin = 0; bin < BINS; ++bin) {
        float above = below + float(histogram[bin]);
        sum += (float(bin) + 0.5) * max(min(above, metered.y) - max(below, metered.x), 0.0);
        below = above;
    }
    vec4 state = imageLoad(previous, ivec2(0));
    if (total > 0.0) {
        float level_log2 = sum / (metered.y - metered.x) / BINS_PER_STOP + DARKEST_LOG2;
        float lag = clamp(NIGHT_LAG * (log2(DUSK_CD_M2) - level_log2), 0.0, MAX_NIGHT_STOPS);
        float target = log2(FILM_GREY) - level_log2 - meter.night * lag;
        // The first frames adapt at once, while the bounces are still building up.
        state.y = mix(state.y, target, max(meter.adaptation, 4.0 / (4.0 + state.z)));
        state.z += 1.0;
    }
    const float LOG2_AT_EV0 = log2(FILM_GREY / METER_CONSTANT);
    float ev100 = meter.is_automatic != 0u ? LOG2_AT_EV0 - state.y : meter.manual_ev100;
    state.x = exp2(LOG2_AT_EV0 - ev100 + meter.compensation_ev);
    metered_ev100 = ev100;
    imageStore(exposure, ivec2(0), state);
}
