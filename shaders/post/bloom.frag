// One step of bloom: a four-tap blur from one level of the chain into the next smaller or larger.
#include "tonemap.glsl"

uniform sampler2D source;
uniform bool is_first;  // the source is the scene itself, of which only light above THRESHOLD blooms

const float THRESHOLD = 0.5;

in vec2 uv;
out vec4 pixel;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(source, 0));
    vec3 light = texture(source, uv + texel).rgb + texture(source, uv - texel).rgb
        + texture(source, uv + vec2(texel.x, -texel.y)).rgb + texture(source, uv - vec2(texel.x, -texel.y)).rgb;
    light /= 4.0;
    pixel = vec4(is_first ? max(reinhard_decode(light) - THRESHOLD, 0.0) : light, 1.0);
}
