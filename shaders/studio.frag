// The studio's floor and the haze that it fades into, with no line between them.
#include "surface.glsl"
#include "lighting.glsl"

uniform vec3 pool;   // x and z of the pool of light, and its radius
uniform float cell;  // metres between fine lines; every fourth is strong
uniform vec2 resolution;
uniform sampler2D reflection;

const vec3 HAZE = vec3(0.0036, 0.0056, 0.0105);
const vec3 GLOW = vec3(0.0125, 0.0200, 0.0340);
const vec3 FLOOR = vec3(0.052, 0.066, 0.092);

// Lines of a fixed width in cells, which fade rather than shimmer once they are finer than a pixel.
float grid(vec2 at, vec2 blur, float width) {
    vec2 drawn = max(blur, width);
    vec2 lines = max(1.0 - (0.5 - abs(fract(at) - 0.5)) / drawn, 0.0) * width / drawn;
    lines *= clamp(1.5 - 4.0 * blur, 0.0, 1.0);
    return max(lines.x, lines.y);
}

void main() {
    vec2 screen = gl_FragCoord.xy / resolution;
    vec2 from_glow = (screen - vec2(0.5, 0.56)) * vec2(1.75, 1.5);
    float glow = max(1.0 - 0.72 * dot(from_glow, from_glow), 0.0);
    vec3 haze = HAZE + GLOW * glow * glow;

    vec2 from_pool = (surface.position.xz - pool.xy) / pool.z;
    float reach = dot(from_pool, from_pool);
    float lit = 1.0 / (1.0 + 0.55 * reach);
    float clear = surface.local.y > 1e-6 ? 0.0 : 1.0 / (1.0 + 0.02 * reach + 0.004 * reach * reach);

    vec2 at = surface.position.xz / cell;
    vec2 blur = fwidth(at) * 1.1;
    float lines = max(0.5 * grid(at, blur, 0.018), grid(at / 4.0, blur / 4.0, 0.008));
    vec3 key = key_colour * key_direction.y * lit * lit * key_visibility(surface.position, vec3(0.0, 1.0, 0.0));
    vec3 ground = FLOOR * (1.0 + 1.9 * lines) * (key + sky_colour * (0.7 + 1.1 * lit));
#if HDR
    vec4 mirrored = textureLod(reflection, screen, 1.5);
    ground = ground * (1.0 - 0.18 * mirrored.a) + 0.022 * mirrored.rgb;
#endif
    pixel = vec4(finish(mix(haze, ground + 0.35 * haze, clear)), 1.0);
}
