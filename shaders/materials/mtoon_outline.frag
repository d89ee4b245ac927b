// MToon's outline, as an inverted hull: the back faces of the mesh, which material.vert has pushed outwards.
#include "material.glsl"

void main() {
    vec4 base = base_colour();
    pixel = vec4(finish(OUTLINE_COLOUR * mix(vec3(1.0), base.rgb * toon_light(), OUTLINE_LIGHTING_MIX)), base.a);
}
