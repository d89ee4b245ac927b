// The model's baseboard, scored every two metres. It casts no shadow, so it needs no bias against self-shadowing.
#include "daylight.glsl"

void main() {
    vec2 coords = surface.position.xz * 0.5, pixel_width = max(fwidth(coords), 0.008);
    vec2 lines = max(1.0 - abs(fract(coords) - 0.5) / pixel_width, 0.0) * 0.008 / pixel_width;
    vec3 colour = surface.colour.rgb * (1.0 - 0.3 * max(lines.x, lines.y));
    float sun = key_visibility(surface.position - key_direction * shadow_texel_size * 0.8, vec3(0.0));
    pixel = vec4(finish(shade_daylight(colour, vec3(0.0, 1.0, 0.0), surface.roughness, sun)), 1.0);
}
