// The pastel set's sky: rays that turn behind the rainbow and open for a chorus, over banks of scalloped cloud.
#include "surface.glsl"
#include "pastel.glsl"

void main() {
    vec3 ray = normalize(surface.position - eye), light = pastel_sky(ray.y);
    float blur = fwidth(ray.y) + 1e-5, turn = atan(ray.x, -ray.z) / TAU;

    float slope = ray.x / (abs(ray.x) + abs(ray.y + 0.06) + 1e-4);
    float rays = coverage(smooth_triangle(5.0 * slope + beats / 16.0) - 0.5, 0.12) * clamp(-2.0 * ray.z, 0.0, 1.0);
    light += rays * (0.015 + 0.09 * intensity + 0.08 * pulse);

    // The clouds part behind the rainbow, so that a face has plain sky behind it.
    float height = ray.y + 0.075 * smoothstep(0.94, 0.99, -ray.z);
    float far_bank = height - 0.055 * scallops(36.0 * turn + 0.01 * song_time) + 0.005;
    float near_bank = height - 0.08 * scallops(24.0 * turn - 0.014 * song_time + 0.4) + 0.085;
    vec3 far_cloud = mix(deep_paint(2), vec3(0.8), max(0.36 + 7.0 * far_bank, 0.04)) * light_level();
    vec3 near_cloud = mix(deep_paint(1), vec3(0.85), max(0.4 + 5.0 * near_bank, 0.06)) * light_level();
    light = mix(light, far_cloud, coverage(far_bank, blur));
    light = mix(light, near_cloud, coverage(near_bank, blur));
    pixel = vec4(finish(light), 1.0);
}
