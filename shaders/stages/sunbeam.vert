// Shafts of sun from the windows of the loft's sunny side: strips along the light that turn to face the viewer.
#include "sprite.glsl"
#include "loft.glsl"

uniform vec3 key_direction, key_colour;

const int WINDOWS = 4;

void main() {
    vec4 random = random4(grid_index());
    float bay = float(grid_index() % WINDOWS) + floor(-set_size.y / BAY) + 1.0;
    float row = float(grid_index() / WINDOWS) / float(sprite_count / WINDOWS);
    vec3 window = vec3(sign(key_direction.x) * set_size.x, 3.7 - 2.4 * row, BAY * bay + random.x - 0.5);
    vec3 centre = window - key_direction * grid_uv().y * min(window.y / key_direction.y, 9.0);
    vec3 view = normalize(to_set(eye) - centre), across = normalize(cross(key_direction, view) + 1e-5);

    corner = 2.0 * grid_uv() - 1.0;
    float shimmer = 0.6 + 0.4 * smooth_triangle(beats / 16.0 + random.z);
    float opacity = shimmer * sunshine() * smoothstep(0.1, 0.4, abs(key_direction.x)) * clear_of_lens(centre);
    colour = vec4(key_colour, opacity);
    float half_width = (0.25 + 0.25 * random.y) * float(HDR);  // low quality leaves them out, for their overdraw
    gl_Position = set_to_clip(centre + across * corner.x * half_width);
}
