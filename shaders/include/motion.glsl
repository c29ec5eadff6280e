// How the surface in a pixel has moved. The camera's own motion is in `frame.glsl`.
#if HAS_OBJECTS
// In metres. Alpha is 1 on a movable object.
layout(rgba16f) uniform readonly image2D motion;
#endif

// The way back to where the surface was a frame ago, and whether it can move.
vec4 wayBackAt(ivec2 pixel) {
#if HAS_OBJECTS
    return imageLoad(motion, pixel);
#else
    return vec4(0.0);
#endif
}
