// The glint of a light on a surface that is no metal. `roughness` is from 0 to 1.
float highlight(vec3 normal, vec3 view, vec3 light, float roughness) {
    vec3 between = normalize(view + light);
    float alpha = roughness * roughness;
    float facing = max(dot(normal, between), 0.0);
    float spread = facing * facing * (alpha * alpha - 1.0) + 1.0;
    float cosine = max(dot(light, between), 0.3);
    return 0.045 * alpha * alpha / (4.0 * spread * spread * cosine * cosine) * max(dot(normal, light), 0.0);
}
