"""The window's panels, in Dear ImGui."""
