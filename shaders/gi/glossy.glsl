#include "include/surface.glsl"
#include "shared.glsl"

// How much of a surface's reflection comes from a glossy cone. On a rough non-metal the lobe is so
// wide and faint that the diffuse light stands in for it. A metal has no other lobe to hide that behind.
float glossyShare(Surface surface) {
    return max(1.0 - smoothstep(MAX_GLOSSY_ROUGHNESS - 0.15, MAX_GLOSSY_ROUGHNESS, surface.roughness), smoothstep(MIN_GLOSSY_METALLIC, 1.0, surface.metallic));
}
