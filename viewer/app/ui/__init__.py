"""The window's panels, dialogs and input handlers, in Dear ImGui. Sizes are in points, not pixels."""
