#version 460
// Copies the elements of chunks that have scrolled in, or of objects that have moved, to the pool.
#define ELEMENTS_ACCESS
#define BOUNCED_ACCESS writeonly
#define RADIANCE_ACCESS
#define SHARES_ACCESS writeonly
#include "gi/element.glsl"

layout(std430) readonly buffer ElementBlock { uvec4 new_elements[]; };
layout(std430) readonly buffer BakedBlock { uvec2 new_baked[]; };

// Baked light counts as this many cones.
const float BAKED_CONES = 8.0;

void main() {
    Page page = ownPage();
    uint source = page.source + min(gl_LocalInvocationIndex, page.count - 1u);
    uvec4 stored = new_elements[source];
    Element element = decodeElement(page, stored);
    if (!element.exists) return;
    imageStore(elements, element.texel, stored);
    imageStore(radiance, element.texel, uvec4(0u, element.plane, 0u, 0u));
    float sky_share = 0.0;
#if OF_OBJECTS
    // It counts as lit, since what is around it says little of its light, but its first cone replaces this.
    imageStore(bounced_light, element.texel, vec4(0.0, 0.0, 0.0, 1e-6));
#elif HAS_BAKE
    vec3 from_sky = unpackRgbe(new_baked[source].y) * volume.sky, baked = unpackRgbe(new_baked[source].x) + from_sky;
    sky_share = shareOf(luminance(from_sky), baked);
    imageStore(bounced_light, element.texel, vec4(baked, BAKED_CONES));
#else
    imageStore(bounced_light, element.texel, vec4(0.0));
#endif
#if DRIFTS
    imageStore(bounced_shares, element.texel, vec4(sky_share));
    imageStore(radiance_shares, element.texel, vec4(0.0));
#endif
}
