// glTF's unlit material (KHR_materials_unlit): the base colour as painted. Only a figure's darkest parts take a rim.
#include "material.glsl"
#include "toon_rim.glsl"

void main() {
    vec4 base = base_colour();
#ifdef IS_SCENERY
    write_painted(base.rgb * frame_exposure, base.a);
#else
    vec3 normal = normalize(surface.normal), view = normalize(eye - surface.position);
    vec3 rim = rim_colour * rim_band(normal, view, rim_direction) * max(1.0 - 9.0 * brightest(base.rgb), 0.0);
    write_painted(with_rim(base.rgb, rim, normal, view), base.a);
#endif
}
