// Four ribbons that twist down the wake, with ruffled edges.
#include "jelly.glsl"

out vec3 light, edge_light, normal, towards_eye;
out vec2 place;
out float opacity;

const float RUFFLES = HDR == 1 ? 21.0 : 7.0;  // radians in each radius of length

vec3 arm_point(Jelly it, float arm, vec2 size, float u, float v) {
    float own = hash(arm + 4.0 * it.seed), s = v * size.x * (0.75 + 0.25 * own), around = TAU * arm / 4.0;
    float coil = around + 0.9 * s - it.phase;
    vec3 middle = wake_at(it, max(s - 0.3, 0.0)).xyz + it.axes[1] * max(0.3 - s, 0.0)
        + it.axes * (vec3(cos(around), 0.0, sin(around)) * (0.1 + 0.25 * v) + vec3(cos(coil), 0.0, sin(coil)) * 0.3 * v);
    float twist = around + (1.3 + own) * s + 0.4 * sin(it.phase + s);
    vec3 flat_side = it.axes * vec3(cos(twist), 0.0, sin(twist)), face = cross(it.axes[1], flat_side);
    float width = size.y * smoothstep(-0.1, 0.2, v) * (1.0 - 0.9 * v * v) * (1.0 + 0.2 * sin(4.1 * s + 9.0 * own));
    float fold = RUFFLES * s + 1.6 * sin(2.9 * s + 7.0 * own) + 2.0 * u - it.phase;
    vec3 ruffle = face * (0.55 * sin(fold) + 0.35) + it.axes[1] * 0.2 * sin(2.0 * fold);
    return middle + width * (u * flat_side + u * u * ruffle);
}

void main() {
    Jelly it = jelly(sheet_copy() / 4);
    float arm = float(sheet_copy() % 4);
    vec2 size = texel(it.row + 4).xy;
    place = sheet_place() * vec2(2.0, 1.0) - vec2(1.0, 0.0);
    vec3 point = arm_point(it, arm, size, place.x, place.y);
    normal = normalize(cross(
        arm_point(it, arm, size, place.x + 0.02, place.y) - point, arm_point(it, arm, size, place.x, place.y + 0.001) - point));
    point = it.centre + it.radius * point;
    towards_eye = normalize(eye - point);
    vec3 skin = texel(it.row + 5).rgb, reaching = clarity(point) * (1.0 + 0.5 * it.squeeze.z);
    light = mix(skin, vec3(1.0, 0.3, 0.5), 0.4) * reaching;
    edge_light = mix(texel(it.row + 7).rgb, vec3(1.0, 0.75, 0.7), 0.4) * reaching;
    opacity = it.presence * (1.0 - smoothstep(0.8, 1.0, place.y)) * smoothstep(0.0, 0.08, place.y);
    gl_Position = view_projection * vec4(point, 1.0);
}
