// A jellyfish's four oral arms: ribbons that twist down the wake, with ruffled edges.
#include "jellyfish.glsl"

out vec3 light, edge_light, normal, towards_eye;
out vec2 uv;
out float opacity;

const float RUFFLES = HDR == 1 ? 21.0 : 7.0;  // radians in each radius of length

// A point of an arm, in radii from the centre. `size` is its length and width;
// u runs across it from -1 to 1, and v along it from 0 to 1.
vec3 arm_point(Jellyfish jelly, float arm, vec2 size, float u, float v) {
    float random = hash(arm + 4.0 * jelly.seed), s = v * size.x * (0.75 + 0.25 * random), around = TAU * arm / 4.0;
    float coil = around + 0.9 * s - jelly.phase;
    vec3 middle = wake_at(jelly, max(s - 0.3, 0.0)).xyz + jelly.axes[1] * max(0.3 - s, 0.0)
        + jelly.axes * (vec3(cos(around), 0.0, sin(around)) * (0.1 + 0.25 * v)
            + vec3(cos(coil), 0.0, sin(coil)) * 0.3 * v);
    float twist = around + (1.3 + random) * s + 0.4 * sin(jelly.phase + s);
    vec3 flat_side = jelly.axes * vec3(cos(twist), 0.0, sin(twist)), face = cross(jelly.axes[1], flat_side);
    float width = size.y * smoothstep(-0.1, 0.2, v) * (1.0 - 0.9 * v * v) * (1.0 + 0.2 * sin(4.1 * s + 9.0 * random));
    float fold = RUFFLES * s + 1.6 * sin(2.9 * s + 7.0 * random) + 2.0 * u - jelly.phase;
    vec3 ruffle = face * (0.55 * sin(fold) + 0.35) + jelly.axes[1] * 0.2 * sin(2.0 * fold);
    return middle + width * (u * flat_side + u * u * ruffle);
}

void main() {
    Jellyfish jelly = load_jellyfish(grid_index() / 4);
    float arm = float(grid_index() % 4);
    vec2 size = fetch_data(jelly.row + 4).xy;
    uv = grid_uv() * vec2(2.0, 1.0) - vec2(1.0, 0.0);
    vec3 point = arm_point(jelly, arm, size, uv.x, uv.y);
    normal = normalize(cross(
        arm_point(jelly, arm, size, uv.x + 0.02, uv.y) - point,
        arm_point(jelly, arm, size, uv.x, uv.y + 0.001) - point));
    point = jelly.centre + jelly.radius * point;
    towards_eye = normalize(eye - point);
    vec3 base_colour = fetch_data(jelly.row + 5).rgb;
    vec3 attenuation = transmittance(point) * (1.0 + 0.5 * jelly.contraction.z);
    light = mix(base_colour, vec3(1.0, 0.3, 0.5), 0.4) * attenuation;
    edge_light = mix(fetch_data(jelly.row + 7).rgb, vec3(1.0, 0.75, 0.7), 0.4) * attenuation;
    opacity = jelly.opacity * (1.0 - smoothstep(0.8, 1.0, uv.y)) * smoothstep(0.0, 0.08, uv.y);
    gl_Position = view_projection * vec4(point, 1.0);
}
