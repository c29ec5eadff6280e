// What the screen knows better than the voxels: where cones may start, and the detail near them.
#include "gi/tap.glsl"
#include "gi/volume.glsl"

uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;
layout(rgba32f) uniform readonly image2D previous_hdr;

float depthAt(ivec2 pixel) { return metresFromDepth(texelFetch(depth, clamp(pixel, ivec2(0), frame.size - 1), 0).r); }

// The pixel that a texel traces for: the nearest corner of its block on the black squares of a
// chessboard, and the farthest on the white. So both sides of an edge, and thin things, get cones.
ivec2 pickPixel(ivec2 texel, out float depth_m) {
    ivec2 picked = texel * BLOCK;
    depth_m = depthAt(picked);
#if BLOCK > 1
    float order = ((texel.x ^ texel.y) & 1) == 0 ? 1.0 : -1.0;
    for (int corner = 1; corner < 4; ++corner) {
        ivec2 pixel = min(texel * BLOCK + ivec2(corner & 1, corner >> 1) * (BLOCK - 1), frame.size - 1);
        float other_m = depthAt(pixel);
        if (other_m < FAR && (depth_m == FAR || (other_m - depth_m) * order < 0.0)) {
            picked = pixel;
            depth_m = other_m;
        }
    }
#endif
    return picked;
}

// Finds a cell near a surface whose centre is on the same side of every wall. In an inner corner
// the nearest one is not. A centre that the camera sees will do; one that is off the screen or
// hidden from afar is checked against the planes of its cuts.
bool findStartCell(int level, vec3 position, vec3 normal, out vec3 cell) {
    const int CANDIDATES = 7;
    const float NEAR_CELLS = 3.0;
    vec3 point = cellsFromMetres(level, position), to_camera = normalize(-position);
    // From this high, the nearest centre is in front of the surface.
    vec3 lifted = point + normal * (0.5 * dot(abs(normal), vec3(1.0)) + 0.01);
    vec3 nearer = normalize(to_camera - normal * dot(to_camera, normal) + axesAround(normal)[0] * 1e-3);
    vec3 aside = cross(normal, nearer);
    bool is_found = false;
    for (int index = 0; index < CANDIDATES; ++index) {
        vec3 candidate = index == 0 ? lifted
                       : index == 1 ? lifted + nearer * 0.9
                       : index < 4 ? lifted + nearer * 0.4 + aside * (index == 2 ? 0.9 : -0.9)
                       : point + to_camera * float(1 << (index - 4));
        candidate = clamp(floor(candidate), 0.0, SIDE - 1.0);
        vec3 seen = project(frame.lens, metresFromCells(level, candidate + 0.5));
        float hidden_by = isOnScreen(seen) ? (seen.z - depthAt(ivec2(seen.xy))) / cellMetres(level) : FAR;
        bool fits = cellSees(level, candidate, point + normal * 0.25);
        if (hidden_by < 0.0 && fits || !is_found && (hidden_by < 0.0 || fits)) {
            cell = candidate;
            is_found = true;
        }
        if (fits && (hidden_by < 0.0 || hidden_by > NEAR_CELLS)) {
            cell = candidate;
            break;
        }
    }
    return is_found;
}

// What the last frame showed at a point, if it showed that point.
bool earlierRadiance(vec3 position, float tolerance_m, bool wants_lamps, out vec3 seen) {
    vec3 projected = project(frame.previous, position);
    vec4 texel = imageLoad(previous_hdr, clamp(ivec2(projected.xy), ivec2(0), frame.size - 1));
    seen = texel.rgb;
    return frame.has_history != 0u && isOnScreen(projected) && abs((wants_lamps ? abs(texel.a) : texel.a) - projected.z) < tolerance_m;
}
