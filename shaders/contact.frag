// A soft dark patch on the floor.
#include "surface.glsl"

void main() {
    float inside = max(1.0 - dot(surface.local.xz, surface.local.xz), 0.0);
    float shade = surface.colour.a * inside * inside * inside;
#if !HDR
    shade *= 0.65;  // blending after gamma darkens more
#endif
    pixel = vec4(0.0, 0.0, 0.0, shade);
}
