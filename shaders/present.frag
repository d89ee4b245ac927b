// From the drawn scene to the display.
#include "grade.glsl"

uniform sampler2D source, glow;
uniform float bloom;
uniform vec4 backdrop;  // its alpha is 1 if it shows wherever nothing was drawn

in vec2 uv;
out vec4 pixel;

void main() {
    vec4 drawn = texture(source, uv);
    vec3 colour = drawn.rgb;
#if HDR
    float cover = mix(1.0, drawn.a, backdrop.a);
    colour = grade(unsqueeze(colour / max(cover, 0.01)) + bloom * texture(glow, uv).rgb);
    colour = mix(backdrop.rgb, colour, cover);
#endif
    pixel = vec4(colour, 1.0);
}
