// The background of the guitar's room, with distant lamps as bokeh.
#include "room.glsl"

void main() {
    vec3 light = room_background();
#if HDR
    vec2 coords = (gl_FragCoord.xy - 0.5 * resolution) / resolution.y + vec2(0.12 * eye.x, 0.0);
    for (int lamp = 0; lamp < 14; lamp++) {
        vec3 random = fract(float(lamp) * vec3(0.618, 0.377, 0.731) + 0.2);
        vec2 centre = vec2(2.0 * random.x - 1.0, 0.46 - 0.3 * random.y * random.y - 0.12 * sin(3.1 * random.x));
        float radius = 0.03 + 0.035 * random.z;
        light += vec3(0.011, 0.0052, 0.0016) * (1.3 - random.z)
            * (1.0 - smoothstep(0.82 * radius, radius, distance(coords, centre)));
    }
#endif
    pixel = vec4(finish(light), 1.0);
}
