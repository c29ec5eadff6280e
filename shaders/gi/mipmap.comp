#version 460
// Gives each surfel the mean of the finer ones that face the same way and that its cell can see.
#define BOUNCED_ACCESS
#define RADIANCE_ACCESS
#define SHARES_ACCESS
#include "gi/surfel.glsl"

// What a mean of finer surfels counts as, should they scroll away.
const float MEAN_CONES = 16.0;

void main() {
    Surfel surfel = ownSurfel();
    if (!surfel.exists || !hasFinerCells(surfel)) return;
    vec3 forward = linkDirection(surfel.link), axis = abs(forward);
    vec3 far_child = firstChildOf(surfel) + max(forward, 0.0), wrap = volume.levels[surfel.level - 1].wrap;
    uint bit = 1u << surfel.link;

    vec3 leaving = vec3(0.0), arriving = vec3(0.0);
    float count = 0.0, from_sky = 0.0;
    // Four rows of fine cells run along the coarse link. Each is followed to its first cut, from a
    // cell that sees the coarse centre, so that nothing across a wall is ever counted.
    for (int row = 0; row < 4; ++row) {
        vec3 cell = far_child + axis.yzx * float(row & 1) + axis.zxy * float(row >> 1);
        if ((imageLoad(cells, wrapped(cell + wrap, surfel.level - 1)).x & SEES_PARENT) == 0u) cell -= forward;
        ivec3 texel = wrapped(cell + wrap, surfel.level - 1);
        uint word = imageLoad(cells, texel).x;
        bool sees = (word & SEES_PARENT) != 0u;
        if ((word & bit) == 0u && isInWindow(cell + forward)) {
            texel = wrapped(cell + forward + wrap, surfel.level - 1);
            word = imageLoad(cells, texel).x;
        }
        ivec2 fine = surfelAt(texel, word, surfel.link);
        uvec2 record = sees && (word & bit) != 0u ? imageLoad(radiance, fine).xy : uvec2(0u);
        if (!isStubPlane(record.y)) {
            leaving += unpackRgbe(record.x);
            arriving += imageLoad(bounced_light, fine).rgb;
            count += 1.0;
#if SKY_CHANGES
            from_sky += luminance(imageLoad(bounced_light, fine).rgb) * imageLoad(bounced_shares, fine).x;
#endif
        }
    }
    if (count == 0.0) return;
    imageStore(bounced_light, surfel.texel, vec4(arriving / count, -MEAN_CONES));
    imageStore(radiance, surfel.texel, recordOf(surfel, leaving / count));
#if SKY_CHANGES
    imageStore(bounced_shares, surfel.texel, vec4(shareOf(from_sky, arriving)));
#endif
}
