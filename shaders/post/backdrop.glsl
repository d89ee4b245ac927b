// What shows where nothing was drawn: a colour, a flat picture or a panorama. None of them is tone-mapped.
#include "view_rays.glsl"

uniform vec4 backdrop;  // sRGB, premultiplied. It multiplies a picture.
uniform sampler2D background;
uniform float background_level;  // its mipmap level
uniform vec4 background_crop;    // the scale and offset from the viewport to a flat picture
uniform float panorama_yaw, panorama_blur;  // radians
uniform vec4 panorama_dome;      // the eye's offset from the capture point, and the radius; or 0 for no dome
uniform vec3 eye;

vec3 sample_panorama(vec3 ray) {
    if (panorama_dome.w > 0.0) {  // the picture is projected onto the ground, within a dome
        vec3 start = panorama_dome.xyz;
        float b = dot(start, ray), reach = sqrt(b * b - dot(start, start) + panorama_dome.w * panorama_dome.w) - b;
        if (ray.y < 0.0 && eye.y > 0.0) reach = min(reach, -eye.y / ray.y);
        ray = normalize(start + reach * ray);
    }
    vec2 place = vec2(atan(ray.x, 1e-9 - ray.z) + panorama_yaw, acos(clamp(ray.y, -1.0, 1.0)));
    const vec2 PER_RADIAN = vec2(0.5, 1.0) / 3.141593;
    place = place * PER_RADIAN + vec2(0.5, 0.0);
#ifdef USE_DEFOCUS
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < 6; tap++) {
        vec2 offset = 0.7 * panorama_blur * vec2(cos(1.047198 * float(tap)), sin(1.047198 * float(tap)));
        sum += textureLod(background, place + offset * PER_RADIAN, background_level).rgb;
    }
    return sum / 6.0;
#else
    return textureLod(background, place, background_level).rgb;
#endif
}

// Lays premultiplied sRGB over the backdrop, at a place in the viewport.
vec4 over_backdrop(vec4 front, vec2 place) {
    vec4 behind = backdrop;
#if defined(USE_PANORAMA)
    behind.rgb *= sample_panorama(normalize(view_ray(place)));
#elif defined(USE_BACKGROUND)
    behind.rgb *= textureLod(background, place * background_crop.xy + background_crop.zw, background_level).rgb;
#endif
    return front + (1.0 - front.a) * min(behind, 1.0);
}
