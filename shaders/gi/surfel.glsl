// For passes that run on pages of surfels: one group for each page.
#include "gi/volume.glsl"
#include "include/random.glsl"

layout(local_size_x = PAGE_SURFELS) in;
layout(std430) readonly buffer PageBlock { Page pages[]; };
layout(push_constant) uniform PageCount { uint page_count; };

struct Surfel {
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
    // Of its plane, and blended from the vertices.
    vec3 normal, shading_normal;
    vec3 albedo;
    // None for an emitter that next-event estimation samples.
    vec3 emission;
    uint plane;
    bool is_stub, casts_shadow;
    // For a loose surfel, the word that says what it sees, where that lies among the details, and its `place`.
    uint sees, sees_at, place;
    // It depends on where the surfel is, and not on where the pool has put it.
    uint seed;
};

// Groups are laid out in rows, since one row cannot hold the pages of a large volume.
uint pageIndex() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

ivec2 ownTexel(Page page) { return poolTexel(page.first + min(gl_LocalInvocationIndex, page.count - 1u)); }

Surfel decodeSurfel(Page page, uvec4 stored) {
    Surfel surfel;
    surfel.exists = pageIndex() < page_count && gl_LocalInvocationIndex < page.count;
    surfel.texel = ownTexel(page);
    surfel.turn = page.turn;
    surfel.source = page.source;
    surfel.level = int(page.place >> 24);
    uvec3 corner = uvec3(page.place) >> uvec3(0, 8, 16) & 255u;
    surfel.cell = vec3(ivec3(corner + (uvec3(stored.x) >> uvec3(0, 4, 8) & 15u)));
    surfel.link = stored.x >> 12 & 7u;
    surfel.position = surfel.cell + 0.5 + linkDirection(surfel.link) * (float(int(stored.x >> 16)) / 65535.0);
    surfel.is_stub = (stored.y & IS_STUB) != 0u;
    surfel.normal = surfel.is_stub ? vec3(0.0, 1.0, 0.0) : unpackNormal(stored.y, NORMAL_BITS);
    vec3 bend = unpackSigned(stored.y >> 2 * NORMAL_BITS, 4);
    surfel.shading_normal = normalize(bend + surfel.normal * sqrt(max(1.0 - dot(bend, bend), 0.01)));
    uvec3 texel = uvec3(texelOf(surfel.level, surfel.cell));
    surfel.seed = hash(texel.x | texel.y << 8 | texel.z << 16 | surfel.link << 28);
    surfel.sees = 0u;
    surfel.sees_at = stored.w + 4u;
    surfel.place = stored.x;
#if HAS_DETAILS
    if (surfel.link == NO_LINK) {
        uvec3 position = uvec3(details[stored.w + 1u], details[stored.w + 2u], details[stored.w + 3u]);
        surfel.position = vec3(ivec3(corner)) + uintBitsToFloat(position);
        surfel.sees = details[surfel.sees_at];
        surfel.seed = hash(surfel.seed + position.x);
    }
#endif
    surfel.albedo = vec3(ivec3(uvec3(stored.z) >> uvec3(0, 10, 20) & 1023u)) / 1023.0;
    surfel.casts_shadow = (stored.z & CASTS_NO_SHADOW) == 0u;
    bool is_sampled_emitter = (stored.z & IS_EMITTER) != 0u;
    surfel.emission = is_sampled_emitter ? vec3(0.0) : emissionOf(stored);
    bool has_aperture = (stored.y & HAS_DETAIL) != 0u && surfel.link != NO_LINK;
    surfel.plane = (surfel.is_stub ? 0u : packSigned(surfel.normal, 8)) | stored.x >> 26 << 24 | uint(has_aperture) << 30 | uint(is_sampled_emitter) << 31;
    return surfel;
}

Page ownPage() { return pages[min(pageIndex(), page_count - 1u)]; }

Surfel ownSurfel() {
    Page page = ownPage();
    Surfel surfel = decodeSurfel(page, imageLoad(surfels, ownTexel(page)));
    surfel.exists = surfel.exists && !surfel.is_stub;
    return surfel;
}

// Rounding is dithered, since the feedback of bounces would multiply any bias.
uvec4 recordOf(Surfel surfel, vec3 leaving) {
    return uvec4(packRgbe(leaving, unit(surfel.seed + surfel.turn * GOLDEN_STEP) * 0.999), surfel.plane, 0u, 0u);
}

// Where its cell starts in the next finer level.
vec3 firstChildOf(Surfel surfel) {
    return 2.0 * (surfel.cell - volume.levels[max(surfel.level - 1, 0)].parent_shift);
}

bool hasFinerCells(Surfel surfel) { return surfel.level > 0 && surfel.link != NO_LINK && isInWindow(firstChildOf(surfel)); }
