// For passes that run on the vertices of movable objects: one group for each run.
#include "shared.glsl"

layout(local_size_x = RUN_VERTICES) in;
layout(std430) readonly buffer RunBlock { VertexRun runs[]; };
layout(push_constant) uniform RunCount { uint run_count; uint is_first; };

// Vertex buffers are packed tightly, which an array of vec3 is not.
#define LOAD3(floats, index) vec3(floats[3u * (index)], floats[3u * (index) + 1u], floats[3u * (index) + 2u])
#define STORE3(floats, index, v) { floats[3u * (index)] = v.x; floats[3u * (index) + 1u] = v.y; floats[3u * (index) + 2u] = v.z; }

// Whether this invocation has a vertex.
bool ownRun(out VertexRun run) {
    uint index = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    run = runs[min(index, run_count - 1u)];
    return index < run_count && gl_LocalInvocationIndex < run.count;
}
