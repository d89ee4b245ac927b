// The hazy air of the hall round the concert's stage.
#include "surface.glsl"
#include "concert.glsl"

void main() {
    pixel = vec4(finish(concert_haze(normalize(surface.position - eye).y - 0.08)), 1.0);
}
