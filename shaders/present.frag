// From the drawn scene to the display.
#include "grade.glsl"

uniform sampler2D source, glow;
uniform float bloom;

in vec2 uv;
out vec4 pixel;

void main() {
    vec3 colour = texture(source, uv).rgb;
#if HDR
    colour = grade(unsqueeze(colour) + bloom * texture(glow, uv).rgb);
#endif
    pixel = vec4(colour, 1.0);
}
