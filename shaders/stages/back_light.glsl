// A glow in the air behind the performers, as a back light makes in haze. On a dark stage it outlines a dark costume.
#include "surface.glsl"
#include "stage.glsl"

// Its strength at this fragment: 1 straight behind them.
float performers_halo() {
    vec3 ray = surface.position - eye;
    vec3 miss = cross(ray, vec3(follow_spot.x, 1.0, follow_spot.y) - to_set(eye)) / follow_spot.z;
    return dot(ray, ray) / (dot(ray, ray) + 0.35 * dot(miss, miss));
}
