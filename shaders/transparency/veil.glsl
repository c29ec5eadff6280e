// What a pixel's see-through layers do to the picture behind them. All zeros is nothing.

struct Veils {
    vec3 passed;
    // Of the nearest, as the depth buffer has it.
    float depth;
    // In pixels: how far aside what shows through them lies, and how widely that is blurred.
    vec3 bend;
};

uvec4 packVeils(Veils veils) {
    return uvec4(packUnorm2x16(1.0 - veils.passed.rg), packUnorm2x16(vec2(1.0 - veils.passed.b, 0.0)) | packHalf2x16(vec2(0.0, veils.bend.z)),
                 packHalf2x16(veils.bend.xy), floatBitsToUint(veils.depth));
}

Veils unpackVeils(uvec4 bits) {
    return Veils(1.0 - vec3(unpackUnorm2x16(bits.x), unpackUnorm2x16(bits.y).x), uintBitsToFloat(bits.w), vec3(unpackHalf2x16(bits.z), unpackHalf2x16(bits.y).y));
}
