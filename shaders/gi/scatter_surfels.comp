#version 460
// Copies the surfels of chunks that have scrolled in, or of objects that have moved, to the pool.
#define SURFELS_ACCESS
#define BOUNCED_ACCESS
#define RADIANCE_ACCESS
#define SHARES_ACCESS writeonly
#include "gi/surfel.glsl"

layout(std430) readonly buffer SurfelBlock { uvec4 new_surfels[]; };
layout(std430) readonly buffer BakedBlock { uvec2 new_baked[]; };
// For each, the surfel that stood in its place before an edit, if any did.
layout(std430) readonly buffer ForerunnerBlock { uint forerunners[]; };

// Baked light counts as this many cones, and the light from before an edit as the second.
const float BAKED_CONES = 8.0, KEPT_CONES = 4.0;

void main() {
    Page page = ownPage();
    uint source = page.source + min(gl_LocalInvocationIndex, page.count - 1u);
    uvec4 stored = new_surfels[source];
    Surfel surfel = decodeSurfel(page, stored);
    if (!surfel.exists) return;
    imageStore(surfels, surfel.texel, stored);
    imageStore(radiance, surfel.texel, uvec4(0u, surfel.plane, 0u, 0u));
    float sky_share = 0.0;
#if OF_OBJECTS
    // It counts as lit, since what is around it says little of its light, but its first cone replaces this.
    imageStore(bounced_light, surfel.texel, vec4(0.0, 0.0, 0.0, surfel.is_stub ? 0.0 : 1e-6));
#elif HAS_BAKE
    vec3 from_sky = unpackRgbe(new_baked[source].y) * volume.sky, baked = unpackRgbe(new_baked[source].x) + from_sky;
    sky_share = shareOf(luminance(from_sky), baked);
    imageStore(bounced_light, surfel.texel, surfel.is_stub ? vec4(0.0) : vec4(baked, BAKED_CONES));
#elif IS_EDIT
    vec4 kept = forerunners[source] == ~0u ? vec4(0.0) : imageLoad(bounced_light, poolTexel(forerunners[source]));
    imageStore(bounced_light, surfel.texel, vec4(kept.rgb, min(abs(kept.a), KEPT_CONES)));
#else
    imageStore(bounced_light, surfel.texel, vec4(0.0));
#endif
#if SKY_CHANGES
    imageStore(bounced_shares, surfel.texel, vec4(sky_share));
    imageStore(radiance_shares, surfel.texel, vec4(0.0));
#endif
}
