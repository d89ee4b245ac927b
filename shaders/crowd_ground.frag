// The top of the board, scored every two metres. It casts no shadow, so it needs no bias against its own.
#include "daylight.glsl"

void main() {
    vec2 at = surface.position.xz * 0.5, blur = max(fwidth(at), 0.008);
    vec2 lines = max(1.0 - abs(fract(at) - 0.5) / blur, 0.0) * 0.008 / blur;
    vec3 colour = surface.colour.rgb * (1.0 - 0.3 * max(lines.x, lines.y));
    float sun = key_visibility(surface.position - key_direction * shadow_texel * 0.8, vec3(0.0));
    pixel = vec4(finish(daylit(colour, vec3(0.0, 1.0, 0.0), surface.roughness, sun)), 1.0);
}
