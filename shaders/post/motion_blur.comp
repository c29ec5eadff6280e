#version 460
// Gathers along the longest streak nearby. Each tap stands for a moment of the open shutter, in which the pixel
// shows either the tap or itself.
#include "include/random.glsl"
#include "post/streaks.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
uniform sampler2D source;
uniform sampler2D streaks;
layout(r32ui) uniform readonly uimage2D tiles;
layout(rgba16f) uniform writeonly image2D blurred;

// Longer streaks get less than a tap for each pixel, and noise hides the gaps.
const float MAX_TAPS = 32.0;
// Surfaces whose depths differ by fewer stops than this are partly before and partly behind each other.
const float SOFT_DEPTH_STOPS = 0.05;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    // No streak is longer than a tile, so only these can reach here.
    uint longest = 0u;
    for (int index = 0; index < 9; ++index) {
        ivec2 tile = pixel / shutter.tile + ivec2(index % 3, index / 3) - 1;
        longest = max(longest, imageLoad(tiles, clamp(tile, ivec2(0), imageSize(tiles) - 1)).x);
    }
    float reach = lengthOfStreak(longest);
    vec2 direction = onCircle(turnsOfStreak(longest));
    vec3 color = texelFetch(source, pixel, 0).rgb, own = texelFetch(streaks, pixel, 0).xyz, change = vec3(0.0);
    float count = reach < 0.5 ? 0.0 : min(ceil(4.0 * reach), MAX_TAPS), noise = pixelNoise(pixel, 0u);
    for (float tap = 0.0; tap < count; ++tap) {
        float along = reach * (2.0 * (tap + noise) / count - 1.0);
        ivec2 at = clamp(pixel + ivec2(round(direction * along)), ivec2(0), frame.size - 1);
        vec3 other = texelFetch(streaks, at, 0).xyz;
        // What is nearer has to come this far to cover the pixel. What is farther shows if the pixel goes this far.
        vec2 goes = abs(vec2(dot(other.xy, direction), dot(own.xy, direction)));
        vec2 shows = saturate(goes + 1.0 - max(abs(along), 1.0));
        float weight = mix(shows.x, shows.y, saturate(0.5 + (other.z - own.z) / SOFT_DEPTH_STOPS));
        change += (texelFetch(source, at, 0).rgb - color) * weight;
    }
    imageStore(blurred, pixel, vec4(max(color + change / max(count, 1.0), 0.0), 1.0));
}
