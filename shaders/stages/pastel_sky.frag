// The pastel set's sky: rays that turn behind the rainbow and open for a chorus, over banks of scalloped cloud.
#include "surface.glsl"
#include "pastel.glsl"

// The height of a row of round bumps, of two sizes, that are about 1 apart.
float scallops(float x) {
    vec2 bumps = 2.0 * fract(vec2(x, 2.0 * x + 0.3)) - 1.0;
    vec2 heights = sqrt(1.0 - 0.9 * bumps * bumps);
    return max(heights.x * (0.6 + 0.5 * smooth_triangle(floor(x) / 3.0)), 0.6 * heights.y);
}

void main() {
    vec3 ray = normalize(surface.position - eye), light = pastel_sky(ray.y);
    float blur = fwidth(ray.y) + 1e-5, turn = atan(ray.x, -ray.z) / TAU;

    float slope = ray.x / (abs(ray.x) + abs(ray.y + 0.06) + 1e-4);
    float rays = coverage(smooth_triangle(5.0 * slope + beats / 16.0) - 0.5, 0.12) * clamp(-2.0 * ray.z, 0.0, 1.0);
    light += rays * (0.015 + 0.125 * intensity + 0.08 * pulse);

    // The clouds part behind the rainbow, so that a face has plain sky behind it.
    float height = ray.y + 0.075 * smoothstep(0.94, 0.99, -ray.z);
    float far_bank = height - 0.055 * scallops(36.0 * turn + 0.01 * song_time) + 0.005;
    float near_bank = height - 0.08 * scallops(24.0 * turn - 0.014 * song_time + 0.4) + 0.085;
    vec3 far_cloud = mix(paints[2], vec3(1.0), max(0.42 + 7.0 * far_bank, 0.05)) * light_level();
    vec3 near_cloud = mix(paints[0], vec3(1.1), max(0.45 + 4.0 * near_bank, 0.1)) * light_level();
    light = mix(light, far_cloud, coverage(far_bank, blur));
    light = mix(light, near_cloud, coverage(near_bank, blur));
    pixel = vec4(finish(light), 1.0);
}
