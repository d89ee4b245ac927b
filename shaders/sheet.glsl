// What the vertex shader of any `Sheets` starts from. Its vertices have no data but their number.
#include "table.glsl"

uniform ivec2 cells;
uniform mat4 view_projection;
uniform vec2 resolution;

int sheet_copy() {
    return gl_VertexID / ((cells.x + 1) * (cells.y + 1));
}

// Across and along the copy, each from 0 to 1.
vec2 sheet_place() {
    int row = gl_VertexID / (cells.x + 1);
    return vec2(gl_VertexID - row * (cells.x + 1), row % (cells.y + 1)) / vec2(cells);
}

// Metres that a pixel covers at that place in clip space.
float pixel_size(vec4 clip) {
    return 2.0 * clip.w / (resolution.y * length(vec3(view_projection[0].y, view_projection[1].y, view_projection[2].y)));
}

// A corner of a square that faces the viewer. `corner` is from -1 to 1 each way.
vec4 sprite(vec4 centre, vec2 corner, float pixels) {
    return centre + vec4(corner * pixels * 2.0 / resolution * centre.w, 0.0, 0.0);
}
