#include "include/surface.glsl"
#include "shared.glsl"

// How much of a surface's reflection comes from a glossy cone. On a rough non-metal the lobe is so
// wide and faint that the diffuse light stands in for it. A metal has no other lobe to hide that behind.
float glossyShare(Surface surface) {
    return max(1.0 - smoothstep(ROUGHEST_GLOSSY - 0.15, ROUGHEST_GLOSSY, surface.roughness), smoothstep(MIN_METAL, 1.0, surface.metallic));
}
