#version 460
// Scales the part of each surfel's light that comes from the sky. See `sky_rescale.rs`.
#define BOUNCED_ACCESS
#define RADIANCE_ACCESS
#define SHARES_ACCESS
#include "gi/surfel.glsl"

void main() {
    Surfel surfel = ownSurfel();
    if (!surfel.exists) return;
    vec4 bounced = imageLoad(bounced_light, surfel.texel);
    vec3 before = bounced.rgb * imageLoad(bounced_shares, surfel.texel).x, after = before * volume.surfel_sky_scale;
    vec3 arriving = max(bounced.rgb + after - before, 0.0);
    vec3 leaving = max(unpackRgbe(imageLoad(radiance, surfel.texel).x) + surfel.albedo * (after - before), surfel.albedo * after);
    imageStore(bounced_light, surfel.texel, vec4(arriving, bounced.a));
    imageStore(radiance, surfel.texel, recordOf(surfel, leaving));
    imageStore(bounced_shares, surfel.texel, vec4(shareOf(luminance(after), arriving)));
    imageStore(radiance_shares, surfel.texel, vec4(shareOf(luminance(surfel.albedo * after), leaving)));
}
