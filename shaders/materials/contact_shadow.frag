// A contact shadow: a soft dark patch on the floor, as opaque at its centre as its tint.
#include "surface.glsl"

void main() {
    float falloff = max(1.0 - dot(surface.local.xz, surface.local.xz), 0.0);
    float opacity = surface.colour.a * falloff * falloff * falloff;
#if !HDR
    opacity *= 0.65;  // blending after gamma darkens more
#endif
    pixel = vec4(0.0, 0.0, 0.0, opacity);
}
