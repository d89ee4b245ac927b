// What the stages' floors share.
#include "shading.glsl"
#include "stage.glsl"

uniform vec2 resolution;
uniform sampler2D reflection;

const vec3 UP = vec3(0.0, 1.0, 0.0);

// The unit vector along which the floor mirrors the eye's ray.
vec3 mirrored_ray() {
    return normalize(surface.position - eye) * vec3(1.0, -1.0, 1.0);
}

// How far a ray from the floor goes before it meets the rear wall or a side wall of a rectangular set.
float reach_to_walls(vec3 point, vec3 ray) {
    vec2 gaps = vec2(set_size.x - point.x * sign(ray.x), point.z + set_size.y);
    vec2 reaches = max(gaps, 0.0) / max(vec2(abs(ray.x), -ray.z), 0.01);
    return min(reaches.x, reaches.y);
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
