// A guitar string, as a band that faces the viewer. It vibrates too fast to see, so the band widens into a motion blur.
// Each string has three texels: its nut end and radius; its bridge end and amplitude; the x and the height at which it
// is stopped, and the x and the size of a sideways push.
#include "procedural_grid.glsl"

uniform mat3 to_world;
uniform vec3 eye;
uniform float time;

out GuitarString {
    vec3 position;
    vec3 side;
    float across;    // from -1 to 1
    float along;     // in turns of its winding, or 0 if it has none
    float coverage;  // the fraction of the band that the string fills
    float blur;      // the fraction that is motion blur
} string;

void main() {
    vec4 nut = fetch_data(3 * grid_index()), bridge = fetch_data(3 * grid_index() + 1);
    vec4 stop = fetch_data(3 * grid_index() + 2);
    vec2 uv = grid_uv();
    // A fifth of the band lies behind the finger, so that the corner there falls on a vertex.
    float stop_x = max(max(stop.x, stop.z), 1e-4);
    float behind = min(5.0 * uv.y, 1.0), ahead = max(1.25 * uv.y - 0.25, 0.0);
    float x = stop_x * behind + (bridge.x - stop_x) * ahead, tent = behind - ahead;
    vec3 local = mix(nut.xyz, bridge.xyz, x / bridge.x);
    local.y += stop.x > 0.0 ? tent * (stop.y - mix(nut.y, bridge.y, stop_x / bridge.x)) : 0.0;

    float amplitude = bridge.w * sqrt(max(sin(3.14159 * ahead), 0.0));
    local.z += tent * stop.w + 0.3 * amplitude * sin(6.28319 * (13.0 - float(grid_index())) * time + 5.0 * ahead);

    vec3 position = to_world * local;
    float pixel = metres_per_pixel(view_projection * vec4(position, 1.0));
    float half_width = nut.w + 0.7 * amplitude + 0.7 * pixel;
    string.side = normalize(cross(to_world[0], eye - position));
    string.across = 2.0 * uv.x - 1.0;
    string.position = position + string.side * string.across * half_width;
    string.along = nut.w > 0.00035 ? x / (0.9 * nut.w) : 0.0;
    string.coverage = nut.w / half_width;
    string.blur = 0.7 * amplitude / half_width;
    gl_Position = view_projection * vec4(string.position, 1.0);
}
