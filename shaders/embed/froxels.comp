#version 460
// Traces a cone for each face of each froxel's ambient cube. A froxel that is hidden moves up to the surface that hides it, so the
// camera sees every point that is sampled, and none lies behind a wall.
#include "include/frame.glsl"
#include "gi/open_air.glsl"
#include "gi/steady.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform FaceBlock { FroxelFaces faces; };
uniform sampler2D depth;
uniform sampler3D previous_froxels;
// Alpha counts its cones.
layout(rgba16f) uniform writeonly image3D froxels;

// 16-bit floats would round the share of one more away.
const float MAX_CONES = 96.0;

void main() {
    ivec3 texel = ivec3(gl_GlobalInvocationID), size = imageSize(froxels);
    if (any(greaterThanEqual(texel, size))) return;
    const float SLICES = float(FROXEL_SLICES), OCTAVES = log2(FROXEL_FAR_M / FROXEL_NEAR_M);
    int face = texel.z / int(FROXEL_SLICES);
    ivec2 pixel = ivec2((vec2(texel.xy) + 0.5) / vec2(size.xy) * vec2(frame.size));
    float own_m = FROXEL_NEAR_M * exp2((float(texel.z % int(FROXEL_SLICES)) + 0.5) / SLICES * OCTAVES);
    float seen_m = metresFromDepth(texelFetch(depth, pixel, 0).r);
    vec3 position = positionAt(frame.lens, pixel, min(own_m, max(0.98 * seen_m - volume.finest_m, 0.5 * seen_m)));
    vec3 normal = faces.scene_from_axes[face % 3].xyz * (face < 3 ? 1.0 : -1.0), cell;

    int level = levelHolding(position, 0.5);
    bool is_found = findOpenCell(level, position, cell);
    uint place = hilbertIndex(texel.xy) + 1021u * uint(texel.z);
    vec3 direction = cosineDirection(normal, unit(place * ROOTS_STEP + frame.index * R2_STEP));
    vec3 light = radianceFrom(level, cell, position, direction);
#if HAS_EMITTERS
    uint fleeting;
    light += sampleEmittersRis(level, cell, position, normal, (place + frame.index) * GOLDEN_STEP, false, direction, fleeting);
#endif
    float live = levelWeight(LEVELS - 1, position);
    light = mix(volume.sky * skyOnSurface(normal), light, live) * faces.exposure;

    vec3 centre = positionAt(frame.lens, pixel, own_m), earlier = project(frame.previous, centre);
    float slice = clamp(log2(max(earlier.z, NEAR_M) / FROXEL_NEAR_M) / OCTAVES * SLICES, 0.5, SLICES - 0.5);
    vec2 from = vec2(texel.xy) + 0.5 + motionOf(centre, pixel) / vec2(frame.size) * vec2(size.xy);
    vec4 mean = textureLod(previous_froxels, vec3(from, slice + float(face) * SLICES) / vec3(size), 0.0);
    mean.rgb *= faces.exposure / faces.last_exposure;
    // What comes in from the side starts from the froxel at the edge.
    float most = frame.has_history == 0u ? 0.0 : isOnScreen(earlier) ? min(min(MAX_CONES, volume.history_cones), steadyFrames(level, cell)) : 4.0;
    float added = float((is_found || live == 0.0) && luminance(light) < FAR), cones = min(mean.a, most) + added;
    imageStore(froxels, texel, cones > 0.0 ? vec4(min(mix(mean.rgb, added > 0.0 ? light : vec3(0.0), added / cones), 65504.0), cones) : vec4(0.0));
}
