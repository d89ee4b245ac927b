// A floor that shows only the shadows that fall on it. Its model is translucent, and its tint is a full shadow's colour.
#include "surface.glsl"
#include "lighting.glsl"

void main() {
    float shadow = 1.0 - key_visibility(surface.position, normalize(surface.normal));
    pixel = vec4(finish(surface.colour.rgb), surface.colour.a * shadow);
}
