// A thin lens's circle of confusion.
uniform sampler2D scene_depth;  // see depth_range.frag
uniform float focus_depth;      // metres
uniform float blur_radius;      // at infinity, in pixels of the scene

const float SHARP = 0.15;  // of the focus's distance either side of it, so that all of a figure stays sharp

// The radius of the blur at a depth, in pixels of the scene. It is negative in front of the focus.
float confusion_radius(float depth) {
    float defocus = max(1.0 - focus_depth / depth, -1.0);
    return blur_radius * (defocus - clamp(defocus, -SHARP, SHARP)) / (1.0 - SHARP);
}

// How much of the half-sized blur replaces the sharp picture, for a circle of confusion of this radius.
float blurred_share(float radius) {
    return smoothstep(0.7, 2.4, abs(radius));
}
