#include "surface.glsl"
#include "stage.glsl"

void main() {
    pixel = vec4(finish(DARK), 1.0);
}
