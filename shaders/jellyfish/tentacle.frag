// A tentacle: additive light that fades towards the edges of its strip.
#include "glow.glsl"

in vec3 light;
in float across, opacity;

void main() {
    pixel = emit(light, 0.0, opacity * (1.0 - across * across));
}
