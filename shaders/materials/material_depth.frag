// The shadow pass of a masked material, which needs only the alpha test.
#include "material.glsl"

void main() {
    pixel = base_colour();
}
