// A bit for each of a list's lights, that a workgroup sets, and the places that the marked ones have among themselves.
shared uint marks[WORDS], marks_before[WORDS + 1];
shared vec2 partial_sums[LANES];

bool isMarked(uint index) { return (marks[index / 32u] >> index % 32u & 1u) != 0u; }

void mark(uint index, bool is_set) { atomicOr(marks[index / 32u], uint(is_set) << index % 32u); }

void unmark(uint index, bool is_cleared) { atomicAnd(marks[index / 32u], ~(uint(is_cleared) << index % 32u)); }

// All of the workgroup calls these three together.
void clearMarks(uint count) {
    barrier();
    for (uint word = gl_LocalInvocationIndex; 32u * word < count; word += LANES) marks[word] = 0u;
    barrier();
}

uint countMarks(uint count) {
    barrier();
    uint words = (count + 31u) / 32u, total = 0u;
    if (gl_LocalInvocationIndex == 0u) {
        for (uint word = 0u; word < words; ++word) {
            marks_before[word] = total;
            total += bitCount(marks[word]);
        }
        marks_before[words] = total;
    }
    barrier();
    return marks_before[words];
}

// In the same order every time.
vec2 sumOverLanes(vec2 own) {
    barrier();
    partial_sums[gl_LocalInvocationIndex] = own;
    barrier();
    vec2 sum = vec2(0.0);
    for (uint lane = 0u; lane < LANES; ++lane) sum += partial_sums[lane];
    return sum;
}

// After `countMarks`.
uint rankOf(uint index) { return marks_before[index / 32u] + bitCount(marks[index / 32u] & (1u << index % 32u) - 1u); }
