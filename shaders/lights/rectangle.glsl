// The light of a rectangle, before shadows.
#include "include/brdf.glsl"
#include "include/lights.glsl"

// The edges of a rectangle that looks narrower than this cancel to noise. It is widened, which changes
// its light by less than a ten-thousandth.
const float MIN_RECTANGLE_ANGLE = 0.005;

// What a surface sees of a rectangle, in axes whose third is its normal. The horizon may shorten each
// side to nothing, and closes the outline with a fifth.
struct Outline {
    vec3 starts[5];
    vec3 ends[5];
    // In cd/m².
    vec3 radiance;
};

Outline outlineOf(Light light, vec3 position, mat3 axes) {
    vec3 offset = light.position - position;
    float distance_m = max(length(offset), 1e-4);
    vec2 half_size = max(light.half_size, MIN_RECTANGLE_ANGLE * distance_m);
    vec3 centre = offset * axes, right = light.right * half_size.x * axes;
    vec3 up = cross(light.direction, light.right) * half_size.y * axes;
    vec3 corners[4] = vec3[](centre - right - up, centre - right + up, centre + right + up, centre + right - up);

    Outline outline;
    outline.starts[4] = outline.ends[4] = centre;
    for (int side = 0; side < 4; ++side) {
        vec3 a = corners[side], b = corners[(side + 1) % 4];
        bool sets = a.z > 0.0 && b.z <= 0.0, rises = a.z <= 0.0 && b.z > 0.0;
        vec3 crossing = sets || rises ? mix(a, b, a.z / (a.z - b.z)) : a;
        outline.starts[side] = a.z > 0.0 ? a : crossing;
        outline.ends[side] = b.z > 0.0 ? b : crossing;
        outline.starts[4] = sets ? crossing : outline.starts[4];
        outline.ends[4] = rises ? crossing : outline.ends[4];
    }
    float shown = dot(offset, light.direction) < 0.0 ? fadeOf(light, distance_m) : 0.0;
    outline.radiance = light.intensity * (shown / (4.0 * half_size.x * half_size.y));
    return outline;
}

vec3 towards(vec3 point) { return point * inversesqrt(max(dot(point, point), 1e-30)); }

// An arc's term in Lambert's formula. Over an outline they add up to ∫ ω dω.
vec3 arcTerm(vec3 start, vec3 end) {
    vec3 a = towards(start), b = towards(end), across = cross(a, b - a);
    float sine = length(across), cosine = dot(a, b);
    // Short arcs nearly cancel, and `atan` need not be exact enough for that.
    float stretch = sine < 0.1 && cosine > 0.0 ? 1.0 + sine * sine * (1.0 / 6.0 + sine * sine * (3.0 / 40.0))
                                               : atan(sine, cosine) / max(sine, 1e-12);
    return 0.5 * stretch * across;
}

// Exact.
vec3 rectangleLux(Outline outline) {
    float projected = 0.0;
    for (int side = 0; side < 5; ++side) projected += arcTerm(outline.starts[side], outline.ends[side]).z;
    return outline.radiance * max(projected, 0.0);
}

// The radiance that GGX reflects to the viewer, who is given in the outline's axes.
//
// Its facets have a cosine distribution once their slopes are divided by alpha. So Lambert's formula, on
// the facets that mirror the outline, gives the share of them that mirror the light. The rest of the BRDF
// changes slowly, and is taken at their mean. A side's facets lie on a curve, which is followed through
// the point that is nearest to the mirror direction, where an error would show.
vec3 rectangleGloss(Outline outline, vec4 fresnel, float alpha, vec3 to_viewer) {
    vec3 mirrored = vec3(-to_viewer.xy, to_viewer.z), stretch = vec3(1.0, 1.0, alpha), sum = vec3(0.0);
    for (int side = 0; side < 5; ++side) {
        vec3 a = outline.starts[side], b = outline.ends[side], along = b - a;
        vec3 aside = along - mirrored * dot(along, mirrored);
        float nearest = saturate(-dot(a, aside) / max(dot(aside, aside), 1e-30));
        // A wide lobe has no such point, and is served best by the middle.
        vec3 between = a + along * mix(nearest, 0.5, alpha);
        vec3 first = (towards(a) + to_viewer) * stretch, middle = (towards(between) + to_viewer) * stretch;
        sum += arcTerm(first, middle) + arcTerm(middle, (towards(b) + to_viewer) * stretch);
    }
    vec3 facet = towards(vec3(sum.xy * alpha, max(sum.z, 1e-12)));
    float cos_facet = saturate(dot(facet, to_viewer)), cos_light = max(2.0 * cos_facet * facet.z - to_viewer.z, 0.0);
    float cos_view = max(to_viewer.z, MIN_VIEW_COSINE);
    float visibility = 0.5 / (cos_light * smithTerm(cos_view, alpha) + cos_view * smithTerm(cos_light, alpha));
    float weight = 4.0 * visibility * cos_light * cos_facet / max(facet.z, 1e-3);
    return outline.radiance * schlick(fresnel, cos_facet) * (weight * max(sum.z, 0.0) / PI);
}
