// A grid with a colour at each vertex. Each vertex has two texels: its position and its ink.
#include "procedural_grid.glsl"

out vec4 ink;

void main() {
    ink = fetch_data(2 * gl_VertexID + 1);
    gl_Position = view_projection * vec4(fetch_data(2 * gl_VertexID).xyz, 1.0);
}
