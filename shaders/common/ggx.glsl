// The GGX specular highlight of a dielectric (Walter et al. 2007), with a constant Fresnel term, times N.L.
// The directions are unit vectors away from the surface, and `roughness` is from 0 to 1.
float ggx_specular(vec3 normal, vec3 view, vec3 light, float roughness) {
    vec3 halfway = normalize(view + light);
    float alpha = roughness * roughness;
    float n_dot_h = max(dot(normal, halfway), 0.0);
    float denominator = n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0;
    float l_dot_h = max(dot(light, halfway), 0.3);
    return 0.045 * alpha * alpha / (4.0 * denominator * denominator * l_dot_h * l_dot_h) * max(dot(normal, light), 0.0);
}
