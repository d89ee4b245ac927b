// A thin lens's circle of confusion.
uniform sampler2D scene_depth;  // see depth_range.frag
uniform float focus_depth;      // metres
uniform float blur_radius;      // at infinity, in pixels of the scene

// The radius of the blur at a depth, in pixels of the scene. It is negative in front of the focus.
float confusion_radius(float depth) {
    return blur_radius * max(1.0 - focus_depth / depth, -1.0);
}
