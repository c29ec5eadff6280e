// The sun, the moon and the stars. `scene/sky/bodies.rs` has the twins of these functions, without the soft edges.
#include "include/math.glsl"

struct Star { vec3 direction; vec3 lux; };
layout(std140) readonly buffer BodiesBlock { SkyBodies sky_bodies; };
layout(std430) readonly buffer StarBlock { Star sky_stars[]; };

vec3 starsTowards(vec3 direction) {
    vec3 among_stars = mat3(sky_bodies.stars_from_scene) * direction, size = abs(among_stars);
    uint axis = size.x == maxComponent(size) ? 0u : size.y == maxComponent(size) ? 1u : 2u;
    vec3 on_cube = axis == 0u ? among_stars.yzx : axis == 1u ? among_stars.zxy : among_stars;
    uvec2 cell = min(uvec2((on_cube.xy / abs(on_cube.z) + 1.0) * float(STAR_CELLS / 2u)), STAR_CELLS - 1u);
    Star star = sky_stars[((2u * axis + uint(on_cube.z < 0.0)) * STAR_CELLS + cell.y) * STAR_CELLS + cell.x];
    vec3 offset = among_stars - star.direction;
    float variance = square(sky_bodies.star_radius);
    float bell = exp(dot(offset, offset) / (-2.0 * variance)) / (2.0 * PI * variance);
    return star.lux * sky_bodies.star_gain * exp(-sky_bodies.air_depth / max(direction.y, 1e-3)) * bell;
}

float discTowards(vec3 direction, vec3 centre) {
    return saturate((DISC_RADIUS - distance(direction, centre)) / sky_bodies.pixel_angle + 0.5);
}

vec3 bodiesTowards(vec3 direction) {
    vec3 on_moon = (direction - sky_bodies.moon) / max(DISC_RADIUS, distance(direction, sky_bodies.moon));
    vec3 normal = on_moon - sky_bodies.moon * sqrt(saturate(1.0 - dot(on_moon, on_moon)));
    vec3 moon = sky_bodies.moon_radiance * saturate(dot(normal, sky_bodies.sun) * DISC_RADIUS / sky_bodies.pixel_angle + 0.5);
    vec3 night = mix(starsTowards(direction), moon, discTowards(direction, sky_bodies.moon));
    return direction.y < 0.0 ? vec3(0.0) : night + sky_bodies.sun_radiance * discTowards(direction, sky_bodies.sun);
}
