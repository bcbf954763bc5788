"""English in, a reading out. An event is read once, on its way in, and the rules see only the reading."""
