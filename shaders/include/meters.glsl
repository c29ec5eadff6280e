// What the frame reports to the program. See `meters.rs`.
layout(std430) writeonly buffer MeterReport { vec2 probed_lux; float metered_ev100; };
