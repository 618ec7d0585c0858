"""Between platforms: how two differ, and how a signature is carried from one to the other."""
