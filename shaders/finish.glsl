#include "grade.glsl"

// The last step of every lit shader. Low quality has no HDR pass, so it grades as it draws.
vec3 finish(vec3 light) {
    light = max(light, 0.0);  // multisampling carries colours on past the edge of a small triangle
#if HDR
    return squeeze(light);
#else
    return grade(light);
#endif
}
