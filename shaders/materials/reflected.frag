// Replaces a model's own material when it is drawn into the floor's reflection.
#include "surface.glsl"
#include "lighting.glsl"
#include "reflection.glsl"

void main() {
    pixel = shade_reflection(surface.colour.rgb);
}
