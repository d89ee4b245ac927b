// A ribbon: unlit, and fading towards its edges.
#include "tonemap.glsl"

in vec4 tint;
in float across;
out vec4 pixel;

void main() {
    vec3 colour = finish(tint.rgb);
    pixel = vec4(colour, perceptual_opacity(colour, tint.a * max(1.0 - across * across, 0.0)));
}
