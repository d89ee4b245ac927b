// A mote of dust.
#include "light_sprite.glsl"
