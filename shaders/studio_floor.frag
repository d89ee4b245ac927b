// The studio's floor: a pool of light that fades into the haze, with no line between them.
#include "surface.glsl"
#include "lighting.glsl"
#include "haze.glsl"

uniform float cell;  // metres between fine lines; every fourth is strong
uniform sampler2D reflection;

const vec3 FLOOR = vec3(0.052, 0.066, 0.092);

// Lines of a fixed width in cells, which fade rather than shimmer once they are finer than a pixel.
float grid(vec2 at, vec2 blur, float width) {
    vec2 drawn = max(blur, width);
    vec2 lines = max(1.0 - (0.5 - abs(fract(at) - 0.5)) / drawn, 0.0) * width / drawn;
    lines *= clamp(1.5 - 4.0 * blur, 0.0, 1.0);
    return max(lines.x, lines.y);
}

void main() {
    float reach = dot(surface.local.xz, surface.local.xz);  // 1 at the floor's edge
    float lit = 1.0 / (1.0 + 26.0 * reach);
    float clear = max(1.0 - reach, 0.0);
    clear *= clear * clear;

    vec2 at = surface.position.xz / cell;
    vec2 blur = fwidth(at) * 1.1;
    float lines = max(0.5 * grid(at, blur, 0.018), grid(at / 4.0, blur / 4.0, 0.008));
    vec3 key = key_colour * key_direction.y * lit * lit * key_visibility(surface.position, vec3(0.0, 1.0, 0.0));
    vec3 ground = FLOOR * (1.0 + 1.9 * lines) * (key + sky_colour * (0.7 + 1.1 * lit));
#if HDR
    vec4 mirrored = textureLod(reflection, gl_FragCoord.xy / resolution, 1.5);
    ground = ground * (1.0 - 0.18 * mirrored.a) + 0.022 * mirrored.rgb;
#endif
    pixel = vec4(finish(ground * clear + haze() * (1.0 - 0.65 * clear)), 1.0);
}
