// For passes that run on pages of elements: one group for each page.
#include "gi/volume.glsl"
#include "include/random.glsl"

layout(local_size_x = PAGE_ELEMENTS) in;
layout(std430) readonly buffer PageBlock { Page pages[]; };
layout(push_constant) uniform PageCount { uint page_count; };

struct Element {
    bool exists;
    ivec2 texel;
    // How often its chunk has had its turn.
    uint turn;
    // Where its page starts in what the pass has uploaded.
    uint source;
    int level;
    vec3 cell;
    uint link;
    // In cells.
    vec3 position;
    vec3 normal;
    vec3 albedo;
    // None for a lamp, which is sampled instead.
    vec3 emission;
    uint plane;
};

// Groups are laid out in rows, since one row cannot hold the pages of a large volume.
uint pageIndex() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

ivec2 ownTexel(Page page) { return poolTexel(page.first + min(gl_LocalInvocationIndex, page.count - 1u)); }

Element decodeElement(Page page, uvec4 stored) {
    Element element;
    element.exists = pageIndex() < page_count && gl_LocalInvocationIndex < page.count;
    element.texel = ownTexel(page);
    element.turn = page.turn;
    element.source = page.source;
    element.level = int(page.place >> 24);
    uvec3 corner = uvec3(page.place) >> uvec3(0, 8, 16) & 255u;
    element.cell = vec3(ivec3(corner + (uvec3(stored.x) >> uvec3(0, 4, 8) & 15u)));
    element.link = stored.x >> 12 & 7u;
    element.position = element.cell + 0.5 + linkDirection(element.link) * (float(int(stored.x >> 16)) / 65535.0);
    element.normal = normalize(unpackSigned(stored.y, 10));
    element.albedo = vec3(ivec3(uvec3(stored.z) >> uvec3(0, 10, 20) & 1023u)) / 1023.0;
    bool is_lamp = (stored.z & IS_LAMP) != 0u;
    element.emission = is_lamp ? vec3(0.0) : unpackRgbe(stored.w);
    element.plane = packSigned(element.normal, 8) | stored.x >> 25 << 24 | uint(is_lamp) << 31;
    return element;
}

Page ownPage() { return pages[min(pageIndex(), page_count - 1u)]; }

Element ownElement() {
    Page page = ownPage();
    return decodeElement(page, imageLoad(elements, ownTexel(page)));
}

// A number that depends on where the element is, and not on where the pool has put it.
uint seedOf(Element element) {
    uvec3 texel = uvec3(texelOf(element.level, element.cell));
    return hash(texel.x | texel.y << 8 | texel.z << 16 | element.link << 28);
}

// Rounding is dithered, since the feedback of bounces would multiply any bias.
uvec4 recordOf(Element element, vec3 leaving) {
    return uvec4(packRgbe(leaving, unit(seedOf(element) + element.turn * GOLDEN_STEP) * 0.999), element.plane, 0u, 0u);
}

// Where its cell starts in the next finer level.
vec3 firstChildOf(Element element) {
    return 2.0 * (element.cell - volume.levels[max(element.level - 1, 0)].parent_shift);
}

bool hasFinerCells(Element element) { return element.level > 0 && isInWindow(firstChildOf(element)); }
