#version 460
// Turns surfels' new bounced light into radiance. It is apart from `bounce`, so that no cone's
// result depends on which other cones have finished.
#define RADIANCE_ACCESS
#include "gi/fixture.glsl"
#include "gi/surfel.glsl"

// Averages with the surfels beside this one on the same surface. Their cells are linked to its own,
// so no wall lies between.
vec3 smoothed(Surfel surfel, vec3 own) {
    vec3 wrap = volume.levels[surfel.level].wrap, sum = own;
    uint word = imageLoad(cells, wrapped(surfel.cell + wrap, surfel.level)).x;
    float count = 1.0;
    for (uint side = 0u; side < (surfel.link == NO_LINK ? 0u : 4u); ++side) {
        uint link = ((surfel.link & 6u) + 2u + side) % 6u;
        ivec3 texel = wrapped(clamp(surfel.cell + linkDirection(link), 0.0, SIDE - 1.0) + wrap, surfel.level);
        uint other = imageLoad(cells, texel).x;
        if ((word >> link & 1u) == 0u && (other >> surfel.link & 1u) != 0u) {
            vec4 light = imageLoad(bounced_light, surfelAt(texel, other, surfel.link));
            sum += light.rgb;
            count += float(light.a != 0.0);
        }
    }
    return sum / count;
}

void main() {
    Surfel surfel = ownSurfel();
    vec4 bounced = imageLoad(bounced_light, surfel.texel);
    if (!surfel.exists || bounced.a < 0.0) return;
    vec3 direct = unpackRgbe(imageLoad(direct_light, surfel.texel).x);
#if HAS_PANES
    ivec3 beyond = texelOf(surfel.level, clamp(surfel.cell + linkDirection(surfel.link), 0.0, SIDE - 1.0));
    uint word = imageLoad(cells, beyond).x, link = surfel.link ^ 1u;
    if ((surfel.place & HAS_TINTS) != 0u && (word >> link & 1u) != 0u) {
        ivec2 twin = surfelAt(beyond, word, link);
        // An object may have cut the link from the other side, and only a pane's twin has the same light around it.
        vec3 behind = (imageLoad(surfels, twin).x & HAS_TINTS) != 0u ? unpackRgbe(imageLoad(direct_light, twin).x) + imageLoad(bounced_light, twin).rgb : vec3(0.0);
        surfel.emission += tintOf(imageLoad(surfels, surfel.texel), 1u) * behind;
    }
#endif
    vec3 indirect = isCountedTwice(metresFromCells(surfel.level, surfel.position), surfel.place) ? vec3(0.0) : smoothed(surfel, bounced.rgb);
    imageStore(radiance, surfel.texel, recordOf(surfel, surfel.emission + surfel.albedo * (direct + indirect)));
}
