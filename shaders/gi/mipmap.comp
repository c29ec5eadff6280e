#version 460
// Gives each element the mean of the finer ones that face the same way and that its cell can see.
#define BOUNCED_ACCESS
#define RADIANCE_ACCESS
#define SHARES_ACCESS
#include "gi/element.glsl"

// What a mean of finer elements counts as, should they scroll away.
const float MEAN_CONES = 16.0;

void main() {
    Element element = ownElement();
    if (!element.exists || !hasFinerCells(element)) return;
    vec3 forward = linkDirection(element.link), axis = abs(forward);
    vec3 far_child = firstChildOf(element) + max(forward, 0.0), wrap = volume.levels[element.level - 1].wrap;
    uint bit = 1u << element.link;

    vec3 leaving = vec3(0.0), arriving = vec3(0.0);
    float count = 0.0, from_sky = 0.0;
    // Four rows of fine cells run along the coarse link. Each is followed to its first cut, from a
    // cell that sees the coarse centre, so that nothing across a wall is ever counted.
    for (int row = 0; row < 4; ++row) {
        vec3 cell = far_child + axis.yzx * float(row & 1) + axis.zxy * float(row >> 1);
        if ((imageLoad(cells, wrapped(cell + wrap, element.level - 1)).x & SEES_PARENT) == 0u) cell -= forward;
        ivec3 texel = wrapped(cell + wrap, element.level - 1);
        uint word = imageLoad(cells, texel).x;
        bool sees = (word & SEES_PARENT) != 0u;
        if ((word & bit) == 0u && isInWindow(cell + forward)) {
            texel = wrapped(cell + forward + wrap, element.level - 1);
            word = imageLoad(cells, texel).x;
        }
        if (sees && (word & bit) != 0u) {
            ivec2 fine = elementAt(texel, word, element.link);
            leaving += unpackRgbe(imageLoad(radiance, fine).x);
            arriving += imageLoad(bounced_light, fine).rgb;
            count += 1.0;
#if DRIFTS
            from_sky += luminance(imageLoad(bounced_light, fine).rgb) * imageLoad(bounced_shares, fine).x;
#endif
        }
    }
    if (count == 0.0) return;
    imageStore(bounced_light, element.texel, vec4(arriving / count, -MEAN_CONES));
    imageStore(radiance, element.texel, recordOf(element, leaving / count));
#if DRIFTS
    imageStore(bounced_shares, element.texel, vec4(shareOf(from_sky, arriving)));
#endif
}
