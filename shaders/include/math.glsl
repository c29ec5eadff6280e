// Small helpers that every shader may use.

const float PI = 3.14159265;
// Farther than anything in a scene, and still safe to add to.
const float FAR = 1e30;

#define saturate(value) clamp(value, 0.0, 1.0)

float square(float value) { return value * value; }
float minComponent(vec3 v) { return min(v.x, min(v.y, v.z)); }
float maxComponent(vec3 v) { return max(v.x, max(v.y, v.z)); }
float luminance(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }
float shareOf(float part, vec3 whole) { return saturate(part / max(luminance(whole), 1e-30)); }

// Axes whose third is `normal`, by the branchless method of Duff et al. (2017).
mat3 axesAround(vec3 normal) {
    float side = normal.z >= 0.0 ? 1.0 : -1.0;
    float a = -1.0 / (side + normal.z);
    float b = normal.x * normal.y * a;
    return mat3(vec3(1.0 + side * normal.x * normal.x * a, side * b, -side * normal.x),
                vec3(b, side + normal.y * normal.y * a, -normal.y),
                normal);
}
