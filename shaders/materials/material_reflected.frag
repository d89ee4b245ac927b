// Any material's reflection in the floor, from its base colour alone.
#include "material.glsl"
#include "reflection.glsl"

void main() {
    pixel = shade_reflection(base_colour().rgb);
}
