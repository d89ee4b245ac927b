// A quad round a stroke with round ends, flat on the floor or else facing the viewer. Each stroke has three texels:
// its start and radius, its end and the width of its outline (0 fills it), and its ink.
#include "procedural_grid.glsl"

uniform vec3 eye;

out vec2 local_position;  // metres along and across, from its start
flat out vec3 shape;  // length, radius, outline
flat out vec4 ink;

void main() {
    vec4 start = fetch_data(3 * grid_index()), end = fetch_data(3 * grid_index() + 1);
    ink = fetch_data(3 * grid_index() + 2);
    vec3 segment = end.xyz - start.xyz;
    float segment_length = length(segment), pixel = metres_per_pixel(view_projection * vec4(start.xyz, 1.0));
    vec3 normal = max(start.y, end.y) < 0.03 ? vec3(0.0, 1.0, 0.0) : normalize(eye - start.xyz);
    vec3 along = segment_length > 1e-5 ? segment / segment_length : normalize(cross(normal, vec3(0.01, 0.1, 1.0)));

    float radius = max(start.w, 0.6 * pixel), half_width = radius + 2.0 * pixel;
    ink.a *= start.w / radius;  // a stroke too thin to draw fades instead
    vec2 corner = grid_uv();
    local_position = vec2(corner.x * segment_length, 0.0) + (2.0 * corner - 1.0) * half_width;
    shape = vec3(segment_length, radius, end.w);
    vec3 position = start.xyz + along * local_position.x + normalize(cross(normal, along)) * local_position.y;
    gl_Position = view_projection * vec4(position, 1.0);
}
