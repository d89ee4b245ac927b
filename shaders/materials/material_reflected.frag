// Any material's reflection in the floor, from its base colour alone.
#include "material.glsl"
#include "mirror.glsl"

void main() {
    pixel = mirrored(base_colour().rgb);
}
