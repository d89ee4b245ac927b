// The light that each bell spills into the water.
#include "jelly.glsl"

out vec2 corner;
out vec3 light;

void main() {
    Jelly it = jelly(sheet_copy());
    vec4 centre = view_projection * vec4(it.centre + 0.2 * it.radius * it.axes[1], 1.0);
    corner = sheet_place() * 2.0 - 1.0;
    light = texel(it.row + 5).rgb * clarity(it.centre) * it.presence * (0.1 + 0.14 * it.squeeze.z);
    gl_Position = sprite(centre, corner, (HDR == 1 ? 3.0 : 2.0) * it.radius / pixel_size(centre));
}
