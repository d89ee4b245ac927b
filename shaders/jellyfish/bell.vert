// A jellyfish's bell, shaped from a procedural grid. Normals come from finite differences.
#include "jellyfish.glsl"

out vec3 position, normal, attenuation;
out vec2 uv;  // the fraction of the way round, and of the way from the apex to the margin
flat out vec3 base_colour, marking_colour, glow_colour, state;  // the last: lobes, opacity and contraction
flat out vec4 patterns;  // the strengths of stripes, clover, spots and canals
flat out vec3 core;
flat out float core_radius;

void main() {
    Jellyfish jelly = load_jellyfish(grid_index());
    uv = grid_uv();
    float around = TAU * uv.x, down = max(uv.y, 0.002);
    vec3 point = bell_point(jelly, around, down);
    normal = normalize(cross(
        bell_point(jelly, around + 0.02, down) - point, bell_point(jelly, around, down + 0.01) - point));
    position = jelly.centre + jelly.radius * point;
    attenuation = transmittance(position);
    base_colour = fetch_data(jelly.row + 5).rgb;
    marking_colour = fetch_data(jelly.row + 6).rgb;
    glow_colour = fetch_data(jelly.row + 7).rgb;
    patterns = fetch_data(jelly.row + 8);
    core = jelly.centre + jelly.axes[1] * jelly.radius * jelly.height * 0.5;
    core_radius = jelly.radius * (0.6 + 0.3 * jelly.height);
    state = vec3(jelly.lobes, jelly.opacity, jelly.contraction.y);
    gl_Position = view_projection * vec4(position, 1.0);
}
