// What every stage's shaders know: where the set stands, and the lighting cue. `Scenery` in scenery.py sets these.
// A set is modelled round its own origin, in metres for one performer. That is set space.
uniform vec4 set_placement;  // its origin in the world, and its scale
uniform vec2 set_size;       // half its width and half its depth, in set space
uniform vec3 follow_spot;    // the x, z and radius of the performers' pool of light, in set space
uniform vec3 wash, accent;
uniform float song_time, beats, energy, intensity, pulse, since_chorus;

const float TAU = 6.283185;

vec3 to_set(vec3 world) {
    return (world - set_placement.xyz) / set_placement.w;
}

// The follow spot's brightness on the floor, from 1 at its centre.
float follow_spot_pool(vec2 ground) {
    vec2 offset = (ground - follow_spot.xy) / follow_spot.z;
    float squared = dot(offset, offset);
    return 1.0 / (1.0 + squared * squared);
}

// The same, drawn out a metre further behind the performers, so that a shot from above sees them against it.
float follow_spot_pool_behind(vec2 ground) {
    return follow_spot_pool(vec2(ground.x, clamp(follow_spot.y, ground.y, ground.y + 1.0)));
}

// A triangle wave between 1 and 0, with rounded peaks and a period of 1. It is cheaper than a cosine.
float smooth_triangle(float x) {
    float ramp = abs(2.0 * fract(x) - 1.0);
    return ramp * ramp * (3.0 - 2.0 * ramp);
}

// The height, up to about 1, of a row of round bumps, of two sizes, that are about 1 apart.
float scallops(float x) {
    vec2 bumps = 2.0 * fract(vec2(x, 2.0 * x + 0.3)) - 1.0;
    vec2 heights = sqrt(1.0 - 0.9 * bumps * bumps);
    return max(heights.x * (0.6 + 0.5 * smooth_triangle(floor(x) / 3.0)), 0.6 * heights.y);
}

// The coverage of a shape at a signed distance from its edge, negative inside, for an edge that is `blur` wide.
float coverage(float signed_distance, float blur) {
    return clamp(0.5 - signed_distance / blur, 0.0, 1.0);
}

// The coverage of lines at whole values of `x`. Lines thinner than `blur` grow wider and fainter, so none shimmers.
float lines(float x, float width, float blur) {
    float drawn_width = max(width, blur);
    float sharp = coverage(abs(fract(x + 0.5) - 0.5) - 0.5 * drawn_width, blur) * width / drawn_width;
    return mix(sharp, width, clamp(2.0 * blur - 0.5, 0.0, 1.0));
}

// A pseudo-random number from 0 to 1 for each cell of a grid.
float hash(vec2 cell) {
    vec2 mixed = 17.0 * fract(cell * 0.318309 + vec2(0.71, 0.113));
    return fract(mixed.x * mixed.y * (mixed.x + mixed.y));
}

// Value noise from 0 to 1, with features about 1 apart.
float value_noise(vec2 point) {
    vec2 cell = floor(point), blend = smoothstep(0.0, 1.0, point - cell);
    vec2 left = vec2(hash(cell), hash(cell + vec2(0.0, 1.0)));
    vec2 right = vec2(hash(cell + vec2(1.0, 0.0)), hash(cell + 1.0));
    vec2 across = mix(left, right, blend.x);
    return mix(across.x, across.y, blend.y);
}
