// The interpolated ink of a gradient.
#include "ink.glsl"

in vec4 ink;

void main() {
    pixel = encode_ink(clamp(ink.rgb, 0.0, 1.0), clamp(ink.a, 0.0, 1.0));
}
