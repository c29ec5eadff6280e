#version 460
// A far lamp's map may be too coarse to hold a room. So a cone goes towards it from a cluster's witnesses, and if the voxels stop
// both, the lamp is taken off the cluster's list.
#define WRITES_LISTS
#define LIST_ACCESS
#include "gi/open_air.glsl"
#include "lights/cluster.glsl"
#include "lights/lists.glsl"

layout(local_size_x = LANES) in;

// How far above a witness its cone starts.
const float LIFT_CELLS = 0.05;

bool isBlocked(Witness witness, Light light) {
    int level = levelHolding(witness.position, 0.5);
    vec3 origin = witness.position + freeWay(witness.position, witness.normal) * (LIFT_CELLS * cellMetres(level)), cell;
    origin += witness.normal * (LIFT_CELLS * cellMetres(level));
    bool is_found = isInWindow(cellsFromMetres(level, origin)) && findOpenCell(level, origin, cell);
    vec3 to_light = normalize(light.position - origin);
    float reach_m = is_found ? GUARDED_TEXELS * texelMetres(light, origin) : 0.0;
    Cone cone = traverseDda(level, cell, origin, to_light, 1e-6, min(reach_m, 0.5 * distance(light.position, origin)), AS_SHADOW_RAY);
    return dot(to_light, witness.normal) <= 0.0 || !is_found
        || (cone.ending == ENDED_ON_SURFACE && (imageLoad(surfels, cone.surfel).z & CASTS_NO_SHADOW) == 0u && !isSeeThrough(cone.surfel));
}

void main() {
    ivec2 tile = ivec2(gl_WorkGroupID.xy);
    for (int side = clusterCount(tile) - 1; side >= 0; --side) {
        Cluster cluster = loadCluster(tile, side);
        ivec2 column = ivec2(tile.x, 2 * tile.y + side);
        uint lengths = imageLoad(cluster_lists, ivec3(column, LENGTHS)).x, shadowed = lengths & 0xffffu;
        for (uint index = gl_LocalInvocationIndex; index < shadowed + (lengths >> 16); index += LANES) {
            ivec3 at = ivec3(column, index < shadowed ? SHADOWED + int(index) : UNSHADOWED - int(index - shadowed));
            uint entry = imageLoad(cluster_lists, at).x;
            Light light = lightOf(entry);
            bool is_blocked = texelMetres(light, cluster.centre) > COARSE_TEXEL_M;
            for (int witness = 0; witness < 2 && is_blocked; ++witness) is_blocked = isBlocked(witness == 0 ? cluster.nearest : cluster.farthest, light);
            if (is_blocked) imageStore(cluster_lists, at, uvec4(weighed(entry, 0.0)));
        }
    }
}
