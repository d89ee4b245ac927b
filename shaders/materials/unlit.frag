// glTF's unlit material (KHR_materials_unlit): the base colour, with no lighting.
#include "material.glsl"

void main() {
    vec4 base = base_colour();
    pixel = vec4(finish(base.rgb), base.a);
}
