// What a cluster's pixels have in common, and what that says about a light.
#include "lights/filter.glsl"

#ifdef WRITES_SHAPES
#define SHAPE_ACCESS writeonly
#else
#define SHAPE_ACCESS readonly
#endif

// Taps that are this many texels apart miss only lines that the filter would hardly show.
const float TAP_SPACING = 2.5;
// Where a cluster would need more, its pixels ask for themselves.
const float MAX_TAPS = 49.0;
const float PARTLY_LIT = 0.5;

// A pixel as `shade` sees it.
struct Witness {
    vec3 position;
    vec3 normal;
};

// The surfaces of a cluster lie in a box, and between two parallel planes.
struct Cluster {
    vec3 centre;
    vec3 half_size;
    vec3 normal;
    // Of the planes, along the normal and from the centre.
    vec2 heights_m;
    // A box around the normals of all its triangles.
    vec3 min_normal;
    vec3 max_normal;
    // On one plane these are opposite corners.
    Witness nearest;
    Witness farthest;
    // Which of the tile's pixels they are, in a byte each.
    uint witnesses;
};

ivec2 pixelOf(ivec2 tile, int index) {
    return min(tile * LIGHT_TILE + ivec2(index % LIGHT_TILE, index / LIGHT_TILE), frame.size - 1);
}

float depthAt(ivec2 pixel) { return metresFromDepth(texelFetch(depth, pixel, 0).r); }

Witness witnessAt(ivec2 pixel) {
    return Witness(positionAt(frame.lens, pixel, min(depthAt(pixel), 1e9)), unpackSurface(imageLoad(surfaces, pixel)).flat_normal);
}

// The pixels of a tile from the first of `depths_m` to before the second. `member` is one of them.
Cluster gather(ivec2 tile, vec2 depths_m, ivec2 member) {
    vec3 normal = witnessAt(member).normal, min_normal = normal, max_normal = normal;
    vec4 low = vec4(FAR), high = vec4(-FAR);
    int nearest = 0, farthest = 0;
    float near_m = FAR, far_m = 0.0;
    for (int index = 0; index < LIGHT_TILE * LIGHT_TILE; ++index) {
        ivec2 pixel = pixelOf(tile, index);
        float depth_m = depthAt(pixel);
        if (depth_m < depths_m.x || depth_m >= depths_m.y) continue;
        Witness here = witnessAt(pixel);
        nearest = depth_m < near_m ? index : nearest;
        farthest = depth_m >= far_m ? index : farthest;
        near_m = min(near_m, depth_m);
        far_m = max(far_m, depth_m);
        low = min(low, vec4(here.position, dot(here.position, normal)));
        high = max(high, vec4(here.position, dot(here.position, normal)));
        min_normal = min(min_normal, here.normal);
        max_normal = max(max_normal, here.normal);
    }
    vec3 centre = 0.5 * (low.xyz + high.xyz);
    return Cluster(centre, high.xyz - centre, normal, vec2(low.w, high.w) - dot(centre, normal), min_normal, max_normal,
                   Witness(centre, normal), Witness(centre, normal), uint(nearest | farthest << 8));
}

// Five texels along Z for each cluster. The near one's also have the depth at which the far one starts, and how many there are.
layout(rgba32ui) uniform SHAPE_ACCESS uimage3D shapes;

#ifdef WRITES_SHAPES
void storeCluster(ivec2 tile, int side, Cluster cluster, float split_m, int cluster_count) {
    ivec2 at = ivec2(tile.x, 2 * tile.y + side);
    imageStore(shapes, ivec3(at, 0), floatBitsToUint(vec4(cluster.centre, cluster.heights_m.x)));
    imageStore(shapes, ivec3(at, 1), floatBitsToUint(vec4(cluster.half_size, cluster.heights_m.y)));
    imageStore(shapes, ivec3(at, 2), uvec4(floatBitsToUint(cluster.normal), cluster.witnesses));
    imageStore(shapes, ivec3(at, 3), floatBitsToUint(vec4(cluster.min_normal, split_m)));
    imageStore(shapes, ivec3(at, 4), uvec4(floatBitsToUint(cluster.max_normal), cluster_count));
}
#else
int clusterCount(ivec2 tile) { return int(imageLoad(shapes, ivec3(tile.x, 2 * tile.y, 4)).w); }

