#version 460
// Blurs the fog's light among rays of about one length.
#include "include/math.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba32f) uniform readonly image2D scattered;
layout(rgba32f) uniform writeonly image2D filtered;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(filtered);
    if (any(greaterThanEqual(texel, size))) return;
    float depth_m = imageLoad(scattered, texel).a;
    vec4 sum = vec4(0.0);
    for (int index = 0; index < 25; ++index) {
        ivec2 offset = ivec2(index % 5, index / 5) - 2;
        vec4 other = imageLoad(scattered, clamp(texel + offset, ivec2(0), size - 1));
        sum += vec4(other.rgb, 1.0) * exp2(-0.4 * dot(vec2(offset), vec2(offset)) - square(8.0 * (other.a / depth_m - 1.0)));
    }
    imageStore(filtered, texel, vec4(sum.rgb / sum.a, depth_m));
}
