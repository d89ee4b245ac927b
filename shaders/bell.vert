#include "jelly.glsl"

out vec3 position, normal, reaching;
out vec2 place;  // turns around, and from the apex to the margin
flat out vec3 skin, marking, margin, traits;  // the last: lobes, presence and contraction
flat out vec4 patterns;
flat out vec3 core;
flat out float core_radius;

void main() {
    Jelly it = jelly(sheet_copy());
    place = sheet_place();
    float around = TAU * place.x, down = max(place.y, 0.002);
    vec3 point = bell_point(it, around, down);
    normal = normalize(cross(bell_point(it, around + 0.02, down) - point, bell_point(it, around, down + 0.01) - point));
    position = it.centre + it.radius * point;
    reaching = clarity(position);
    skin = texel(it.row + 5).rgb;
    marking = texel(it.row + 6).rgb;
    margin = texel(it.row + 7).rgb;
    patterns = texel(it.row + 8);
    core = it.centre + it.axes[1] * it.radius * it.height * 0.5;
    core_radius = it.radius * (0.6 + 0.3 * it.height);
    traits = vec3(it.lobes, it.presence, it.squeeze.y);
    gl_Position = view_projection * vec4(position, 1.0);
}
