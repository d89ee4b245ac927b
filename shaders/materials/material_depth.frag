// A material in a pass that writes only depth, and so needs only what may discard a fragment.
#include "material.glsl"

void main() {
    pixel = base_colour();
    discard_if_hidden(pixel.a);
}
