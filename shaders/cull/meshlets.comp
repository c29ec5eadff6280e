#version 460
// Writes a draw for each meshlet of a group that a view may see, at the coarsest level that it cannot tell from the full one.
#include "shared.glsl"
#include "include/math.glsl"

layout(local_size_x = GROUP_MESHLETS) in;
layout(push_constant) uniform WorkBlock { uint group_count, phase; };
layout(std140) uniform ViewBlock { CulledView views[MAX_VIEWS]; };
layout(std430) readonly buffer GroupBlock { CulledGroup groups[]; };
layout(std430) readonly buffer MeshletBlock { MeshletLevels meshlets[]; };
// A meshlet and an instance.
layout(std430) readonly buffer PlacedBlock { uvec2 placed[]; };
layout(std430) readonly buffer InstanceBlock { mat3x4 instances[]; };
layout(std430) readonly buffer DepthBlock { float depths[]; };
layout(std430) buffer SeenBlock { uint was_seen[]; };
struct Draw { uint index_count, instance_count, first_index, vertex_offset, first_instance; };
layout(std430) writeonly buffer DrawBlock { Draw draws[]; };
layout(std430) writeonly buffer CountBlock { uint counts[]; };
layout(std430) buffer TallyBlock { uint tally[2]; };

const uint FIRST_PHASE = 1u, SECOND_PHASE = 2u;
// Keeps a surface from hiding its own box.
const float DEPTH_SLACK = 1.0001;
// More than a vertex moves when it is snapped to the device's grid.
const float SNAP_CELLS = 0.01;
// The level is taken in which a box spans up to this many cells each way.
const float SPANNED_CELLS = 4.0;
shared uint drawn[GROUP_MESHLETS / 32], triangle_count;

bool isInside(vec4 plane, vec3 centre, vec3 half_size) { return dot(plane, vec4(centre, 1.0)) + dot(abs(plane.xyz), half_size) >= 0.0; }

bool isInFrustum(mat4 clip_from_relative, vec3 centre, vec3 half_size) {
    mat4 rows = transpose(clip_from_relative);
    return isInside(rows[3] + rows[0], centre, half_size) && isInside(rows[3] - rows[0], centre, half_size)
        && isInside(rows[3] + rows[1], centre, half_size) && isInside(rows[3] - rows[1], centre, half_size);
}

bool isHidden(CulledView view, vec3 centre, vec3 half_size, bool is_asked) {
    vec3 low = vec3(FAR), high = vec3(-FAR);
    bool is_open = !is_asked || view.level_count == 0;
    for (int corner = 0; corner < 8; ++corner) {
        vec4 projected = view.cells_from_relative * vec4(centre + half_size * (vec3(corner & 1, corner >> 1 & 1, corner >> 2) * 2.0 - 1.0), 1.0);
        is_open = is_open || projected.w < NEAR_M;
        low = min(low, projected.xyz / max(projected.w, NEAR_M));
        high = max(high, projected.xyz / max(projected.w, NEAR_M));
    }
    vec4 span = clamp(vec4(low.xy - SNAP_CELLS, high.xy + SNAP_CELLS), vec4(0.0), vec2(view.cell_count - 1).xyxy);
    int level = min(int(ceil(log2(max(max(span.z - span.x, span.w - span.y) / SPANNED_CELLS, 1.0)))), view.level_count - 1);
    ivec2 count = view.cell_count, first = ivec2(span.xy) >> max(level, 0), last = ivec2(span.zw) >> max(level, 0);
    int start = int(view.first_cell);
    for (int finer = 0; finer < level; ++finer) {
        start += count.x * count.y;
        count = (count + 1) / 2;
    }
    for (ivec2 at = first; !is_open && at.y <= last.y; at = at.x < last.x ? ivec2(at.x + 1, at.y) : ivec2(first.x, at.y + 1)) {
        is_open = depths[start + at.y * count.x + at.x] <= high.z * DEPTH_SLACK;
    }
    return !is_open;
}

void main() {
    uint job = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x, own = gl_LocalInvocationIndex;
    if (job >= group_count) return;
    if (own < drawn.length()) drawn[own] = 0u;
    if (own == 0u) triangle_count = 0u;
    barrier();

    CulledGroup group = groups[job];
    uint count = uint(abs(group.count)), index = group.first + (group.count < 0 ? count - 1u - own : own);
    Draw draw = Draw(0u, 0u, 0u, 0u, 0u);
    if (own < count) {
        CulledView view = views[group.view];
        uvec2 entry = placed[index];
        MeshletLevels meshlet = meshlets[entry.x];
        mat3x4 rows = instances[entry.y];
        mat3 stretching = transpose(mat3(rows));
        vec3 centre = vec4(meshlet.centre, 1.0) * rows - view.origin;
        vec3 half_size = mat3(abs(stretching[0]), abs(stretching[1]), abs(stretching[2])) * meshlet.half_size;
        half_size += 1e-6 * (maxComponent(abs(centre) + abs(view.origin)) + half_size);
        float distance_m = length(max(abs(centre) - half_size, 0.0));

        bool is_seen = distance_m <= view.reach_m && isInFrustum(view.clip_from_relative, centre, half_size);
        bool is_in_first = is_seen && was_seen[index] != 0u;
        is_seen = is_seen && !isHidden(view, centre, half_size, is_seen);
        if (phase == SECOND_PHASE) was_seen[index] = uint(is_seen);
        if (phase == FIRST_PHASE ? is_in_first : is_seen && !(phase == SECOND_PHASE && is_in_first)) {
            float stretch = maxComponent(vec3(length(stretching[0]), length(stretching[1]), length(stretching[2])));
            bvec3 may = lessThan(meshlet.errors_m.yzw, vec3((view.error_m.x + view.error_m.y * distance_m) / stretch));
            uvec4 firsts = meshlet.first_indices, lengths = meshlet.index_counts;
            uvec2 level = may.z ? uvec2(firsts.w, lengths.w) : may.y ? uvec2(firsts.z, lengths.z) : may.x ? uvec2(firsts.y, lengths.y) : uvec2(firsts.x, lengths.x);
            draw = Draw(level.y, 1u, level.x, 0u, entry.y);
            atomicOr(drawn[own / 32u], 1u << own % 32u);
            atomicAdd(triangle_count, level.y / 3u);
        }
    }
    barrier();

    uint before = bitCount(drawn[own / 32u] & (1u << own % 32u) - 1u), total = 0u;
    for (uint word = 0u; word < drawn.length(); ++word) {
        before += word < own / 32u ? bitCount(drawn[word]) : 0u;
        total += bitCount(drawn[word]);
    }
    // The empty ones come last, for a device that takes no count.
    if (own < count) draws[group.first_draw + (draw.instance_count != 0u ? before : total + own - before)] = draw;
    if (own == 0u) {
        counts[job] = total;
        atomicAdd(tally[0], total);
        atomicAdd(tally[1], triangle_count);
    }
}
