// One step down or up the bloom's chain of sizes.
#include "grade.glsl"

uniform sampler2D source;
uniform bool first;  // the source is the scene itself, of which only the brightest light blooms

const float THRESHOLD = 0.5;

in vec2 uv;
out vec4 pixel;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0));
    vec3 light = texture(source, uv + texel).rgb + texture(source, uv - texel).rgb
        + texture(source, uv + vec2(texel.x, -texel.y)).rgb + texture(source, uv - vec2(texel.x, -texel.y)).rgb;
    light /= 4.0;
    pixel = vec4(first ? max(unsqueeze(light) - THRESHOLD, 0.0) : light, 1.0);
}
