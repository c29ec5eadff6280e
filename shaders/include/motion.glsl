// How the surface in a pixel has moved. The camera's own motion is in `frame.glsl`.
#if HAS_MOTION
// In metres. Alpha is 1 on a movable object or a member of a crowd.
layout(rgba16f) uniform readonly image2D motion;
#endif

// The motion vector to where the surface was a frame ago, and whether it can move.
vec4 motionVectorAt(ivec2 pixel) {
#if HAS_MOTION
    return imageLoad(motion, pixel);
#else
    return vec4(0.0);
#endif
}
