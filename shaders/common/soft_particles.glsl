// Soft particles, for the fragment shader of a `ProceduralGrid`.
#if HDR
uniform sampler2D scene_depth;  // see depth_range.frag
#endif

// 0 where this fragment meets a surface behind it, and 1 from `metres` in front of that. Always 1 at low quality.
float soft_fade(float metres) {
#if HDR
    return clamp((texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).y - 1.0 / gl_FragCoord.w) / metres, 0.0, 1.0);
#else
    return 1.0;
#endif
}
