// Depth of field by scatter-as-gather: each texel takes the neighbours whose circles of confusion reach it.
// What lies behind a texel may not spread further over it than its own blur does.
#include "defocus.glsl"

uniform sampler2D source, radii;

layout(location = 0) out vec4 pixel;  // times the weight below, so that filtering never smears a sharp subject outwards
layout(location = 1) out vec4 veil;   // how much of the texel a blurred foreground covers, and the weight

void main() {
    ivec2 centre = ivec2(gl_FragCoord.xy), last = textureSize(source, 0) - 1;
    float own = texelFetch(radii, centre, 0).r;
    float total = 0.2 / float(DEFOCUS_TAPS), foreground = 0.0;
    vec4 colour = total * texelFetch(source, centre, 0);
    for (int tap = 0; tap < DEFOCUS_TAPS; tap++) {
        float angle = 2.399963 * float(tap), apart = blur_radius * sqrt((float(tap) + 0.5) / float(DEFOCUS_TAPS));
        ivec2 texel = clamp(centre + ivec2(round(0.5 * apart * vec2(cos(angle), sin(angle)))), ivec2(0), last);
        float other = texelFetch(radii, texel, 0).r, reach = other > own ? min(abs(other), abs(own)) : abs(other);
        float weight = clamp(0.5 * (reach - apart) + 0.75, 0.0, 1.0) / float(DEFOCUS_TAPS);
        colour += weight * texelFetch(source, texel, 0);
        total += weight;
        foreground += weight * float(other < min(own, 0.0) - 2.0);
    }
    foreground = min(2.0 * foreground, 1.0);
    veil = vec4(foreground, max(max(foreground, blurred_share(own)), 0.002), 0.0, 0.0);
    pixel = colour / total * veil.y;
}
