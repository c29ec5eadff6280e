//! Decals.
