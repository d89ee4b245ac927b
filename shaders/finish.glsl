#include "grade.glsl"

// The last step of every lit shader. Low quality has no HDR pass, so it grades as it draws.
vec3 finish(vec3 light) {
#if HDR
    return squeeze(light);
#else
    return grade(light);
#endif
}
