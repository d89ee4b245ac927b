#include "finish.glsl"
#include "sea.glsl"

in vec3 seen;
out vec4 pixel;

void main() {
#if HDR
    pixel = vec4(finish(open_water(normalize(seen))), 1.0);
#else
    pixel = vec4(finish(seen), 1.0);
#endif
}
