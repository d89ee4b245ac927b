// Rays from the eye, for shaders that work from a place in the picture.
uniform mat3 ndc_to_ray;
uniform float near_plane;  // metres

// The world's ray through a point of the picture, from (0, 0) at the bottom left to (1, 1). It advances 1 m in depth.
vec3 view_ray(vec2 place) {
    return ndc_to_ray * vec3(2.0 * place - 1.0, 1.0);
}

// Metres in front of the eye, from a depth buffer's value. The far plane is at infinity.
float linear_depth(float stored) {
    return min(near_plane / max(1.0 - stored, 1e-9), 60000.0);
}
