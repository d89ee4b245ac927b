// A billboard for the light that each bell scatters into the water.
#include "jellyfish.glsl"

out vec2 corner;
out vec3 light;

void main() {
    Jellyfish jelly = load_jellyfish(grid_index());
    vec4 centre = view_projection * vec4(jelly.centre + 0.2 * jelly.radius * jelly.axes[1], 1.0);
    corner = grid_uv() * 2.0 - 1.0;
    light = fetch_data(jelly.row + 5).rgb * transmittance(jelly.centre) * jelly.opacity
        * (0.1 + 0.14 * jelly.contraction.z);
    gl_Position = billboard_corner(centre, corner, (HDR == 1 ? 3.0 : 2.0) * jelly.radius / metres_per_pixel(centre));
}