Cluster loadCluster(ivec2 tile, int side) {
    ivec2 at = ivec2(tile.x, 2 * tile.y + side);
    vec4 centre = uintBitsToFloat(imageLoad(shapes, ivec3(at, 0))), half_size = uintBitsToFloat(imageLoad(shapes, ivec3(at, 1)));
    uvec4 normal = imageLoad(shapes, ivec3(at, 2));
    return Cluster(centre.xyz, half_size.xyz, uintBitsToFloat(normal.xyz), vec2(centre.w, half_size.w),
                   uintBitsToFloat(imageLoad(shapes, ivec3(at, 3)).xyz), uintBitsToFloat(imageLoad(shapes, ivec3(at, 4)).xyz),
                   witnessAt(pixelOf(tile, int(normal.w & 255u))), witnessAt(pixelOf(tile, int(normal.w >> 8))), normal.w);
}
#endif

// No less than the greatest height of a light over the planes of a cluster's triangles. For a sun it is a cosine.
float maxHeight(Cluster cluster, Light light) {
    vec3 way = light.kind == SUN ? -light.direction : light.position - cluster.centre;
    vec3 slack = light.kind == SUN ? vec3(0.0) : cluster.half_size * max(-cluster.min_normal, cluster.max_normal);
    return dot(max(way * cluster.min_normal, way * cluster.max_normal) + slack, vec3(1.0));
}

// No less than a point or spot light gives any of a cluster.
float maxLux(Cluster cluster, Light light) {
    float distance_m = length(max(abs(light.position - cluster.centre) - cluster.half_size, 1e-4));
    return luminance(light.intensity) * min(maxHeight(cluster, light) / distance_m, 1.0) / square(distance_m);
}

// 1 if the filter would find light all over a cluster, 0 if nowhere, and otherwise PARTLY_LIT.
float sharedShadow(Cluster cluster, Light light) {
    vec3 push = cluster.normal * NORMAL_PUSH_TEXELS;
    float lit = round(shadowTap(locateShadow(light, cluster.centre, cluster.normal, push, 1.0), vec2(0.0)));
    // If the plane that lies farther from the light is lit, so is all. If the nearer one is dark, so is all.
    float height_m = lit == 1.0 ? cluster.heights_m.x : cluster.heights_m.y;
    ShadowPoint point = locateShadow(light, cluster.centre + cluster.normal * height_m, cluster.normal, push, 1.0);

    vec2 reach = cluster.half_size * mat2x3(abs(point.per_metre[0]), abs(point.per_metre[1]));
    reach += abs(cluster.normal * point.per_metre * height_m) + filterRadius(light);
    vec2 gaps = max(ceil(2.0 * reach / TAP_SPACING), 1.0), at = vec2(0.0);
    vec3 way = light.kind == SUN ? -light.direction : light.position - cluster.centre;
    bool is_even = !hasSize(light) && dot(cluster.normal, way) > 0.0
                && all(lessThanEqual(reach, point.room)) && (gaps.x + 1.0) * (gaps.y + 1.0) <= MAX_TAPS;
    while (is_even && at.y <= gaps.y) {
        vec4 tap = tintedTap(point, reach * (2.0 * at / gaps - 1.0));
        is_even = tap.a == lit && maxComponent(tap.rgb) * lit == 0.0;
        at = at.x < gaps.x ? vec2(at.x + 1.0, at.y) : vec2(0.0, at.y + 1.0);
    }
    return is_even ? lit : PARTLY_LIT;
}

// Before shadows.
float luxAt(Witness witness, Light light) {
    vec3 to_light;
    float distance_m, lux = luminance(arrivingLight(light, witness.position, to_light, distance_m));
    return lux * max(dot(witness.normal, to_light), 0.0);
}

// The lit share, and whether that can stand for other pixels. It cannot behind a pane.
vec2 shadowAt(Witness witness, Light light) {
    vec3 to_light;
    float distance_m;
    arrivingLight(light, witness.position, to_light, distance_m);
    float lit = shadowAt(light, witness.position, witness.normal, vec3(0.0), to_light, distance_m, 0.0, true).a * step(0.0, dot(witness.normal, to_light));
    vec4 tap = tintedTap(locateShadow(light, witness.position, witness.normal, witness.normal, 0.0), vec2(0.0));
    return vec2(lit, maxComponent(tap.rgb) * tap.a == 0.0);
}
