// A tentacle, as a strip that faces the viewer. After the jellyfish's rows, the data has a texel for each tentacle:
// the index of its jellyfish, and its fraction of the way round the bell.
#include "jellyfish.glsl"

uniform int first_tentacle;

out vec3 light;
out float across, opacity;

void main() {
    vec2 tentacle = fetch_data(first_tentacle + grid_index()).xy, uv = grid_uv();
    Jellyfish jelly = load_jellyfish(int(tentacle.x));
    float around = TAU * tentacle.y, x = uv.y;
    vec3 point = tentacle_point(jelly, around, x), along = tentacle_point(jelly, around, x + 0.02) - point;
    point = jelly.centre + jelly.radius * point;

    float thickness = inversesqrt(fetch_data(jelly.row + 3).z);
    float width = jelly.radius * 0.042 * thickness * (1.0 - 0.75 * x);
    float drawn_width = max(width, 1.0 * metres_per_pixel(view_projection * vec4(point, 1.0)));
    across = uv.x * 2.0 - 1.0;
    gl_Position = view_projection * vec4(point + across * drawn_width * normalize(cross(along, point - eye)), 1.0);

    float spark = 0.5 + 0.5 * sin(5.0 * x * jelly.tentacle_length * 0.4 - 2.0 * jelly.phase + 9.0 * hash(around));
    light = fetch_data(jelly.row + 7).rgb * transmittance(point)
        * (0.5 + 1.1 * spark * spark + 0.9 * wake_at(jelly, x * jelly.tentacle_length).w);
    opacity = jelly.opacity * pow(width / drawn_width, 0.6) * (1.0 - smoothstep(0.5, 1.0, x)) * 0.85;
}
