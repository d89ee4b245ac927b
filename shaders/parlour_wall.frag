// Far lamps, out of focus.
#include "parlour.glsl"

void main() {
    vec3 light = parlour_air();
#if HDR
    vec2 at = (gl_FragCoord.xy - 0.5 * resolution) / resolution.y + vec2(0.12 * eye.x, 0.0);
    for (int lamp = 0; lamp < 14; lamp++) {
        vec3 odds = fract(float(lamp) * vec3(0.618, 0.377, 0.731) + 0.2);
        vec2 centre = vec2(2.0 * odds.x - 1.0, 0.46 - 0.3 * odds.y * odds.y - 0.12 * sin(3.1 * odds.x));
        float radius = 0.03 + 0.035 * odds.z;
        light += vec3(0.011, 0.0052, 0.0016) * (1.3 - odds.z)
            * (1.0 - smoothstep(0.82 * radius, radius, distance(at, centre)));
    }
#endif
    pixel = vec4(finish(light), 1.0);
}
