// A spark.
#include "light_sprite.glsl"
