// GGX and sheen. `microfacet.rs` in the path tracer is its twin.
#include "include/random.glsl"

const float MIN_ROUGHNESS = 0.045;
const float MIN_VIEW_COSINE = 1e-4;

float alphaOf(float roughness) { return square(max(roughness, MIN_ROUGHNESS)); }
float schlickWeight(float cosine) { return square(square(1.0 - cosine)) * (1.0 - cosine); }
// `fresnel` is the colour that is reflected head on, and the share at a grazing angle.
vec3 schlick(vec4 fresnel, float cosine) { return mix(fresnel.rgb, fresnel.aaa, schlickWeight(cosine)); }
float smithTerm(float cosine, float alpha) { return sqrt(cosine * cosine * (1.0 - alpha * alpha) + alpha * alpha); }

// A bent normal may face away from the viewer, who is then taken to graze the surface.
vec3 raisedView(vec3 normal, vec3 to_viewer) {
    return normalize(to_viewer + normal * max(MIN_VIEW_COSINE - dot(normal, to_viewer), 0.0));
}

vec3 ggx(vec4 fresnel, float alpha, vec3 normal, vec3 to_viewer, vec3 to_light) {
    vec3 halfway = normalize(to_light + to_viewer);
    // The sine comes from a cross product, since 1 − cos² cancels to nothing on polished surfaces.
    vec3 sine = cross(normal, halfway);
    float distribution = square(alpha / (dot(sine, sine) + square(alpha * dot(normal, halfway)))) / PI;
    float cos_view = max(dot(normal, to_viewer), MIN_VIEW_COSINE), cos_light = max(dot(normal, to_light), 0.0);
    float visibility = 0.5 / (cos_light * smithTerm(cos_view, alpha) + cos_view * smithTerm(cos_light, alpha));
    return schlick(fresnel, saturate(dot(halfway, to_light))) * (distribution * visibility);
}

// A sample of the distribution of visible normals (VNDF), by the spherical caps of Dupuy and Benyoub (2023).
vec3 sampleVndf(vec3 normal, vec3 to_viewer, float alpha, vec2 point) {
    mat3 axes = axesAround(normal);
    vec3 stretch = vec3(alpha, alpha, 1.0);
    vec3 view = normalize(to_viewer * axes * stretch);
    float z = (1.0 - point.x) * (1.0 + view.z) - view.z;
    return normalize(axes * ((vec3(onCircle(point.y) * sqrt(max(1.0 - z * z, 0.0)), z) + view) * stretch));
}

// Smith's G2 / G1: the weight of a direction mirrored by such a normal, before Fresnel.
float smithG2OverG1(float cos_view, float cos_light, float alpha) {
    cos_light = max(cos_light, 0.0);
    float view = smithTerm(cos_view, alpha);
    return cos_light * (cos_view + view) / (cos_light * view + cos_view * smithTerm(cos_light, alpha));
}

// The "Charlie" distribution with Ashikhmin's visibility.
float sheenLobe(float roughness, vec3 normal, vec3 to_viewer, vec3 to_light) {
    const float MIN_SHEEN_ROUGHNESS = 0.2;
    float sharpness = 1.0 / square(max(roughness, MIN_SHEEN_ROUGHNESS)), sine = length(cross(normal, normalize(to_light + to_viewer)));
    float cos_view = max(dot(normal, to_viewer), MIN_VIEW_COSINE), cos_light = max(dot(normal, to_light), 0.0);
    return (2.0 + sharpness) * pow(max(sine, 1e-6), sharpness) / (8.0 * PI * (cos_light + cos_view - cos_light * cos_view));
}

// What further bounces between the facets multiply a lobe by, whose first reflects `albedo` of white light.
vec3 multipleScattering(vec3 f0, float albedo) { return 1.0 + f0 * (1.0 / albedo - 1.0); }
