// Where a direction lies in an equirectangular picture. `Panorama::place_of` is its twin.
vec2 skyPlace(vec3 direction) {
    // The angle around the zenith is undefined at the zenith itself.
    float around = atan(direction.z, direction.x == 0.0 ? 1e-20 : direction.x);
    return vec2(around / radians(360.0) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / radians(180.0));
}
