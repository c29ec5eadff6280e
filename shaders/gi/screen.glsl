// What the screen knows better than the voxels: which pixels to trace for, and where their cones may start.
#include "gi/seen.glsl"
#include "gi/tap.glsl"
#include "gi/volume.glsl"
#include "include/motion.glsl"

// The pixel that a texel traces for. That is its block's usual one, unless an edge runs through the
// block: then it is the nearest corner on the black squares of a chessboard, and the farthest on the
// white. So both sides of an edge, and thin things, get cones.
ivec2 pickPixel(ivec2 texel, out float depth_m) {
    const float EDGE_STEP = 0.03;
    ivec2 picked = min(texel * BLOCK + USUAL_PIXEL, frame.size - 1);
    depth_m = depthAt(picked);
#if BLOCK > 1
    float order = ((texel.x ^ texel.y) & 1) == 0 ? 1.0 : -1.0;
    for (int corner = int(USUAL_PIXEL == 0); corner < 4; ++corner) {
        ivec2 pixel = min(texel * BLOCK + ivec2(corner & 1, corner >> 1) * (BLOCK - 1), frame.size - 1);
        float other_m = depthAt(pixel);
        if (other_m < FAR && (depth_m == FAR || (depth_m - other_m) * order > EDGE_STEP * depth_m)) {
            picked = pixel;
            depth_m = other_m;
        }
    }
#endif
    return picked;
}

// Finds a cell near a surface whose centre is on the same side of every wall. In an inner corner
// the nearest one is not: the search then crosses the wall that is in the way, and at last backs
// off towards the camera. A centre that the camera sees needs less checking.
bool findStartCell(int level, ivec2 pixel, vec3 position, vec3 normal, out vec3 cell) {
    const int CROSSINGS = 3, RETREATS = 3;
    // Both ways are known to be free, and they take the point clear of the walls of a corner.
    const float CLEARANCE = 0.2;
    float camera_cells = metresToCamera(position) / cellMetres(level);
    vec3 point = cellsFromMetres(level, position), to_camera = freeWay(position, normal);
    // The voxels of an object that moves can lag behind it.
    float lag = motionVectorAt(pixel).xyz != vec3(0.0) ? MAX_LAG_CELLS : 0.0;
    vec3 clear = point + normal * (CLEARANCE + lag) + to_camera * min(CLEARANCE, camera_cells);
    // From this high, the nearest centre is in front of the surface.
    vec3 next = floor(point + normal * (0.5 * dot(abs(normal), vec3(1.0)) + 0.01));
    cell = clamp(next, 0.0, SIDE - 1.0);
    bool is_found = false;
    for (int attempt = 0; attempt <= CROSSINGS + RETREATS && !is_found; ++attempt) {
        if (attempt > CROSSINGS) {
            clear = point + to_camera * min(float(1 << (attempt - CROSSINGS)), camera_cells);
            next = floor(clear);
        }
        cell = clamp(next, 0.0, SIDE - 1.0);
        vec3 seen = project(frame.lens, metresFromCells(level, cell + 0.5));
        float margin_m = 4.0 * pixelMetres(seen.z);
        // A see-through layer knows nothing of what stands before it.
        bool is_seen = IS_LAYER == 0 && isOnScreen(seen) && seen.z + margin_m < depthAt(ivec2(seen.xy));
        uint link = blockingLinkNearby(level, cell, clear, !is_seen, true);
        is_found = link == NO_LINK && (attempt > CROSSINGS || dot(cell + 0.5 - point, normal) > 0.0);
        next = cell + linkDirection(link);
    }
    return is_found;
}
