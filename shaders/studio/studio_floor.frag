// The studio's floor: a grid in a pool of light, which fades into the haze with no visible horizon.
#include "surface.glsl"
#include "lighting.glsl"
#include "haze.glsl"

uniform float cell_size;  // metres between fine lines; every fourth is strong
uniform sampler2D reflection;

const vec3 FLOOR = vec3(0.052, 0.066, 0.092);

// The coverage of grid lines `width` cells wide. They fade rather than shimmer once they are finer than a pixel.
float grid(vec2 coords, vec2 pixel_width, float width) {
    vec2 drawn_width = max(pixel_width, width);
    vec2 lines = max(1.0 - (0.5 - abs(fract(coords) - 0.5)) / drawn_width, 0.0) * width / drawn_width;
    lines *= clamp(1.5 - 4.0 * pixel_width, 0.0, 1.0);
    return max(lines.x, lines.y);
}

void main() {
    float radius_squared = dot(surface.local.xz, surface.local.xz);  // 1 at the floor's edge
    float pool = 1.0 / (1.0 + 26.0 * radius_squared);
    float visibility = max(1.0 - radius_squared, 0.0);
    visibility *= visibility * visibility;

    vec2 coords = surface.position.xz / cell_size;
    vec2 pixel_width = fwidth(coords) * 1.1;
    float lines = max(0.5 * grid(coords, pixel_width, 0.018), grid(coords / 4.0, pixel_width / 4.0, 0.008));
    vec3 key = key_colour * key_direction.y * pool * pool * key_visibility(surface.position, vec3(0.0, 1.0, 0.0));
    vec3 ground = FLOOR * (1.0 + 1.9 * lines) * (key + sky_colour * (0.7 + 1.1 * pool));
#if HDR
    vec4 reflected = textureLod(reflection, gl_FragCoord.xy / resolution, 1.5);
    ground = ground * (1.0 - 0.18 * reflected.a) + 0.022 * reflected.rgb;
#endif
    pixel = vec4(finish(surface.colour.rgb * (ground * visibility + haze() * (1.0 - 0.65 * visibility))), 1.0);
}
