// A floor that shows only the shadows that fall on it. Its model is translucent, and tinted as a full shadow.
#include "surface.glsl"
#include "lighting.glsl"

void main() {
    float shadow = 1.0 - key_visibility(surface.position, normalize(surface.normal));
    pixel = vec4(finish(surface.colour.rgb), surface.colour.a * shadow);
}
