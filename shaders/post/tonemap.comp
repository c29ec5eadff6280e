#version 460
// Turns exposed light into sRGB for a display.
#include "shared.glsl"
#include "include/random.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform GradeBlock { Grade grade; };
uniform sampler2D source;
uniform sampler2D bloom;
layout(rgba32f) uniform readonly image2D exposure;
layout(rgba8) uniform writeonly image2D display;

// `filmic` in `color.rs` is its twin, and explains it.
vec3 filmic(vec3 color) {
    vec3 mixed = pow(mix(color, vec3(luminance(color)), FILM_CROSSTALK) / FILM_GREY, vec3(FILM_CONTRAST));
    return mixed / (mixed + (1.0 / FILM_GREY - 1.0));
}

// Rods see no colour and hardly any red, and what they see is felt as blue. Some colour is left, as in films.
vec3 seenAtNight(vec3 color, float level_cd_m2) {
    const float RODS_ALONE_CD_M2 = 0.005, MAX_SHARE = 0.75;
    const vec3 ROD_RESPONSE = vec3(0.05, 0.55, 0.4), ROD_TINT = vec3(0.72, 1.0, 1.8);
    float share = 1.0 - smoothstep(log2(RODS_ALONE_CD_M2), log2(DUSK_CD_M2), log2(max(level_cd_m2, 1e-12)));
    return mix(color, ROD_TINT * dot(color, ROD_RESPONSE), grade.night * MAX_SHARE * share * share);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(display);
    if (any(greaterThanEqual(pixel, size))) return;
    vec3 color = texelFetch(source, pixel, 0).rgb;
#if BLOOM
    color = mix(color, textureLod(bloom, (vec2(pixel) + 0.5) / vec2(size), 0.0).rgb, grade.bloom_strength);
#endif
#if NIGHT
    color = seenAtNight(color, luminance(color) / imageLoad(exposure, ivec2(0)).x);
#endif
#if GRADED
    color *= grade.color_filter;
    color = max(mix(vec3(luminance(color)), color, grade.saturation), 1e-12);
    // Contrast turns about middle grey, which stays where the exposure has put it.
    color = FILM_GREY * min(pow(color / FILM_GREY, vec3(grade.contrast)), 1e9);
#endif
#if FILMIC
    color = filmic(max(color, 1e-12));
#endif
    color = saturate(color);
    vec3 encoded = mix(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, color * 12.92, lessThan(color, vec3(0.0031308)));
    // Dither of less than one step hides banding, and leaves black black.
    imageStore(display, pixel, vec4(encoded + (pixelNoise(pixel, 0u) - 0.5) * (0.98 / 255.0), 1.0));
}
