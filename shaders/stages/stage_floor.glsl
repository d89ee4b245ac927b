// What the stages' floors share.
#include "surface.glsl"
#include "lighting.glsl"
#include "stage.glsl"

uniform vec2 resolution;
uniform sampler2D reflection;

const vec3 UP = vec3(0.0, 1.0, 0.0);

// The unit vector along which the floor mirrors the eye's ray.
vec3 mirrored_ray() {
    return normalize(surface.position - eye) * vec3(1.0, -1.0, 1.0);
}

// Schlick's Fresnel term for a mirrored ray, with a lower power so that more of the floor shines.
float floor_fresnel(vec3 ray, float head_on, float grazing) {
    float slant = 1.0 - ray.y;
    return mix(head_on, grazing, slant * slant * slant);
}

// Puts the performers in front of the `scenery` that the floor reflects. Low quality has no image of them.
vec3 with_reflected_performers(vec3 scenery, float strength) {
#if HDR
    vec4 performers = textureLod(reflection, gl_FragCoord.xy / resolution, 0.8);
    return scenery * (1.0 - performers.a) + strength * performers.rgb;
#else
    return scenery;
#endif
}
