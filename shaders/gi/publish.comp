#version 460
// Turns elements' new bounced light into radiance. It is apart from `bounce`, so that no cone's
// result depends on which other cones have finished.
#define RADIANCE_ACCESS
#include "gi/element.glsl"

void main() {
    Element element = ownElement();
    vec4 bounced = imageLoad(bounced_light, element.texel);
    if (!element.exists || bounced.a < 0.0) return;
    vec3 direct = unpackRgbe(imageLoad(direct_light, element.texel).x);
    imageStore(radiance, element.texel, recordOf(element, element.emission + element.albedo * (direct + bounced.rgb)));
}
