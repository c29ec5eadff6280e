//! Motion blur and cel shading.
