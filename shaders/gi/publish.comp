#version 460
// Turns elements' new bounced light into radiance. It is apart from `bounce`, so that no cone's
// result depends on which other cones have finished.
#define RADIANCE_ACCESS
#include "gi/element.glsl"

// Averages with the elements beside this one on the same surface. Their cells are linked to its own,
// so no wall lies between.
vec3 smoothed(Element element, vec3 own) {
    vec3 wrap = volume.levels[element.level].wrap, sum = own;
    uint word = imageLoad(cells, wrapped(element.cell + wrap, element.level)).x;
    float count = 1.0;
    for (uint side = 0u; side < 4u; ++side) {
        uint link = ((element.link & 6u) + 2u + side) % 6u;
        ivec3 texel = wrapped(clamp(element.cell + linkDirection(link), 0.0, SIDE - 1.0) + wrap, element.level);
        uint other = imageLoad(cells, texel).x;
        if ((word >> link & 1u) == 0u && (other >> element.link & 1u) != 0u) {
            vec4 light = imageLoad(bounced_light, elementAt(texel, other, element.link));
            sum += light.rgb;
            count += float(light.a != 0.0);
        }
    }
    return sum / count;
}

void main() {
    Element element = ownElement();
    vec4 bounced = imageLoad(bounced_light, element.texel);
    if (!element.exists || bounced.a < 0.0) return;
    vec3 direct = unpackRgbe(imageLoad(direct_light, element.texel).x);
    imageStore(radiance, element.texel, recordOf(element, element.emission + element.albedo * (direct + smoothed(element, bounced.rgb))));
}
