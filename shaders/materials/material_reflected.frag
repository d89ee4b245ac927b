// Any material's reflection in the floor, from its base colour alone.
#include "material.glsl"
#include "reflection.glsl"

void main() {
    vec4 base = base_colour();
    discard_if_hidden(base.a);
    pixel = shade_reflection(base.rgb);
}
