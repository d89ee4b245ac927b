// The darkness round the neon stage.
#include "neon.glsl"

void main() {
    pixel = vec4(finish(neon_haze()), 1.0);
}
