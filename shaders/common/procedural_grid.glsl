// Helpers for the vertex shader of a `ProceduralGrid`. Its vertices have no attributes, only gl_VertexID.
#include "data_texture.glsl"

uniform ivec2 cells;  // across and along one copy of the grid
uniform mat4 view_projection;
uniform vec2 resolution;

// Which copy of the grid this vertex belongs to.
int grid_index() {
    return gl_VertexID / ((cells.x + 1) * (cells.y + 1));
}

// This vertex's position across and along its copy, each from 0 to 1.
vec2 grid_uv() {
    int row = gl_VertexID / (cells.x + 1);
    return vec2(gl_VertexID - row * (cells.x + 1), row % (cells.y + 1)) / vec2(cells);
}

// The size of a pixel at the depth of a point in clip space.
float metres_per_pixel(vec4 clip) {
    float focal_length = length(vec3(view_projection[0].y, view_projection[1].y, view_projection[2].y));
    return 2.0 * clip.w / (resolution.y * focal_length);
}

// A corner of a square that faces the viewer, in clip space. `corner` is from -1 to 1 each way, and the square
// reaches `half_pixels` from its centre.
vec4 billboard_corner(vec4 centre, vec2 corner, float half_pixels) {
    return centre + vec4(corner * half_pixels * 2.0 / resolution * centre.w, 0.0, 0.0);
}
