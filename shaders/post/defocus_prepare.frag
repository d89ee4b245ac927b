// Halves the scene for depth of field. Blurred pixels outweigh sharp ones, so that the subject leaves no halo.
#include "defocus.glsl"

uniform sampler2D source;

layout(location = 0) out vec4 pixel;
layout(location = 1) out vec4 radius;

void main() {
    ivec2 corner = 2 * ivec2(gl_FragCoord.xy), last = textureSize(source, 0) - 1;
    vec4 colour = vec4(0.0);
    vec2 sum = vec2(0.0);
    for (int tap = 0; tap < 4; tap++) {
        ivec2 texel = min(corner + ivec2(tap & 1, tap >> 1), last);
        float own = confusion_radius(texelFetch(scene_depth, texel, 0).x), weight = own * own + 1e-3;
        colour += weight * texelFetch(source, texel, 0);
        sum += weight * vec2(own, 1.0);
    }
    pixel = colour / sum.y;
    radius = vec4(sum.x / sum.y);
}
