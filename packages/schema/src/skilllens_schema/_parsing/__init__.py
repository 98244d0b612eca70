"""From text to values that know their place in it."""
