#version 460
// Scales the part of each element's light that comes from the sky. See `drift.rs`.
#define BOUNCED_ACCESS
#define RADIANCE_ACCESS
#define SHARES_ACCESS
#include "gi/element.glsl"

void main() {
    Element element = ownElement();
    if (!element.exists) return;
    vec4 bounced = imageLoad(bounced_light, element.texel);
    vec3 before = bounced.rgb * imageLoad(bounced_shares, element.texel).x, after = before * volume.element_drift;
    vec3 arriving = max(bounced.rgb + after - before, 0.0);
    vec3 leaving = max(unpackRgbe(imageLoad(radiance, element.texel).x) + element.albedo * (after - before), element.albedo * after);
    imageStore(bounced_light, element.texel, vec4(arriving, bounced.a));
    imageStore(radiance, element.texel, recordOf(element, leaving));
    imageStore(bounced_shares, element.texel, vec4(shareOf(luminance(after), arriving)));
    imageStore(radiance_shares, element.texel, vec4(shareOf(luminance(element.albedo * after), leaving)));
}
